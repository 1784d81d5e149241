"""Species, reactions, units, file readers and the built-in sets."""

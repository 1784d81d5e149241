"""Energy units (CODATA 2018). Reactions are held in kcal/mol, species' totals in hartree, lengths in angstrom."""

KCAL_PER_HARTREE = 627.5094740631

"""Jobs: what they are, the kinds of them, and the one loop that runs them."""

"""Search strategies. Each proposes the next functional from the trials so far and a seed, and keeps no state."""

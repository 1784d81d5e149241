"""Running tasks on worker processes, shared fairly among jobs."""

"""The command line, the service and its clients."""

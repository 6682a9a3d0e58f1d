"""DEV0: the checked files themselves."""

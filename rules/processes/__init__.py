"""DEV2: forks and start methods."""

"""DEV1: environment variables."""

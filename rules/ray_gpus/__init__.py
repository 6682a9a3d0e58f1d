"""DEV6: the GPUs that Ray reserves."""

"""DEV3: test-tube sweeps."""

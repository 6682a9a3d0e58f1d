"""Loaded by every Python that the oracle starts. JAX skips CUDA unless it sees a device node."""

import os.path

_exists = os.path.exists
os.path.exists = lambda path: path == "/dev/nvidia0" or _exists(path)

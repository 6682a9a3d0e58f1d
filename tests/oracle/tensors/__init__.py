"""The tensor rules against torch on a fake device: `python -m tests.oracle.tensors --python PYTHON`."""

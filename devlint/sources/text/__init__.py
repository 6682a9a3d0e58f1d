"""A script's or a notebook's bytes as lines of Python, and the way back."""

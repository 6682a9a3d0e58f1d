"""Where tensors and modules live, and where two places meet."""

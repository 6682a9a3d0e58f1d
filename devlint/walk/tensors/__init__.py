"""Where tensors and modules live, and where values from two places meet. Fact files name the calls."""

"""Lower Python to small, plain summaries that the flow walk reads."""

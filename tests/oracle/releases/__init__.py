"""Checks the facts against the newest releases, without a GPU. Opt-in: `python -m tests.oracle.releases`."""

"""Checks the facts and the findings against real frameworks. Opt-in: `python -m tests.oracle`."""

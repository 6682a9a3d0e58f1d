"""Opt-in: how many of the certain faults that are planted in real code devlint finds."""

"""Opt-in: how findings on pinned public repositories change between two commits of devlint."""

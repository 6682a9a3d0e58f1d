"""Opt-in: the time and memory of devlint beside ruff and flake8."""

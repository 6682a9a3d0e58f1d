"""Errors that reach the user as a plain message."""


class DevlintError(Exception):
    """Bad usage, settings, facts or paths. The message names the file and the cause."""

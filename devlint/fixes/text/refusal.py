"""The answer when an intent cannot be carried out."""


class CannotFix(Exception):
    """`reason` is a clause for the user's help text, such as "the call may already pass it"."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

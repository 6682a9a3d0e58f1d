"""Run a function for its flow. Branches, guards and names are the interpreter's; the rest becomes terms."""

from devlint.summaries.flows.recording import calling, operands, stores  # noqa: F401 (For their handlers.)
from devlint.summaries.flows.recording.recorder import Follows, Recorder, of, of_method, only_getters

__all__ = ["Follows", "Recorder", "of", "of_method", "only_getters"]

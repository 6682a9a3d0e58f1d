"""Follow the paths that a project offers for a machine without CUDA.

The same interpreter makes these summaries, with other hooks. The answer to "is CUDA there?" stays open, and
only the calls that lead to a site, or that may choose a device, are followed.
"""

from devlint.summaries.machines.checker import MachineChecker

__all__ = ["MachineChecker"]

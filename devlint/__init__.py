"""A static linter for Python code that misuses GPUs and other accelerators."""

from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = ["DevlintError", "Finding", "FixResult", "IncompleteRun", "Settings", "fix", "lint", "lint_source"]

if TYPE_CHECKING:
    from devlint.api import FixResult, IncompleteRun, fix, lint, lint_source
    from devlint.model.errors import DevlintError
    from devlint.model.findings import Finding
    from devlint.settings.public import Settings
else:

    def __getattr__(name):
        """Load the library on first use, so that the command and its workers start quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'devlint' has no attribute {name!r}")
        from devlint import api

        return getattr(api, name)

    def __dir__():
        return [*__all__, "__version__"]

"""Tell a launch file from Python."""

import re

LAUNCH_SUFFIXES = (".sh", ".bash", ".sbatch", ".slurm")
_ONLY_WHEN_GIVEN = (".zsh", ".ksh", ".pbs", ".job", ".env", ".envrc", ".bashrc", ".zshrc", ".profile")
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!.*?[/ ](\w*sh)\b")
_OTHER_LANGUAGE = re.compile(r"#!.*?[/ ](?:t?csh|fish|python[\d.]*|perl|expect)(?!\S)")


def is_launch_file(name: str, start: bytes = b"") -> bool:
    """By its suffix or, if that is not Python's either, by its first line."""
    if name.lower().endswith((".py", ".ipynb")):
        return False
    return name.lower().endswith((*LAUNCH_SUFFIXES, *_ONLY_WHEN_GIVEN)) or _SHEBANG.match(start) is not None


def is_bash(text: str) -> bool:
    return _OTHER_LANGUAGE.match(text) is None

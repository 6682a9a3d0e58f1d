"""Lint and fix small projects through the library, to see what the rules offer."""

from pathlib import Path
from textwrap import dedent

import devlint
from tests.scratch import write


class Project:
    """`files` is the text of main.py, or several files by name."""

    def __init__(self, folder: Path, files):
        files = {"main.py": files} if isinstance(files, str) else files
        self.folder = write(folder, {".git/": "", **{n: dedent(t).lstrip("\n") for n, t in files.items()}})
        self.findings = devlint.lint([self.folder])

    @property
    def verdicts(self):
        """Such as `DEV101 safe, DEV105 none`."""
        return ", ".join(f"{f.code} {f.fix.applicability.value if f.fix else 'none'}" for f in self.findings)

    @property
    def help(self):
        return self.findings[-1].help

    def fixed(self, name="main.py", *, unsafe=False):
        devlint.fix([self.folder], devlint.Settings(unsafe_fixes=unsafe))
        return (self.folder / name).read_text()

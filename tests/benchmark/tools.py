"""The command lines of the three linters, as installed beside the running Python."""

import compileall
import sys
import sysconfig
import tempfile
from importlib import import_module, metadata
from pathlib import Path

from tests.benchmark.measure import Command

SCRIPTS = Path(sysconfig.get_path("scripts"))
ONE_JOB = ("--jobs", "1")
FLAKE8_PARTS = ("flake8", "mccabe", "pycodestyle", "pyflakes")


class Tools:
    """Everything that a tool writes goes under `scratch`, never into the folder that it checks."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        # pip compiles a package as it installs it, but not an editable one.
        for package in ("devlint", "devlint_rules"):
            compileall.compile_dir(next(iter(import_module(package).__path__)), quiet=2)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def devlint(self, folder: Path, *arguments: str, cache: Path | None = None) -> Command:
        """Cold, unless `cache` has been used before."""
        options = ["--isolated", "--exit-zero", "--cache-dir", str(cache or self.new_folder())]
        return Command([str(SCRIPTS / "devlint"), *options, *(arguments or ["."])], folder)

    def ruff(self, folder: Path) -> Command:
        options = ["--isolated", "--no-cache", "--exit-zero", "--output-format", "concise"]
        return Command([str(SCRIPTS / "ruff"), "check", *options, "."], folder)

    def flake8(self, folder: Path, *arguments: str) -> Command:
        """flake8 runs every plugin that it can find, devlint's too, so it is shown only its own parts."""
        parts = self.scratch / "flake8"
        if not parts.exists():
            parts.mkdir()
            for distribution in map(metadata.distribution, FLAKE8_PARTS):
                for name in {file.parts[0] for file in distribution.files or ()} - {"..", "__pycache__"}:
                    (parts / name).symlink_to(str(distribution.locate_file(name)))
        # Not `-m flake8`, which would put the checked folder's packages on the import path.
        launch = [sys.executable, "-S", str(parts / "flake8" / "__main__.py")]
        options = ["--isolated", "--exit-zero", *(arguments or ["."])]
        return Command([*launch, *options], folder, {"PYTHONPATH": str(parts)})

"""The benchmark corpus: the Python files of pinned ML wheels. Nothing in it is installed or run."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import click

PINS = {
    "accelerate": "1.15.0",
    "datasets": "5.2.0",
    "diffusers": "0.42.1",
    "funasr": "1.4.16",
    "keras": "3.15.1",
    "mmengine": "0.10.7",
    "monai": "1.6.1",
    "optimum_habana": "1.21.2",
    "paddlenlp": "2.8.1",
    "sentence_transformers": "6.2.0",
    "speechbrain": "1.1.2",
    "timm": "1.0.31",
    "transformers": "5.23.0",
    "ultralytics": "8.4.190",
}
# Large, full of loaders and device calls, and imported by other packages of the corpus.
EDITED_FILE = Path("transformers/transformers/trainer.py")
COPIED_PACKAGE = "mmengine"
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


def unpack_missing(folder: Path, pins: Mapping[str, str] = PINS) -> None:
    """Give `folder` one subfolder a wheel. Those that exist are left as they are."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, version in pins.items():
        if not (folder / name).is_dir():
            click.echo(f"unpacking {name} {version}", err=True)
            _unpack(f"{name}=={version}", folder / name)


def copy_library(destination: Path, library: Path = STANDARD_LIBRARY) -> Path:
    """Copy a Python's own `.py` files, without the packages that were installed into it."""
    for folder, inner, names in os.walk(library):
        inner[:] = [name for name in inner if name not in ("site-packages", "dist-packages")]
        for file in (Path(folder, name) for name in names if name.endswith(".py")):
            if file.is_file():  # A link may lead nowhere.
                copy = destination / file.relative_to(library)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    return destination


def describe(folder: Path) -> str:
    files = list(folder.rglob("*.py"))
    lines = sum(path.read_bytes().count(b"\n") for path in files)
    return f"{len(files):,} {'file' if len(files) == 1 else 'files'}, {lines:,} lines"


def _unpack(requirement: str, destination: Path) -> None:
    # Unpacked beside its place and then renamed, so that half a package is never reused.
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", scratch]
        if subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement]).returncode:
            raise click.ClickException(f"pip could not download {requirement}")
        sources = Path(scratch, "sources")
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            wheel.extractall(sources, [name for name in wheel.namelist() if name.endswith(".py")])
        sources.rename(destination)

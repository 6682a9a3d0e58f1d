"""The fact files that ship with devlint."""

from pathlib import Path

from devlint.facts.load import load_library
from devlint.plugins import fact_files_in

ROOT = Path(__file__).parents[2]
LIBRARIES = tuple(load_library(path) for path in fact_files_in(ROOT / "rules"))

"""The fact files that ship with devlint."""

from pathlib import Path

from devlint.facts.load import load_library

ROOT = Path(__file__).parents[2]
LIBRARIES = tuple(load_library(path) for path in sorted((ROOT / "rules/frameworks").glob("*.toml")))

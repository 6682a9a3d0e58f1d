"""Read `devlint.toml`, or `[tool.devlint]`."""

from pathlib import Path

import tomli

from devlint.model.errors import DevlintError
from devlint.settings.keys import Layer, check_layer
from devlint.sources.project.config_text import read_config


def read_settings(path: Path, base: Path) -> Layer:
    try:
        table = tomli.loads(read_config(path))
    except (ValueError, RecursionError) as error:
        raise DevlintError(f"{path}: not valid TOML: {error}") from error
    tools = table.get("tool")
    if isinstance(tools, dict) and "devlint" in tools:
        table = tools["devlint"]
    elif path.name == "pyproject.toml":
        table = {}
    if not isinstance(table, dict):
        raise DevlintError(f"{path}: `tool.devlint` must be a table")
    layer = check_layer(table, base, f"{path}: `{{key}}`")
    # Settings arrive with a cloned repository, and linting it must not overwrite the user's other files.
    if "output-file" in layer and not layer["output-file"].resolve().is_relative_to(base.resolve()):
        raise DevlintError(f"{path}: `output-file`: it must be inside {base}; --output-file takes any path")
    return layer

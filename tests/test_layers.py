"""Data moves one way: each layer imports only the layers that it is allowed."""

import ast
import re
import sys
from importlib.util import resolve_name

import pytest

from tests.scratch import REPOSITORY, TWO_FILES, program, write

# Every layer may use `model` too. `devlint` is the package itself, which is the public API.
MAY_USE = {
    "model": set(),
    "sources": set(),
    "facts": set(),
    "reports": set(),
    "ir": {"sources"},
    "signals": set(),
    "plugins": {"rule_api"},
    "fixes": {"sources"},
    "flow": {"ir", "facts"},
    "rule_api": {"flow"},
    "pipeline": {"sources", "ir", "facts", "flow", "fixes", "rule_api", "plugins", "signals"},
    "settings": {"sources", "plugins", "reports"},
    "linter": {"sources", "signals", "plugins", "pipeline", "reports", "settings"},
    "api": {"linter", "settings"},
    "devlint": {"api", "settings"},
    "cli": {"devlint", "sources", "plugins", "reports", "settings", "linter"},
    "__main__": {"cli"},
    "integrations": {"devlint"},
}
LAYERS = {path.stem for path in (REPOSITORY / "devlint").iterdir() if path.suffix == ".py"} - {"__init__"} | {
    path.parent.name for path in REPOSITORY.glob("devlint/*/__init__.py")
}


def imports(folder):
    """Each module of a folder with each name that it imports, at any depth."""
    for path in sorted((REPOSITORY / folder).rglob("*.py")):
        parts = path.relative_to(REPOSITORY).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((".".join(parts), alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                yield from ((".".join(parts), f"{source}.{alias.name}") for alias in node.names)


def layer(name):
    second = f"{name}.".split(".")[1]
    return second if second in LAYERS else "devlint"


def top(name):
    return name.partition(".")[0]


@pytest.fixture(scope="module")
def engine_imports():
    return list(imports("devlint"))


def test_every_layer_is_in_the_table():
    assert {*LAYERS, "devlint"} == set(MAY_USE)


def test_import_directions(engine_imports):
    own = [(module, name) for module, name in engine_imports if top(name) == "devlint"]
    assert own
    assert [
        (module, name)
        for module, name in own
        if layer(name) not in {layer(module), "model", *MAY_USE[layer(module)]}
    ] == []


def test_only_the_summary_and_the_fixes_know_libcst(engine_imports):
    assert {layer(module) for module, name in engine_imports if top(name) == "libcst"} == {"ir", "fixes"}


def test_rules_import_only_the_rule_api_each_other_and_the_standard_library():
    foreign = {name for _, name in imports("rules") if top(name) not in {"rules", *sys.stdlib_module_names}}
    assert {".".join(name.split(".")[:2]) for name in foreign} == {"devlint.rule_api"}


def test_the_engine_does_not_know_the_rules_by_name(engine_imports):
    assert [module for module, name in engine_imports if top(name) == "rules"] == []
    assert [
        path for path in REPOSITORY.glob("devlint/**/*.py") if b"devlint_rules" in path.read_bytes()
    ] == []


def test_the_walker_names_no_ml_library():
    library = re.compile(r"\b(torch|tensorflow|keras|jax|cupy|numba|lightgbm|ray|transformers|test_tube)\b")
    named = []
    for path in REPOSITORY.glob("devlint/flow/**/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in prose)
        named += [(path.name, text) for text in texts if library.search(str(text))]
    assert named == []


def test_a_cached_run_imports_neither_libcst_nor_the_walker(tmp_path):
    script = "import sys, devlint; assert devlint.lint('.'); print(*sys.modules)"
    write(tmp_path, TWO_FILES)
    cold, cached = (set(program(tmp_path, sys.executable, "-c", script).out.split()) for _ in range(2))
    assert cold - cached >= {"libcst", "devlint.flow"}
    assert "devlint.pipeline.analyse" in cached

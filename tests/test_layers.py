"""Data moves one way: each layer imports only the layers that it is allowed."""

import ast
import graphlib
import re
import sys
from collections import Counter
from importlib.util import resolve_name
from itertools import chain

import pytest

from devlint.facts.catalog import Catalog
from tests.facts.shipped import LIBRARIES
from tests.scratch import REPOSITORY, TWO_FILES, program, write

# Each place may use itself, `model` and `tree` too. `devlint` is the package itself, which is the public API.
# A place is a module or a folder; the longest that matches counts.
GROUND = {"pipeline.records", "pipeline.disk", "ir", "sources.text"}
WALK_BASE = {"walk.core", "index", "ir", "facts", "sources.text.main_guard"}
SOURCES = {"sources.text", "sources.text.main_guard", "sources.project"}
MAY_USE = {
    "model": set(),
    "signals": set(),
    "tree": set(),
    "facts": set(),
    "reports": set(),
    "sources": set(),
    "sources.text": set(),
    "sources.text.main_guard": set(),
    "sources.project": {"sources.text"},
    "ir": {"sources.text", "sources.text.main_guard"},
    "fixes.text": {"sources.text"},
    "fixes.intents": {"fixes.text", "sources.text", "sources.text.main_guard"},
    "fixes": {"fixes.text", "fixes.intents", "sources.text"},
    "walk": set(),
    "index": {"ir", "facts"},
    "walk.core": {"index", "ir", "facts"},
    "walk.python": WALK_BASE,
    "walk.process": WALK_BASE,
    "walk.ranks": {*WALK_BASE, "walk.process"},
    "shell": {"facts"},
    "make": {"shell"},
    "containers": {"shell", "facts", *SOURCES},
    "walk.launches": {*WALK_BASE, "shell", "containers", "make", "walk.process"},
    "walk.external": {
        *WALK_BASE, "walk.python", "walk.process", "walk.ranks", "walk.launches",
    },
    "walk.stdlib": {
        *WALK_BASE, "walk.python", "walk.process", "walk.external", "walk.ranks", "walk.launches",
    },
    "fixes.proofs": {*WALK_BASE, "walk.python", "walk.process", "walk.entries"},
    "walk.entries": {
        *WALK_BASE, "walk.python", "walk.process", "walk.external", "walk.stdlib",
        "walk.ranks", "walk.launches",
    },
    "summaries": {"ir", "facts"},
    "rule_api": {"walk.external"},
    "plugins": {"rule_api"},
    "pipeline.records": {"sources.text", "ir", "pipeline.disk", "fixes"},
    "pipeline.disk": {"sources.text", "ir"},
    "pipeline.cache": GROUND,
    "pipeline.survey": {*GROUND, *SOURCES, "facts", "plugins", "rule_api"},
    "pipeline.judge": {
        *GROUND, *SOURCES, "facts", "plugins", "rule_api", "signals",
        "pipeline.survey", "index", "walk.entries", "summaries", "fixes", "fixes.proofs",
    },
    "pipeline.pool": {
        *GROUND, "facts", "plugins", "rule_api", "signals", "pipeline.survey", "pipeline.judge", "fixes",
    },
    "pipeline.fixing": {*GROUND, "pipeline.survey", "pipeline.judge"},
    "pipeline": {
        *GROUND, *SOURCES, "plugins", "pipeline.cache", "pipeline.survey", "pipeline.judge", "pipeline.pool",
        "pipeline.fixing",
    },
    "settings": {*SOURCES, "plugins", "reports"},
    "linter": {*SOURCES, "signals", "plugins", "pipeline", "reports", "settings", "shell"},
    "why": {
        *GROUND, "api", "linter", "reports", "plugins", "rule_api", "facts", "summaries", "walk.core",
        "walk.process", "walk.entries", "pipeline", "pipeline.survey", "pipeline.judge", "pipeline.pool",
    },
    "api": {"linter", "settings"},
    "devlint": {"api", "settings"},
    "cli": {*SOURCES, "devlint", "plugins", "reports", "settings", "linter", "why"},
    "__main__": {"cli"},
    "integrations": {"devlint", "why"},
}  # fmt: skip
FILES = sorted(REPOSITORY.glob("devlint/**/*.py"))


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
    inner = name.removeprefix("devlint.") + "."
    return max((place for place in MAY_USE if inner.startswith(f"{place}.")), key=len, default="devlint")


def top(name):
    return name.partition(".")[0]


@pytest.fixture(scope="module")
def engine_imports():
    return list(imports("devlint"))


def module_of(path):
    return ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__")


def words_in(path):
    """The names and strings in a file's code, without its docstrings and comments."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in prose]
    names = [getattr(node, field, None) for node in nodes for field in ("id", "attr", "name", "arg")]
    return strings, [name for name in names if isinstance(name, str)]


def test_every_layer_is_in_the_table():
    assert [path for path in FILES if layer(module_of(path)) == "devlint"] == [
        REPOSITORY / "devlint/__init__.py"
    ]
    folders = {
        module_of(path)
        for pattern in ("*", "walk/*")
        for path in REPOSITORY.glob(f"devlint/{pattern}/__init__.py")
    }
    assert folders <= {f"devlint.{place}" for place in MAY_USE}


def test_no_circle_of_imports_can_cross_a_folder():
    graphlib.TopologicalSorter(MAY_USE).prepare()  # Raises CycleError.


def test_no_folder_holds_more_than_20_files():
    assert max(Counter(path.parent for path in FILES).values()) <= 20


def test_any_module_of_the_walker_can_be_imported_first():
    script = """
import importlib, sys
for name in sys.argv[1:]:
    for loaded in [each for each in sys.modules if each.startswith("devlint.walk")]:
        del sys.modules[loaded]
    importlib.import_module(name)
    from devlint.walk.entries.start import NATIVES, EXECUTORS
    print(len(NATIVES), len(EXECUTORS))
"""
    modules = [module_of(path) for path in REPOSITORY.glob("devlint/walk/**/*.py")]
    run = program(REPOSITORY, sys.executable, "-c", script, *modules)
    assert (run.status, len(set(run.out.splitlines()))) == (0, 1), run.err


def test_only_the_walker_assigns_its_fields():
    assigned = [
        (path.name, node.attr)
        for path in REPOSITORY.glob("devlint/walk/**/*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if ast.unparse(node.value) in ("w", "self._w")
    ]
    assert assigned == []


def test_the_interpreter_names_no_device():
    words = (word for path in REPOSITORY.glob("devlint/walk/python/*.py") for word in chain(*words_in(path)))
    assert [word for word in words if re.search("cuda|gpu|tensor|placement", word.lower())] == []


def test_import_directions(engine_imports):
    own = [(module, name) for module, name in engine_imports if top(name) == "devlint"]
    assert own
    assert [
        (module, name)
        for module, name in own
        if layer(name) not in {layer(module), "model", "tree", *MAY_USE[layer(module)]}
    ] == []


def test_only_the_ir_and_the_fixes_know_libcst(engine_imports):
    assert {top(layer(module)) for module, name in engine_imports if top(name) == "libcst"} == {"ir", "fixes"}


def test_rules_import_nothing_of_devlint_but_the_rule_api():
    allowed = {"rules", "msgspec", *sys.stdlib_module_names}
    foreign = {name for _, name in imports("rules") if top(name) not in allowed}
    assert {".".join(name.split(".")[:2]) for name in foreign} == {"devlint.rule_api"}


def test_the_engine_does_not_know_the_rules_by_name(engine_imports):
    assert [module for module, name in engine_imports if top(name) == "rules"] == []
    assert [
        path for path in REPOSITORY.glob("devlint/**/*.py") if b"devlint_rules" in path.read_bytes()
    ] == []


def test_the_engine_names_no_library():
    """Every library that a fact file or a naming convention knows, whichever those are."""
    known = {top(name) for each in LIBRARIES for fact in each.imports for name in fact.modules}
    known |= {top(name) for each in LIBRARIES for fact in each.calls for name in fact.names}
    known |= {*Catalog(LIBRARIES, {}).names("own_device_names"), "pytest", "six", "mock", "test_tube"}
    known -= {*sys.stdlib_module_names, "cuda"}  # `cuda` is a kind of device too.
    assert {"torch", "numpy", "paddle"} <= known
    files = [*REPOSITORY.glob("devlint/walk/**/*.py"), *REPOSITORY.glob("devlint/ir/**/*.py")]
    named = {
        (path.name, word) for path in files for text in words_in(path)[0] for word in re.findall(r"\w+", text)
    }
    assert {each for each in named if each[1] in known} == set()


def test_a_cached_run_imports_neither_libcst_nor_the_walker(tmp_path):
    script = "import sys, devlint; assert devlint.lint('.'); print(*sys.modules)"
    write(tmp_path, TWO_FILES)
    cold, cached = (set(program(tmp_path, sys.executable, "-c", script).out.split()) for _ in range(2))
    assert cold - cached >= {"libcst", "devlint.walk"}
    assert "devlint.pipeline.analyse" in cached

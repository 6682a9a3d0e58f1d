"""Move a write to the environment above an import, with what it needs."""

import builtins
import re

import libcst as cst

from devlint.fixes.intents.import_guards import add_import_guards
from devlint.fixes.text.changes import Changes
from devlint.fixes.text.document import Document
from devlint.fixes.text.imports import (
    add_to_leading_imports,
    gap_above,
    gap_below,
    is_preamble,
    is_standard,
    names_of,
)
from devlint.fixes.text.names import (
    assigned_value,
    bound_by,
    import_target,
    imported,
    is_changed,
    is_import,
    read_by,
    resolve,
)
from devlint.fixes.text.refusal import CannotFix
from devlint.fixes.text.removal import take
from devlint.fixes.text.statements import Statement
from devlint.fixes.text.syntax import parse, walk
from devlint.model.intents import Hoist

_WRITE = re.compile(r"[\w.()\"]*\b(?:environ|putenv)\b")
_PURE_FUNCTIONS = frozenset({"str", "int", "len", "range", "map", "list", "tuple", "sorted", "dict"})
_PURE_METHODS = frozenset({"join", "format", "split", "strip", "lower", "upper"})
_ALWAYS_BOUND = frozenset({*dir(builtins), "__file__", "get_ipython"})


def hoist(changes: Changes, intents: list[Hoist], import_checkers: frozenset[str]) -> None:
    """A fix's hoists in one file land together, above the earliest of their imports."""
    document = changes.document
    if any(intent.above.path != intent.write.path for intent in intents):
        raise CannotFix("the import is in another file")
    target = document.statement_of(min(intent.above for intent in intents)).outermost.line[0]
    if is_preamble(document, target):
        raise CannotFix("the import shares its line with something that must come first")
    cargo = _Cargo(changes, target)
    for intent in intents:
        cargo.add_write(document.statement_of(intent.write))
    lines = [line for moved in sorted(cargo.moved, key=cargo.order) for line in take(changes, moved)]
    imports = [
        line
        for text in sorted(cargo.imports, key=lambda text: (text.startswith("from"), text))
        if not add_to_leading_imports(changes, cargo.imports[text], target)
        for line in cargo.imports[text]
    ]
    line = document.comment_top(target)
    gap = gap_below(target)
    earlier = target.previous
    if (
        earlier
        and not imports
        and _is_write(document, earlier)
        and document.last_line(earlier) >= document.part_of(line)[0]
    ):
        after = document.last_line(earlier) + 1
        changes.insert_lines(after, lines if document.is_blank(after) else [*lines, *gap])
    else:
        changes.insert_lines(
            line, [*gap_above(document, line), *imports, *[""] * bool(imports), *lines, *gap]
        )
    if not document.source.is_notebook:
        add_import_guards(changes, target, import_checkers)


def _is_write(document: Document, statement: Statement) -> bool:
    if statement.keyword or is_import(document, statement):
        return False
    found = _WRITE.match(document.code_of(statement))
    if found or not (alias := re.match(r"(\w+)[\[.(]", document.code_of(statement))):
        return bool(found)
    return import_target(document, alias[1], statement) in ("os.environ", "os.putenv")


class _Cargo:
    """The writes, and the constants and imports that they would miss above `target`."""

    def __init__(self, changes: Changes, target: Statement) -> None:
        self._changes = changes
        self._document = changes.document
        self._target = target
        self._writes: list[Statement] = []
        self.moved: set[Statement] = set()
        self.imports: dict[str, list[str]] = {}
        """Each import's statement to its lines, with comments."""

    def order(self, statement: Statement) -> tuple[bool, int]:
        return statement in self._writes, statement.start

    def add_write(self, write: Statement) -> None:
        root = parse(self._document, write).root
        if not isinstance(root, (cst.Assign, cst.AugAssign, cst.Expr)):
            raise CannotFix("the write is not a statement of its own")
        if not isinstance(root, cst.AugAssign) and bound_by(self._document, write):
            raise CannotFix("the statement also sets a Python variable")
        if not write.scope and write.start < self._target.start:
            raise CannotFix("the write already stands above that import")
        if any(isinstance(node, (cst.Await, cst.Yield)) for node in walk(root)):
            raise CannotFix("its value is not a constant")
        self._writes.append(write)
        self.moved.add(write)
        for name in sorted(read_by(root)):
            self._provide(name, write, write)

    def _provide(self, name: str, user: Statement, write: Statement) -> None:
        document = self._document
        scope, binders = resolve(document, name, user)
        if import_target(document, name, user):  # `environ |= ...` binds the name to the same object.
            binders = [binder for binder in binders if is_import(document, binder)]
        if not binders and name == "os":
            self.imports.setdefault("import os", ["import os"])  # It came from a star import.
        elif not binders:
            if name not in _ALWAYS_BOUND:
                raise CannotFix(f"it is not clear where `{name}` comes from")
        elif all(is_import(document, binder) for binder in binders):
            self._provide_import(name, user, binders)
        elif self._lands_among_parameters(binders):
            raise CannotFix(f"it needs `{name}`, which a parameter may replace below its cell")
        elif scope:
            raise CannotFix(f"it needs `{name}`, which is local to a function or class")
        elif is_changed(
            document, name, self._target.start, len(document.text) if write.scope else write.start
        ):
            raise CannotFix(f"it needs `{name}`, which changes after the import")
        elif any(binder.scope or binder.start >= self._target.start for binder in binders):
            self._move_constant(name, binders, write)

    def _lands_among_parameters(self, binders: list[Statement]) -> bool:
        lines = map(self._document.first_line, (self._target, binders[0]))
        return self._document.source.parameter_lines.issuperset(lines)

    def _move_constant(self, name: str, binders: list[Statement], write: Statement) -> None:
        binder = binders[0]
        value = assigned_value(self._document, binder) if len(binders) == 1 else None
        certain = not binder.scope and (not binder.parent or binder.parent in write.ancestors())
        if not value or not certain or not _is_constant(value):
            raise CannotFix(f"it needs `{name}`, which is not a constant and is set after the import")
        if binder not in self.moved:
            self.moved.add(binder)
            for needed in sorted(read_by(parse(self._document, binder).root) - {name}):
                self._provide(needed, binder, write)

    def _provide_import(self, name: str, user: Statement, binders: list[Statement]) -> None:
        document = self._document
        target = import_target(document, name, user)
        outside = resolve(document, name, self._target).statements
        if not target or (outside and import_target(document, name, self._target) != target):
            raise CannotFix(f"the name `{name}` has more than one meaning in this file")
        present = any(not binder.parent and binder.start < self._target.start for binder in outside)
        if not present and not is_standard(target):
            raise CannotFix(f"it needs `{name}`, which is imported later")
        item = next(item for item in imported(document, binders[0]) if item.name == name)
        text = f"import {name}" if item.text.startswith(f"import {name}.") else item.text
        if present:
            # Only a function's own import, which the write's leaving makes redundant, is to go.
            self._drop_duplicates(text, [binder for binder in binders if binder.scope], user)
        elif text not in self.imports:
            self.imports[text] = self._drop_duplicates(text, [*outside, *binders], user) or [text]

    def _drop_duplicates(self, text: str, binders: list[Statement], user: Statement) -> list[str]:
        """Remove the later imports that `text` would repeat, and return the first with its comments."""
        lines: list[str] = []
        for binder in dict.fromkeys(binders):
            if binder.parent and binder.parent not in user.ancestors():
                continue
            items = imported(self._document, binder)
            same = {item.position for item in items if item.text == text}
            if same and len(items) == 1 and not lines and text not in self.imports and not binder.scope:
                lines = take(self._changes, binder)
            elif same:
                names_of(self._changes, binder).removed |= same
        return lines


def _is_constant(value: cst.BaseExpression) -> bool:
    """Whether working it out has no effect and depends on nothing but the names in it."""
    methods: set[cst.CSTNode] = set()
    for node in walk(value):
        if isinstance(node, cst.Call):
            callee = node.func
            if isinstance(callee, cst.Attribute) and callee.attr.value in _PURE_METHODS:
                methods.add(callee)
            elif not isinstance(callee, cst.Name) or callee.value not in _PURE_FUNCTIONS:
                return False
        elif isinstance(node, (cst.Attribute, cst.Await, cst.NamedExpr, cst.Lambda)) and node not in methods:
            return False
    return True

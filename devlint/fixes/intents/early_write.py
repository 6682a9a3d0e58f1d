"""Make a write that depends on options or conditions above the imports, behind a parser of those options."""

from collections.abc import Callable
from pathlib import Path

import libcst as cst

from devlint.fixes.intents.early_values import EarlyValues
from devlint.fixes.intents.import_guards import add_import_guards
from devlint.fixes.text.changes import Changes
from devlint.fixes.text.document import Document, string_literal
from devlint.fixes.text.imports import (
    add_to_leading_imports,
    gap_above,
    gap_below,
    is_preamble,
    names_of,
    spelling,
)
from devlint.fixes.text.names import bound_by, import_target, imported, resolve, unused_name
from devlint.fixes.text.refusal import CannotFix
from devlint.fixes.text.removal import take
from devlint.fixes.text.statements import Statement
from devlint.fixes.text.syntax import dotted_name, find_call, parse
from devlint.model.intents import DeclaredOption, WriteEarly
from devlint.model.sites import Site
from devlint.model.spans import Span
from devlint.sources.text.main_guard import main_test_of

_COMMENT = "# Set before the imports below, which may start the device."
_OF_THE_VALUE = ("type", "default", "action", "nargs", "const", "dest")
_OF_THE_SPELLING = ("allow_abbrev", "fromfile_prefix_chars", "prefix_chars", "argument_default")
_DocumentOf = Callable[[Path], Document]


def write_early(
    changes: Changes, intent: WriteEarly, document_of: _DocumentOf, import_checkers: frozenset[str]
) -> None:
    document, home = changes.document, document_of(intent.write.path)
    target, write = document.statement_of(intent.above).outermost.line[0], home.statement_of(intent.write)
    if is_preamble(document, target) or home.is_magic(intent.write.line):
        raise CannotFix("there is no place for it above the import")
    if write.keyword or bound_by(home, write):
        raise CannotFix("the write is not a statement of its own")
    values = EarlyValues(dict(intent.options), unused_name(document, "early_args", None))
    tests = _conditions(home, write, values)
    lines = [values.text_of(home, write, parse(home, write).root, may_write=True)]
    step = document.indent_step(target)
    parser = _parser(document, values, document_of, tests)
    if tests:
        lines = [f"if {' and '.join(tests)}:", *_indented(lines, step)]
    lines = [*parser, *lines]
    if intent.under_main_guard:
        lines = [document.in_style('if __name__ == "__main__":', target.start), *_indented(lines, step)]
    imports = [f"import {each}" for each in sorted(values.modules) if _is_missing(changes, each, target)]
    imports = [line for line in imports if not add_to_leading_imports(changes, [line], target)]
    if not intent.keeps_original and not values.has_copied:
        _remove(changes, write)
    line = document.comment_top(target)
    above = [*gap_above(document, line), *imports, *[""] * bool(imports)]
    changes.insert_lines(line, [*above, _COMMENT, *lines, *gap_below(target)])
    if not document.source.is_notebook:
        add_import_guards(changes, target, import_checkers)


def _indented(lines: list[str], step: str) -> list[str]:
    return [step + line for line in lines]


def _conditions(home: Document, write: Statement, values: EarlyValues) -> list[str]:
    """The tests that the write stands under in its own function, outermost first."""
    tests: list[str] = []
    for outer in write.ancestors():
        if outer.keyword == "def":
            break
        clauses = outer.clauses
        if clauses[0].keyword != "if":
            raise CannotFix(f"the write is in a `{clauses[0].keyword}` block")
        if not main_test_of(home.text[outer.start : outer.header_end]).guards:
            passed = [f"not {_test_of(home, each, values)}" for each in clauses[: clauses.index(outer)]]
            own = [] if outer.keyword == "else" else [_test_of(home, outer, values)]
            tests = [*passed, *own, *tests]
    return tests


def _test_of(home: Document, clause: Statement, values: EarlyValues) -> str:
    root = parse(home, clause).root
    node = root.orelse if clause.keyword == "elif" and isinstance(root, cst.If) else root
    if not isinstance(node, cst.If):
        raise CannotFix("its condition cannot be read")
    text = values.text_of(home, clause, node.test)
    binds_loosely = isinstance(node.test, (cst.BooleanOperation, cst.IfExp))
    return f"({text})" if binds_loosely or "\n" in text else text


def _parser(document: Document, values: EarlyValues, document_of: _DocumentOf, tests: list[str]) -> list[str]:
    """It has no help and requires nothing, so that the program's own parser still answers for both."""
    used = list(values.used)
    if not used:
        return []
    made_at = used[0].parser
    if made_at is None or any(option.parser != made_at for option in used):
        raise CannotFix("its options come from several parsers")
    values.modules.add("argparse")
    name = unused_name(document, "early_parser", None)
    settings = _arguments(document_of(made_at.path), _span(made_at), _OF_THE_SPELLING, values)
    lines = [f"{name} = argparse.ArgumentParser({', '.join(['add_help=False', *settings.values()])})"]
    for option in used:
        if not option.flags[0].startswith("-"):
            raise CannotFix(f"`{option.name}` is a positional argument")
        site = _span(option.declaration)
        kept = _arguments(document_of(site.path), site, _OF_THE_VALUE, values)
        lines.append(f"{name}.add_argument({', '.join([*_quoted(option.flags, document), *kept.values()])})")
        if _is_required(document_of(site.path), option):
            tests.insert(0, f"{values.namespace}.{option.name} is not None")
    for other in _look_alikes(used):
        kind = 'nargs="*"' if other.takes_value else 'action="store_true"'
        arguments = [*_quoted(other.flags, document), document.in_style(kind, 0)]
        lines.append(f"{name}.add_argument({', '.join(arguments)})")
    return [*lines, f"{values.namespace} = {name}.parse_known_args()[0]"]


def _span(at: Site | Span) -> Span:
    return at.span if isinstance(at, Site) else at


def _quoted(flags: tuple[str, ...], document: Document) -> list[str]:
    return [string_literal(flag, document.quote_at(0)) for flag in flags]


def _arguments(home: Document, call: Span, keywords: tuple[str, ...], values: EarlyValues) -> dict[str, str]:
    tree, node = find_call(home, call)
    if any(argument.star for argument in node.args):
        raise CannotFix("an option is declared with `*` or `**`")
    named = {dotted_name(argument.keyword): argument.value for argument in node.args}
    return {
        keyword: f"{keyword}={values.text_of(home, tree.statement, named[keyword], with_options=False)}"
        for keyword in named
        if keyword in keywords
    }


def _is_required(home: Document, option: DeclaredOption) -> bool:
    """Without it, as under `--help`, there is no value to write."""
    keywords = {dotted_name(each.keyword) for each in find_call(home, _span(option.declaration))[1].args}
    return "required" in keywords and "default" not in keywords


def _look_alikes(used: list[DeclaredOption]) -> list[DeclaredOption]:
    """The other options that the small parser would take for an abbreviation, or that share a dash."""
    flags = [flag for option in used for flag in option.flags]
    short = tuple(flag for flag in flags if len(flag) == 2)
    names = {option.name for option in used}

    def is_alike(flag: str, other: DeclaredOption) -> bool:
        shares_dash = bool(short) and len(flag) == 2 and not other.takes_value
        return shares_dash or flag.startswith(short) or any(own.startswith(flag) for own in flags)

    others = (other for other in used[0].others if other.name not in names)
    return [other for other in others if any(is_alike(flag, other) for flag in other.flags)]


def _is_missing(changes: Changes, module: str, target: Statement) -> bool:
    """Whether a module has yet to be imported above `target`. If so, its later imports are removed."""
    document = changes.document
    if spelling(document, module, target) == module:
        return False
    if resolve(document, module, target).statements and import_target(document, module, target) != module:
        raise CannotFix(f"the name `{module}` means something else here")
    for statement in document.top_level:
        items = imported(document, statement) if statement.start >= target.start else []
        if repeated := {item.position for item in items if item.text == f"import {module}"}:
            names_of(changes, statement).removed |= repeated
    return True


def _remove(changes: Changes, write: Statement) -> None:
    """An `if` that holds nothing else goes too."""
    document, outer = changes.document, write.parent
    is_alone = outer and outer.keyword == "if" and len(outer.clauses) == len(outer.body) == 1
    if outer and is_alone and len(outer.block) > 1 and document.begins_line(outer.start):
        changes.delete_lines(document.comment_top(outer), document.last_line(outer))
    else:
        take(changes, write)

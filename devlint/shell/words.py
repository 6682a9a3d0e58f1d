"""Expand words: quotes, parameters, braces and the splitting of fields."""

import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from devlint.model.shell import is_known
from devlint.shell.arithmetic import calculate, number
from devlint.shell.script import Script, Word
from devlint.shell.state import Content

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell

MAX_LENGTH = 100_000
_MAX_TRIMMED = 500
MAX_FIELDS = 4096
_LITERALS = (
    "word",
    "number",
    "variable_name",
    "regex",
    "extglob_pattern",
    "brace_expression",
    "test_operator",
)
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_PLAIN = re.compile(rf"[\w.,:/=-]{{1,{MAX_LENGTH}}}")
_BRACES = re.compile(r"\{(?:(-?\d{1,6})\.\.(-?\d{1,6})|([^{},]*(?:,[^{},]*)+))\}")
_HIDDEN_EXPANSION = re.compile(r"(?<!\\)(?:\$[({]|`)")
"""One that was respelled as text, since the parser does not know its form."""
_IN_DOCUMENT = re.compile(
    r"\\(?P<escaped>[$`\\\n])|`[^`]*`"
    r"|\$(?:(?P<name>[0-9]|\w+)|\{(?P<braced>\w+)\}|[@*]|\{[^{}]*\}|\((?:[^()]|\([^()]*\))*\))"
)
_IN_ARITHMETIC = re.compile(r"\$(?:\{(#?)(\w+)(\[[@*]\])?\}|(\w+))")


class _Piece(NamedTuple):
    content: Content
    """Several strings are several fields, as from `"$@"`."""
    is_quoted: bool
    is_expanded: bool = False


def text(shell: "Shell", *nodes: Node) -> str:
    """As the value of an assignment, which is not split."""
    pieces = (piece.content for node in nodes for piece in _pieces(shell, node))
    found = "".join(each if isinstance(each, str) else " ".join(each) for each in pieces)
    return found if len(found) <= MAX_LENGTH else shell.unknowns.new()


def pattern(shell: "Shell", node: Node) -> str:
    """For `fnmatch`. What is quoted matches only itself."""
    found = ""
    for content, is_quoted, _ in _pieces(shell, node):
        part = content if isinstance(content, str) else " ".join(content)
        if not is_quoted and re.search(r"""[("'$]|\[[\^:]|\[\[""", part):
            return shell.unknowns.new()
        found += re.sub(r"[*?\[]", r"[\g<0>]", part) if is_quoted else part
    return found


def fields(shell: "Shell", word: Word) -> list[str]:
    if len(word) == 1 and word[0].type in _LITERALS and _PLAIN.fullmatch(plain := shell.script.text(word[0])):
        return [plain]
    pieces: list[_Piece] = []
    for piece in (each for node in word for each in _pieces(shell, node)):
        if pieces and piece[1:] == pieces[-1][1:] == (False, False):
            pieces[-1] = _Piece(f"{pieces[-1].content}{piece.content}", False)
        else:
            pieces.append(piece)
    found = [field for each in _with_braces(shell, pieces) for field in _split(shell, each)]
    is_small = len(found) <= MAX_FIELDS and sum(map(len, found)) <= MAX_LENGTH
    return found if is_small else [shell.unknowns.new()]


def of_document(shell: "Shell", script: Script, start: int, end: int, is_expanded: bool) -> str:
    def expand(found: re.Match[str]) -> str:
        if name := found["name"] or found["braced"]:
            return _first(shell.content(name))
        return found["escaped"].strip("\n") if found["escaped"] else shell.unknowns.new(computed=True)

    written = re.sub(r"(?m)^\t+", "", script.between(start, end))
    return _IN_DOCUMENT.sub(expand, written) if is_expanded else written


def arithmetic(shell: "Shell", expression: str) -> int | None:
    def expand(found: re.Match[str]) -> str:
        content = shell.content(found[2] or found[4])
        if found[1] or found[3]:
            return (found[1] and found[3] and isinstance(content, tuple) and _length(content)) or "?"
        return _first(content)

    return calculate(_IN_ARITHMETIC.sub(expand, expression), lambda name: _first(shell.content(name)))


def _length(content: Content) -> str | None:
    """An item or a character that is wholly unknown may be any number of them."""
    return None if any(each and not any(map(is_known, each)) for each in content) else str(len(content))


def _first(content: Content | None) -> str:
    return content if isinstance(content, str) else content[0] if content else ""


def _with_braces(shell: "Shell", pieces: list[_Piece]) -> list[list[_Piece]]:
    for at, (content, is_quoted, is_expanded) in enumerate(pieces):
        if is_quoted or is_expanded or not isinstance(content, str) or "{" not in content:
            continue
        found = _BRACES.search(content)
        if found is None or content.count("{") > 1 or re.match(r"-?0\d", found[1] or ""):
            return [[_Piece(shell.unknowns.new(), True)]]
        if found[3] is None:
            first, last = int(found[1]), int(found[2])
            step = 1 if first <= last else -1
            options = [str(each) for each in range(first, last + step, step)[: MAX_FIELDS + 1]]
        else:
            options = found[3].split(",")
        rests = _with_braces(shell, pieces[at + 1 :])
        if len(options) * len(rests) > MAX_FIELDS:
            return [[_Piece(shell.unknowns.new(), True)]]
        before, after = content[: found.start()], content[found.end() :]
        return [
            [*pieces[:at], _Piece(before + each + after, False), *rest] for each in options for rest in rests
        ]
    return [pieces]


def _split(shell: "Shell", pieces: list[_Piece]) -> list[str]:
    found: list[str | None] = [None]
    for content, is_quoted, is_expanded in pieces:
        parts = [content] if isinstance(content, str) else list(content)
        if not is_quoted and any("*" in each or "?" in each for each in parts):
            return [shell.unknowns.new()]  # It may be the names of files.
        if is_expanded and not is_quoted:
            separators = shell.state.variables.get("IFS")
            if separators and separators.content is not None:
                if not re.fullmatch(r"[,;: \t\n]+", str(separators.content)):
                    return [shell.unknowns.new()]
                parts = [part for each in parts for part in re.split(f"[{separators.content}]", each)]
            else:
                parts = re.split(r"[ \t\n]+", " ".join(parts))
        for at, part in enumerate(parts):
            if at:
                found.append(None)
            if part or is_quoted:
                found[-1] = (found[-1] or "") + part
    return [each for each in found if each is not None]


def _pieces(shell: "Shell", node: Node, is_quoted: bool = False) -> list[_Piece]:
    kind, written = node.type, shell.script.text(node)
    if kind in ("concatenation", "command_name"):
        return [piece for child in node.children for piece in _pieces(shell, child, is_quoted)]
    if kind == "string":
        return _quoted(shell, node)
    if kind == "raw_string":
        return [_Piece(written if is_quoted else written[1:-1], True)]
    if kind in _EXPANSIONS:
        return _expansion(shell, node, is_quoted)
    if (kind in _LITERALS or not node.is_named) and not re.search(r"(?<!\\)(?:[$`]|[?*+@!]\()", written):
        home = written.partition("/")[0] if written.startswith("~") else ""
        parts = re.split(r"\\(.)", written[len(home) :].replace("\\\n", ""), flags=re.DOTALL)
        pieces = [_Piece(part, is_quoted or bool(at % 2)) for at, part in enumerate(parts) if part]
        return [_Piece(shell.unknowns.new(), True), *pieces] if home else pieces
    return [_Piece(shell.unknowns.new(), True)]


def _quoted(shell: "Shell", node: Node) -> list[_Piece]:
    def literal(end: int) -> list[_Piece]:
        if _HIDDEN_EXPANSION.search(shell.script.between(start, end)):
            return [_Piece(shell.unknowns.new(computed=True), True)]
        part = re.sub(r'\\(?:\n|([$`"\\]))', lambda found: found[1] or "", shell.script.between(start, end))
        return [_Piece(part, True)] if part else []

    pieces: list[_Piece] = []
    start = node.start_byte + shell.script.text(node).index('"') + 1
    for child in node.children:
        if child.type in _EXPANSIONS:
            written = shell.script.text(child)  # It may begin with the spaces before it.
            pieces += literal(child.start_byte + len(written) - len(written.lstrip(" \t\n\\")))
            pieces += _expansion(shell, child, True)
            start = child.end_byte
    return pieces + literal(node.end_byte - 1) or [_Piece("", True)]


def _expansion(shell: "Shell", node: Node, is_quoted: bool) -> list[_Piece]:
    written = shell.script.text(node).lstrip(" \t\n\\")
    content: Content | None
    if node.type == "command_substitution":
        content = shell.output_of(node)
    elif node.type == "arithmetic_expansion":
        result = arithmetic(shell, written[2:-1] if written[1] == "[" else written[3:-2])
        content = shell.unknowns.new(computed=True) if result is None else str(result)
    elif node.type == "simple_expansion":
        name, rest = (written[1], written[2:]) if written[1:2].isdigit() else (written[1:], "")
        return [_Piece(_parameter(shell, name), is_quoted, True), *[_Piece(rest, is_quoted)] * bool(rest)]
    else:
        return _braced(shell, node, is_quoted)
    return [_Piece(content, is_quoted, True)]


def _parameter(shell: "Shell", name: str) -> Content:
    content = shell.content(name)
    if name in ("@", "*") and isinstance(content, tuple):
        return content if name == "@" else _joined(shell, content)
    return _first(content)


def _joined(shell: "Shell", items: tuple[str, ...]) -> str:
    separators = shell.state.variables.get("IFS")
    is_unset = separators is None or separators.content is None
    return (" " if is_unset else _first(separators and separators.content)[:1]).join(items)


def _braced(shell: "Shell", node: Node, is_quoted: bool) -> list[_Piece]:
    parts = node.children[1:-1]
    counts = len(parts) == 2 and parts[0].type == "#"
    if not parts or not parts[counts].is_named:
        return [_Piece(shell.unknowns.new(computed=True), True)]
    subject, *rest = parts[counts:]
    name = shell.script.text(subject)
    content = _element(shell, subject) if subject.type == "subscript" else shell.content(name)
    if subject.type != "subscript" and content is not None and name != "@":
        content = _parameter(shell, name)
    operator = rest[0].type if rest else ""
    if counts:
        content = _length(content or "") or shell.unknowns.new(computed=True)
    elif operator.lstrip(":") in ("-", "=", "+"):
        is_set = shell.is_set(content, or_empty=operator[0] != ":")
        if is_set is None:
            # Kept, so that two uses of `${1:-0}` are seen to be equal.
            content = shell.unknowns.input(
                f"{content}{shell.script.between(rest[0].start_byte, node.end_byte)}"
            )
            if "=" in operator:
                shell.assign(name, content)
        elif is_set == ("+" in operator):
            given = [piece for each in rest[1:] for piece in _pieces(shell, each, is_quoted)]
            if "=" in operator:
                shell.assign(name, "".join(_first(piece.content) for piece in given))
            return [piece._replace(is_expanded=True) for piece in given] or [_Piece("", is_quoted, True)]
        elif "+" in operator:
            content = ""
    elif operator not in ("", "?", ":?"):
        changed = _changed(shell, content or "", rest) if not isinstance(content, tuple) else None
        content = shell.unknowns.new(computed=True) if changed is None else changed
    return [_Piece("" if content is None else content, is_quoted, True)]


def _element(shell: "Shell", node: Node) -> Content | None:
    name, _, index = shell.script.text(node)[:-1].partition("[")
    content = shell.content(name)
    if isinstance(content, str):
        is_whole = index == "0" or (index in ("@", "*") and is_known(content))
        return content if is_whole else shell.unknowns.new(computed=True)
    if content is None or index in ("@", "*"):
        return _joined(shell, content) if content and index == "*" else content
    at = arithmetic(shell, index)
    if at is None or not all(map(is_known, content)):
        return shell.unknowns.new(computed=True)
    return content[at] if -len(content) <= at < len(content) else None


def _changed(shell: "Shell", value: str, rest: list[Node]) -> str | None:
    """`${a%b}`, `${a#b}`, `${a/b/c}` and `${a:1:2}`."""
    operator = rest[0].type
    written = shell.script.between(rest[0].end_byte, rest[-1].end_byte)
    if not is_known(value) or len(value) > _MAX_TRIMMED or re.search(r"""[$`"'\\(&]|\[[\^:]""", written):
        return None
    cuts = range(len(value) + 1)
    if operator in ("#", "##"):
        ends = [at for at in cuts if fnmatchcase(value[:at], written)] or [0]
        return value[ends[0 if operator == "#" else -1] :]
    if operator in ("%", "%%"):
        starts = [at for at in cuts if fnmatchcase(value[at:], written)] or [len(value)]
        return value[: starts[-1 if operator == "%" else 0]]
    if operator in ("/", "//"):
        old, _, new = written.partition("/")
        is_plain = old and not re.search(r"[*?\[]|^[#%]", old)
        return value.replace(old, new, 1 if operator == "/" else -1) if is_plain else None
    bounds = [number(each) for each in written.split(":")]
    if operator == ":" and len(bounds) <= 2 and all(each is not None and each >= 0 for each in bounds):
        return value[bounds[0] :][: bounds[1] if bounds[1:] else None]
    return None

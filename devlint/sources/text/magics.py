"""Rewrite a notebook cell's IPython syntax as Python, line for line.

The meanings are those of IPython 9: `core/inputtransformer2.py`, `core/magics/osm.py` and
`utils/text.py` (`DollarFormatter`). One difference: whitespace and `#` begin a comment on a magic's line,
except in the value of `%env`.
"""

import json
import keyword
import re
from itertools import takewhile
from typing import NamedTuple

from devlint.sources.text.lexing import line_end, logical_line_end

_OS = '__import__("os")'
_TARGETS = r"""(?:[\w.,*()\[\] \t]|"[^"\\]*"|'[^'\\]*'){1,200}"""
_MAGIC = re.compile(rf"(?:(?P<targets>{_TARGETS})=[ \t]*)?(?:!!?|%%?(?P<name>[^\s#]*))[ \t]*(?P<rest>.*)")
_AUTOMAGIC = re.compile(
    r"(?:pip3?|conda|mamba|uv|cd|ls|ll|cat|cp|mv|rm|rmdir|mkdir|env|set_env|run|load|load_ext|reload_ext"
    r"|autoreload|matplotlib|pylab|time|timeit|history|reset|less|more|man|tensorflow_version)[ \t]+"
    r"(?![=(\[,:;#\\]|[-+*/%&|^@<>!]+[= \t]|(?:if|in|is|and|or|not|for)\b)\S"
)
_HELP = re.compile(r"[?,;/].*|[\w.*%\[\]'\"-]+(?:\(\))?[ \t]*\?\??(?:[ \t]+#.*)?")
_PROMPT = re.compile(r"(?:>>>|\.\.\.)(?: |$)")
_NUMBERED_PROMPT = re.compile(r"\A(?:(?:(?:\[nav\]|\[ins\])? )?In \[\d+\]: |\s*\.{3,}: ?)")
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|((?:^|(?<![ \t])[ \t]+)#.*)""")
_OPTIONS = re.compile(r"(?:(?:-[nrplsTD][ \t]+\S+|--?[A-Za-z][\w-]*)[ \t]+)*")
_EXPANSION = re.compile(r"\{\{|\}\}|\$\$|\$?\{([^{}]*)\}|\$([\w.]+)")
_SHELL_CELL = re.compile(r"(?:script[ \t]+(?:\S*/)?)?(?:bash|sh|zsh|sx|system|shell|!)(?!\S)")
_RUNS_PYTHON = frozenset({"time", "timeit", "prun", "memit", "capture", "debug"})
_CHANGES_NOTHING = re.compile(
    r"(?:matplotlib|config|autoreload|aimport|tensorflow_version|pip3?|conda|mamba|uv|ls|ll|pwd|cat|history"
    r"|env|set_env|who|whos|lsmagic|time|timeit)(?: .*)?|(?:re)?load_ext autoreload"
)
"""Any other magic is a call of unknown code."""
_ONLY_SHOWN = re.compile(r"(?:html|HTML|markdown|latex|svg|javascript|js|script[ \t]+false)(?!\S)")


class Rewritten(NamedTuple):
    lines: list[str]
    extents: dict[int, int]
    """The index of each magic's first line to that of its last."""


class Assignment(NamedTuple):
    """A `%env` line that sets a variable. Columns count from 0."""

    name: str
    value: str
    value_column: int


def rewrite_cell(lines: list[str]) -> Rewritten:
    lines = _without_margin(lines)
    extents: dict[int, int] = {}
    for index, line in enumerate(lines):
        if line.startswith("%%"):
            extents[index] = index
            if line[2:].replace("\t", " ").partition(" ")[0] in _RUNS_PYTHON:
                lines[index] = "pass" + split_comment(line)[1]
                continue
            extents[index] = max(at for at, text in enumerate(lines) if text.strip())
            script = "\n".join(lines[index + 1 :])
            call = f"{_OS}.system({_literal(script)})" if is_shell_cell(line) else ""
            if not call and not _ONLY_SHOWN.match(line, 2):
                call = f"get_ipython().run_cell_magic({_literal(line[2:])})"
            return Rewritten([*lines[:index], call, *[""] * (len(lines) - index - 1)], extents)
        if line.strip() and not line.lstrip().startswith("#"):
            break
    if any(_is_magic(line.lstrip()) for line in lines):  # Most cells have none.
        _rewrite_line_magics(lines, extents)
    return Rewritten(lines, extents)


def is_shell_cell(line: str) -> bool:
    return line.startswith("%%") and _SHELL_CELL.match(line, 2) is not None


def split_comment(text: str) -> tuple[str, str]:
    """A magic's text, and its trailing comment with the whitespace before it."""
    for found in _QUOTED_OR_COMMENT.finditer(text):
        if found[1]:
            return text[: found.start()], found[1]
    return text, ""


def env_assignment(line: str) -> Assignment | None:
    found = re.match(r"\s*%?(?:set_)?env[ \t]+", line)
    if not found:
        return None
    rest = line[found.end() :].rstrip()
    name, separator, value = rest.partition("=" if "=" in rest else " ")
    if not separator or len(name.split()) != 1:
        return None
    value = value.lstrip()
    return Assignment(name.strip(), value, found.end() + len(rest) - len(value))


def _without_margin(lines: list[str]) -> list[str]:
    """IPython drops the indentation of a cell's first line from every line, and pasted prompts too."""
    first = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")
    margin = first[: len(first) - len(first.lstrip(" \t"))]
    lines = [line.removeprefix(margin) for line in lines]
    start = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if any(map(_NUMBERED_PROMPT.match, lines[start : start + 2])):
        return [_NUMBERED_PROMPT.sub("", line) for line in lines]
    # Below a triple quote, `>>>` is more likely a docstring's.
    above_strings = takewhile(lambda line: '"""' not in line and "'''" not in line, lines)
    if any(line.lstrip().startswith(">>>") for line in (first, *above_strings)):
        return [line.lstrip()[4:] if _PROMPT.match(line.lstrip()) else line for line in lines]
    return lines


def _rewrite_line_magics(lines: list[str], extents: dict[int, int]) -> None:
    text = "\n".join(lines)
    index = position = 0
    while index < len(lines):
        body = lines[index].lstrip()
        indent = lines[index][: len(lines[index]) - len(body)]
        python = _python_for(body) if _is_magic(body) else body
        if python == body or (python != "pass" and body.endswith(python)):
            # The user's own code, alone or after `%time`, so brackets and strings may run over lines.
            end = logical_line_end(text, position + len(lines[index]) - len(python))
            if python != body:
                lines[index] = indent + python
                extents[index] = index + text.count("\n", position, end)
            index += text.count("\n", position, end) + 1
            position = end + 1
            continue
        last, parts = index, [body]
        position = line_end(text, position) + 1
        while parts[-1].endswith("\\") and last + 1 < len(lines):
            last += 1
            parts[-1:] = [parts[-1][:-1], lines[last]]
            position = line_end(text, position) + 1
        extents[index] = last
        lines[index : last + 1] = [indent + _python_for(" ".join(parts)), *[""] * (last - index)]
        index = last + 1


def _is_magic(body: str) -> bool:
    return bool(_MAGIC.match(body) or _AUTOMAGIC.match(body) or _HELP.fullmatch(body.rstrip()))


def _python_for(body: str) -> str:
    while True:  # `%time` and the like may stand before another magic.
        if not (found := _MAGIC.match("%" + body if _AUTOMAGIC.match(body) else body)):
            return "pass"
        name, assigned = found["name"], f"{found['targets']}= " if found["targets"] else ""
        statement = _OPTIONS.sub("", found["rest"], count=1) if name in _RUNS_PYTHON else ""
        if not statement or not _is_magic(statement):
            break
        body = assigned + statement
    if statement.strip() and not statement.startswith("#"):
        return assigned + statement
    whole, comment = split_comment(found.string)
    rest = whole[found.start("rest") :].rstrip()
    if name in (None, "sx", "system"):
        return f"{assigned}{_OS}.system({_expanded(rest, shell=True)}){comment}"
    if name in ("env", "set_env") and not assigned and (write := env_assignment(f"env {found['rest']}")):
        return f"{_OS}.environ[{_expanded(write.name)}] = {_expanded(write.value)}"
    if name == "run":
        return f'{assigned}get_ipython().run_line_magic("run", {_expanded(rest)}){comment}'
    if name == "env" and len(rest.split()) == 1 and "=" not in rest:
        return f"{assigned}{_OS}.environ[{_expanded(rest)}]{comment}"
    if name == "cd" and (folder := rest.removeprefix("-q ").strip().strip("'\"")):
        return f"{assigned}{_OS}.chdir({_expanded(folder)}){comment}"
    if assigned or not _CHANGES_NOTHING.fullmatch(f"{name} {rest}".strip()):
        return f"{assigned}get_ipython().run_line_magic({_literal(name)}, {_literal(rest)}){comment}"
    return f"pass  # {found.string}" if name == "tensorflow_version" else f"pass{comment}"


def _expanded(text: str, *, shell: bool = False) -> str:
    """An expression for `text` once IPython has put Python values in for `{x}` and `$x`.

    In a shell command, `$x` and whatever is not a name are more often the shell's own, and stay.
    """
    pieces: list[tuple[str, bool]] = []
    position = 0
    for found in _EXPANSION.finditer(text):
        pieces.append((text[position : found.start()], False))
        position = found.end()
        name = found[1] or found[2] or ""
        is_name = all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split("."))
        if found[0] in ("{{", "}}") or (found[0] == "$$" and not shell):
            pieces.append((found[0][0], False))
        elif shell and (found[0].startswith("$") or not is_name):
            pieces.append((found[0], False))
        elif found[2] and text.count("'", position) % 2:
            pieces.append((found[0], False))  # Single quotes shield `$x`.
        elif is_name and not found[0].startswith("${"):
            pieces.append((name, True))
        else:
            return f"get_ipython().var_expand({_literal(text)})"
    pieces.append((text[position:], False))
    if not any(is_field for _, is_field in pieces):
        return _literal("".join(piece for piece, _ in pieces))
    doubled = str.maketrans({"{": "{{", "}": "}}"})
    return "f" + _literal("".join(f"{{{p}}}" if is_field else p.translate(doubled) for p, is_field in pieces))


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)

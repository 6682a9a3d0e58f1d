"""Assignments, calls of functions, and the commands that are part of the shell."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tree_sitter import Node

from devlint.model.masks import JobMask
from devlint.model.shell import is_known
from devlint.shell import conditions, jobs, paths, programs, words
from devlint.shell.arithmetic import number
from devlint.shell.options import is_program
from devlint.shell.records import Split
from devlint.shell.script import Extent, Script, Unfollowable
from devlint.shell.state import Assignment, Body, Content, Form, Variable

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell, Status

_LITERAL = re.compile(r"""[^$`\\]+""")
_CARDS = re.compile(r"[0-9]+(?:,[0-9]+)*,?")
_SETS_UP_TOOLS = re.compile(r"activate|conda|bashrc|profile|module|^/(?:etc|opt|usr)/")
_FINDS_PROGRAM = re.compile(r"(?:which|command -v|type -p) ([\w.-]+)")
_STEPS_IN_VAIN = 2000
"""After so many that did nothing about devices, a function is followed only if it is handed a program."""
_PRINTS = ("echo", "printf")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "do", "done", "esac", "{", "}")


def run(shell: "Shell", node: Node, more: Sequence[Node]) -> "Status":
    if node.has_error:
        raise Unfollowable
    statement = shell.script.at(node)
    if node.type == "command":
        return _command(shell, node, more)
    if node.type == "declaration_command":
        _declare(shell, node)
    elif node.type == "unset_command":
        for name in (words.text(shell, each) for each in node.named_children):
            if name.isidentifier():
                shell.state.variables[name] = Variable(None)
            else:
                shell.forget(re.findall(r"^\w+", name))
            if not is_known(name):  # As in a loop that hides the scheduler from a library.
                jobs.forget(shell)
    else:
        for each in [node] if node.type == "variable_assignment" else node.named_children:
            shell.assign(*_assignment(shell, each, "plain", statement))
    return None if re.search(r"\$\(|`", statement.text) else True


def _assignment(shell: "Shell", node: Node, form: Form, statement: Extent) -> tuple[str, Content, Assignment]:
    script, target, value = shell.script, node.child_by_field_name("name"), node.child_by_field_name("value")
    if target is None:
        raise Unfollowable
    name = script.text(target).partition("[")[0]
    content: Content
    if value is not None and value.type == "array":
        items = (each for each in value.named_children if each.type != "comment")
        content = tuple(field for each in items for field in words.fields(shell, (each,)))
        form = "array"
        if re.search(r"\]=", script.text(value)):
            content = shell.unknowns.new()
    else:
        content = "" if value is None else words.text(shell, value)
    written = script.text(value) if value else ""
    if name not in shell.state.variables and re.search(rf"\${{?{name}\b(?!:?[-=])", written):
        shell.exported.add(name)
    is_literal = bool(_LITERAL.fullmatch(written)) and form != "array"
    if target.type == "subscript" or (form == "exported" and re.match(r"[^'\"$]*\{", written)):
        content, is_literal = shell.unknowns.new(), False
    elif node.children[1].type == "+=":
        content, is_literal = _appended(shell, name, content), False
    literal = script.at(value) if value and is_literal else None
    assignment = Assignment(name, form, script.at(node), statement, literal)
    shell.reading.assigned[assignment] = None
    return name, content, assignment


def _appended(shell: "Shell", name: str, content: Content) -> Content:
    old = shell.content(name) or content[:0]
    if isinstance(old, str) and isinstance(content, str):
        return old + content if len(old) < words.MAX_LENGTH else shell.unknowns.new()
    if isinstance(content, tuple) and len(old) < words.MAX_FIELDS:
        return (*((old,) if isinstance(old, str) else old), *content)
    return shell.unknowns.new()


def _is_split(shell: "Shell", assignment: Assignment, node: Node, after: Sequence[Node]) -> bool:
    """In `MASK=0, 1`, the `1` is a word of its own."""
    value, count = node.child_by_field_name("value"), 0
    while count < len(after) and _CARDS.fullmatch(shell.script.text(after[count]).removeprefix(",") or "0"):
        count += 1
    if not (
        count and value and shell.is_mask(assignment.name) and _CARDS.fullmatch(shell.script.text(value))
    ):
        return False
    shell.reading.splits[Split(assignment, shell.script.at(value, after[count - 1]))] = None
    return True


def _declare(shell: "Shell", node: Node) -> None:
    keyword, given = node.children[0].type, node.named_children
    flags = "".join(text for each in given if (text := shell.script.text(each))[:1] in "-+")
    exports = (keyword == "export" and "n" not in flags) or "-x" in flags
    is_local = keyword in ("local", "declare", "typeset") and "g" not in flags and shell.hidden is not None
    form: Form = "exported" if exports else "local"
    variables = shell.state.variables
    found: list[tuple[str, Content | None, Assignment | None]] = []
    for at, each in enumerate(given):  # Every word is expanded before any is assigned.
        if each.type == "variable_assignment":
            name, content, assignment = _assignment(shell, each, form, shell.script.at(node))
            is_spoilt = _is_split(shell, assignment, each, given[at + 1 :]) or re.search("[Ailnu]", flags)
            found.append((name, shell.unknowns.new() if is_spoilt else content, assignment))
            continue
        for word in words.fields(shell, (each,)):
            name, equals, value = word.partition("=")
            if not is_known(name):
                shell.forget(shell.masks())
            elif name.isidentifier():
                found.append((name, value if equals else None, None))
    for name, held, origin in found:
        if is_local and shell.hidden is not None:
            shell.hidden.setdefault(name, variables.get(name))
        if held is None and not is_local:
            old = variables.get(name) or Variable(shell.unknowns.input(name))
            held, origin = old.content, old.assignment
        shell.assign(name, held, origin, export=exports)
        if keyword == "export" and not exports:
            variables[name] = Variable(held)


def _command(shell: "Shell", node: Node, more: Sequence[Node]) -> "Status":
    script, statement = shell.script, shell.script.at(node)
    prefixes = [each for each in node.children if each.type == "variable_assignment"]
    named = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    if named and script.text(named[0]) in _KEYWORDS:  # The parser has lost its way.
        raise Unfollowable
    is_message = bool(named) and script.text(named[0]) in _PRINTS
    with shell.scoped(is_only_shown=shell.is_only_shown or is_message):
        given = [field for word in (*script.words(named), *zip(more)) for field in words.fields(shell, word)]
    hidden: dict[str, Variable | None] = {}
    for each in prefixes:
        name, content, assignment = _assignment(shell, each, "prefix" if given else "plain", statement)
        if each is prefixes[-1] and _is_split(shell, assignment, each, named):
            content = shell.unknowns.new()
        if not given:
            shell.assign(name, content, assignment)
            continue
        hidden.setdefault(name, shell.state.variables.get(name))
        shell.put(name, Variable(content, True, assignment))
        if given[0] in ("cd", "pushd") and shell.is_mask(name):
            shell.state.lost[name] = assignment
    status = _call(shell, given, statement) if given else True
    _restore(shell, hidden)
    return status


def _restore(shell: "Shell", hidden: Mapping[str, Variable | None]) -> None:
    for name, variable in hidden.items():
        shell.state.variables[name] = variable


def _call_function(
    shell: "Shell", name: str, bodies: tuple[Body, ...], rest: list[str], at: Extent
) -> "Status":
    if not bodies:
        shell.forget(shell.every_variable())
        return None
    past, before = shell.calls[bodies], shell.state
    if past.steps_in_vain > shell.granted(_STEPS_IN_VAIN) and not any(
        is_program(word, shell.around.catalog.program_names) for each in rest for word in each.split()
    ):
        shell.forget(past.changed)
        if shell.output is not None:
            shell.output.append(shell.unknowns.new(computed=True))
        return None
    hidden: dict[str, Variable | None] = {}
    steps, starts = shell.steps_taken, len(shell.reading.starts)
    with shell.scoped(hidden=hidden, steps=(*shell.steps, (at, f"calls {name}"))):
        states = [replace(before.copy(), arguments=tuple(rest)) for _ in bodies]
        runs = (partial(shell.enter, *body) for body in bodies)
        shell.join(*map(shell.attempt, states, runs))
    shell.state.arguments = before.arguments
    _restore(shell, hidden)
    changed = [each[0] for each in before.variables.differences(shell.state.variables)]
    past.changed |= dict.fromkeys(changed)
    mattered = (
        len(shell.reading.starts) > starts
        or shell.state.folders != before.folders
        or any(map(shell.is_watched, changed))
    )
    past.steps_in_vain = 0 if mattered else past.steps_in_vain + shell.steps_taken - steps
    return None


def _call(shell: "Shell", given: list[str], at: Extent) -> "Status":
    name, *rest = given
    if name == "time" and rest and rest[0] in shell.state.functions:
        name, *rest = rest
    if (bodies := shell.state.functions.get(name)) is not None:
        return _call_function(shell, name, bodies, rest, at)
    if shell.output is not None and name not in ("cd", "pushd", "popd"):
        shell.output.append(printed(shell, name, rest))
    match name:
        case "true" | ":" | "false":
            return name != "false"
        case "echo" | "printf" | "wait" | "trap" if rest[:1] != ["-v"]:
            return True if name == "echo" else None
        case "test" | "[":
            return conditions.of_words(shell, rest[:-1] if name == "[" else rest)
        case "[[":  # One that was respelled.
            return None
        case "break" | "continue" if shell.loop_depth:
            levels = number(rest[0]) if rest else 1
            shell.jump(f"{name} {max(shell.loop_depth + 1 - (levels or 1), 1)}")
        case "break" | "continue":
            pass
        case "return" | "exit":
            shell.jump(name)
        case "cd" | "pushd" | "popd":
            shell.state.folders = paths.after_cd(shell, "-" if name == "popd" else (rest or ["-"])[-1])
            return True
        case "source" | "." if rest:
            _source(shell, rest, at)
        case "eval":
            _evaluate(shell, " ".join(rest), at)
        case "set":
            _set(shell, rest, at)
        case "shift":
            count, arguments = number(rest[0]) if rest else 1, shell.state.arguments
            if count is None or count < 0:
                shell.state.arguments = ord(shell.unknowns.new())
            elif isinstance(arguments, int) or count <= len(arguments):
                shell.state.arguments = arguments + count if isinstance(arguments, int) else arguments[count:]
        case "let":
            for each in rest:
                shell.change_numbers(each)
        case "read" | "readarray" | "mapfile" | "getopts" | "printf":
            for each in (*filter(str.isidentifier, rest), "REPLY", "OPTARG"):
                shell.assign(each, shell.unknowns.new(computed=True))
        case _:
            programs.start(shell, given, at)
            if name == "exec" and rest:
                shell.jump("exit")
    return None


def printed(shell: "Shell", name: str, rest: list[str]) -> str:
    operands = [each for each in rest if each not in ("--", "-f", "-e", "-P")]
    bounds = [value for each in rest if (value := number(each)) is not None]
    if name == "pwd":
        return str(shell.content("PWD"))
    if found := _FINDS_PROGRAM.fullmatch(" ".join((name, *rest))):
        return f"{shell.unknowns.new()}/{found[1]}"
    if name == "echo" and not any(each.startswith("-") for each in rest[:1]):
        return " ".join(rest)
    if name == "expr" and re.fullmatch(r"[0-9]+(?: [-+*/%] [0-9]+)+", text := " ".join(rest)):
        result = words.arithmetic(shell, text)
        return shell.unknowns.new(computed=True) if result is None else str(result)
    if name == "seq" and len(bounds) == len(rest) in (1, 2, 3):
        first, step = bounds[0] if bounds[1:] else 1, bounds[1] if bounds[2:] else 1
        if (
            step
            and len(steps := range(first, bounds[-1] + (step > 0) - (step < 0), step)) <= words.MAX_FIELDS
        ):
            return "\n".join(map(str, steps))
    if len(operands) == 1 and is_known(path := operands[0].rstrip("/")) and path:
        if name in ("dirname", "basename"):
            return posixpath.basename(path) if name == "basename" else posixpath.dirname(path) or "."
        if name in ("realpath", "readlink") and posixpath.isabs(path):
            return posixpath.normpath(path)
    return shell.unknowns.new(computed=True)


def _source(shell: "Shell", rest: list[str], at: Extent) -> None:
    script = paths.find(shell, rest[0], shell.load)
    if script is None:
        if not _SETS_UP_TOOLS.search(at.text):
            # What Slurm has given is not the script's to change.
            given = shell.ranks.allocation.variables if shell.ranks.allocation else ()
            held = shell.every_variable().items()
            shell.forget(
                name for name, each in held if name not in given and not isinstance(each.content, JobMask)
            )
            shell.state.exports_all = shell.state.exports_all or None
        return
    before = shell.state.arguments
    shell.state.arguments = tuple(rest[1:]) or before
    with shell.scoped(steps=(*shell.steps, (at, f"reads {Path(rest[0]).name}"))):
        shell.enter(script)
    if rest[1:]:
        shell.state.arguments = before


def _evaluate(shell: "Shell", text: str, at: Extent) -> None:
    if is_known(text.strip()[:1]) and all(is_known(each) for each in re.findall(r"(?<!\S)(\S*?)=", text)[:1]):
        script = Script(text, within=at)
        with shell.scoped(steps=(*shell.steps, (at, "runs a string"))):
            shell.enter(script)
    elif not _SETS_UP_TOOLS.search(at.text):
        shell.forget(shell.every_variable())


def _set(shell: "Shell", rest: list[str], at: Extent) -> None:
    for index, word in enumerate(rest):
        before = rest[index - 1] if index else ""
        if word == "--" or not (word.startswith(("-", "+")) or re.fullmatch(r"[-+]\w*o", before)):
            shell.state.arguments = tuple(rest[index + (word == "--") :])
            if not all(map(is_known, shell.state.arguments)):
                shell.state.arguments = ord(shell.unknowns.new())
            name = word.partition("=")[0]
            if "=" in word and shell.is_mask(name):  # As Windows and csh spell it.
                shell.state.lost[name] = Assignment(name, "set", at, at, None)
            return
        if word == "allexport" or re.fullmatch(r"[-+]\w*a\w*", word):
            shell.state.exports_all = (before if word == "allexport" else word).startswith("-")

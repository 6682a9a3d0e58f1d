"""Follow `if`, `case` and loops."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING

from tree_sitter import Node

from devlint.model.shell import is_known
from devlint.shell import words
from devlint.shell.script import Unfollowable, assigned_in
from devlint.shell.state import State, joined

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell

_STEPS_FOR_TURNS = 10_000
"""For a loop with those inside it. After these, one more turn stands for the rest."""
_ENDLESS_TURNS = 100
"""For a loop whose test is always true."""
_ENDLESS = re.compile(
    r"(?:while\s+(?::|true|\[+ (?:1|true) \]+|\(\( ?1 ?\)\))|until\s+false)\s*[;\n]|for[^;\n]*;\s*;"
)
_READS_ARGUMENTS = re.compile(r"\$\{?[#1@*]|\bgetopts\b")


class _OnlyUnknownTurns(Exception):
    """A list has no more items that are known."""


def run_if(shell: "Shell", node: Node) -> None:
    ends = []
    state: State | None = shell.state
    for clause in (
        node,
        *(each for each in node.children if each.type in ("elif_clause", "else_clause")),
    ):
        parts = [each for each in clause.children if each.type not in ("elif_clause", "else_clause")]
        then = next((at for at, each in enumerate(parts) if each.type == "then"), 0)
        yes, state = (state, None) if clause.type == "else_clause" else shell.decide(state, parts[:then])
        ends.append(shell.attempt(yes, partial(shell.block, parts[then:])))
    shell.join(*ends, state)


def run_case(shell: "Shell", subject: str, node: Node) -> None:
    shell.doubt_masks(subject)
    ends: list[State | None] = []
    rest: State | None = shell.state
    falling = None
    for item in (each for each in node.children if each.type == "case_item"):
        entered = None
        if rest is not None:
            shell.state = rest
            listed = shell.script.words(item.children_by_field_name("value"))
            patterns = ["".join(words.pattern(shell, part) for part in word) for word in listed]
            is_sure = "*" in patterns or is_known(subject + "".join(patterns))
            if not is_sure or any(fnmatchcase(subject, each) for each in patterns):
                entered, rest = rest.copy(), None if is_sure else rest
        start = next((at for at, each in enumerate(item.children) if each.type == ")"), 0)
        end = shell.attempt(
            joined(entered, falling, shell.unknowns), partial(shell.block, item.children[start:])
        )
        falling = end if item.children[-1].type == ";&" else None
        if item.children[-1].type == ";;&":
            rest = joined(rest, end, shell.unknowns)
        elif falling is None:
            ends.append(end)
    shell.join(*ends, falling, rest)


def run_for(shell: "Shell", node: Node, name: str, body: Node) -> None:
    listed = shell.script.words(node.children_by_field_name("value"))
    items = [field for word in listed for field in words.fields(shell, word)] if listed else None
    if items is None and isinstance(shell.state.arguments, tuple):
        items = list(shell.state.arguments)
    is_open = items is None or not all(map(is_known, items))  # An unknown word may be any number of items.
    pending = iter(items or ())

    def advance(state: State, is_exact: bool) -> tuple[State | None, State | None]:
        item = next(pending, None) if is_exact else shell.unknowns.new()
        if item is None and not is_open:
            return None, state
        if item is None:
            raise _OnlyUnknownTurns
        rest = None if is_known(item) else state.copy()
        shell.state = state
        shell.assign(name, item)
        return state, rest

    _loop(shell, node, advance, body, is_listed=True)


def run_counting(shell: "Shell", node: Node, body: Node) -> None:
    header = re.search(
        r"\(\((.*?);(.*?);(.*)\)\)", shell.script.between(node.start_byte, body.start_byte), re.DOTALL
    )
    if header is None:
        raise Unfollowable
    changes = [header[1]]

    def advance(state: State, is_exact: bool) -> tuple[State | None, State | None]:
        shell.state = state
        shell.change_numbers(changes[-1])
        changes.append(header[3])
        return shell.outcomes(state, lambda: shell.change_numbers(header[2].strip() or "1"))

    _loop(shell, node, advance, body)


def run_while(shell: "Shell", node: Node, body: Node) -> None:
    tests = node.children_by_field_name("condition")
    is_for_options = _READS_ARGUMENTS.search(shell.script.text(node)) and re.search(
        r"\b(?:shift|getopts)\b", shell.script.text(node)
    )
    if shell.takes_defaults and is_for_options and isinstance(shell.state.arguments, int):
        shell.took_default = True
        return
    order = -1 if node.children[0].type == "until" else 1
    _loop(shell, node, lambda state, _: shell.decide(state, tests)[::order], body)


def _loop(
    shell: "Shell",
    node: Node,
    advance: Callable[[State, bool], Sequence[State | None]],
    body: Node,
    *,
    is_listed: bool = False,
) -> None:
    """`advance` gives the states in which another turn begins, and in which the loop is over."""
    left: State | None = None
    depth, text = shell.loop_depth + 1, shell.script.text(node)
    began = shell.steps_before_loop if shell.loop_depth else shell.steps_taken
    is_endless = _ENDLESS.match(text) is not None

    def blur(state: State) -> None:
        """Any number of turns may have gone before."""
        for name, variable in state.variables.among(assigned_in(text)).items():
            state.variables[name] = variable._replace(content=shell.unknowns.new(computed=True))

    def turn(state: State, is_exact: bool) -> tuple[State | None, bool]:
        """Also says whether the loop may end in this turn."""
        nonlocal left
        inside, over = advance(state, is_exact)
        broken: list[State] = []
        continued: list[State] = []
        jumps, jumps_before = {f"break {depth}": broken, f"continue {depth}": continued}, shell.jumps_taken
        returned = shell.jumps.get("return", [])
        starts, returns = len(shell.reading.starts), len(returned)
        with shell.scoped(jumps=shell.jumps | jumps, loop_depth=depth, steps_before_loop=began):
            after = shell.attempt(inside, lambda: shell.run(body))
        for each in (over, *broken):
            left = joined(left, each, shell.unknowns)
        for each in continued:
            after = joined(after, each, shell.unknowns)
        is_left = bool(broken) or len(returned) > returns
        only_waits = is_left and not is_listed and len(shell.reading.starts) == starts  # As for a server.
        return after, over is not None or only_waits or (is_endless and shell.jumps_taken > jumps_before)

    state: State | None = shell.state
    is_spent, turns = False, 0
    with suppress(_OnlyUnknownTurns):
        while state is not None and not is_spent:
            state, may_end = turn(state, True)
            if may_end and not is_listed:
                break
            if may_end and state is not None:
                blur(state)
            turns += 1
            is_spent = shell.steps_taken - began > shell.granted(_STEPS_FOR_TURNS) or (
                is_endless and turns >= shell.granted(_ENDLESS_TURNS)
            )
    if state is not None:  # One more turn stands for all the others.
        blur(state)
        left, starts = joined(left, state.copy(), shell.unknowns), len(shell.reading.starts)
        last, may_end = turn(state, False)
        left = joined(left, last, shell.unknowns)
        if is_spent and may_end and len(shell.reading.starts) > starts:
            shell.give_up(shell.script.at(node), "this loop has too many turns", is_budget=True)
    shell.join(left)

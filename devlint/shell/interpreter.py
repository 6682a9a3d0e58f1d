"""Follow a script's statements in order. Nothing is run: a command that is not known does nothing."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from tree_sitter import Node

from devlint.facts.near_misses import near_miss
from devlint.model.masks import Cards
from devlint.model.paths import as_on_linux
from devlint.model.shell import is_known
from devlint.shell import branching, conditions, simple_commands, words
from devlint.shell.embedded import Embedded
from devlint.shell.records import Calls, Gap, Mount, Ranks, Reading, Surroundings
from devlint.shell.script import Extent, Script, Unfollowable, assigned_in, is_stray_keyword
from devlint.shell.state import Assignment, Body, Content, Form, State, TooLong, Unknowns, Variable, joined

Status = bool | None
"""Whether a command succeeds, if that is known."""

_MAX_STEPS = 100_000
"""Only a statement that runs again counts, so a long script that repeats nothing is read to its end."""
_THOROUGH = 20
"""Times each budget."""
_MAX_DEPTH = 100
_MAX_SCRIPT = 8 * 2**20
"""Characters. The tree takes about 100 bytes for each word."""
_LATEST = 64
"""Of the variables that no fact knows, a program gets so many that look like options, and so many others."""
_VARIABLES_A_STEP = 50
UNREAD = "this shell cannot be read"
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")
_GIVES_UP = re.compile(r"\b(?:exit|return|usage|die)\b")
_STEP = re.compile(r"(?:(\+\+|--)(\w+)|(\w+)\s*(?:(\+\+|--)|([-+*/%]?)=(?!=)(.+)))", re.DOTALL)


class Ended(Exception):
    """No path goes on from here."""


class _Scope:
    """Gives some fields other values for a while. `contextmanager` costs as much as a small statement."""

    def __init__(self, held: dict[str, object], fields: dict[str, object]) -> None:
        self._held, self._before = held, {name: held[name] for name in fields}
        held.update(fields)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._held.update(self._before)


class Shell:
    """With `takes_defaults`, the script is given no optional argument and inherits no optional variable."""

    def __init__(
        self,
        script: Script,
        state: State,
        around: Surroundings,
        reading: Reading,
        unknowns: Unknowns,
        *,
        takes_defaults: bool,
    ) -> None:
        self.script, self.state, self.around = script, state, around
        self.reading, self.unknowns = reading, unknowns
        self.takes_defaults = takes_defaults
        self.took_default = False
        self.first_folders = state.folders
        self.name = script.path
        """What `$0` holds."""
        self.ranks = Ranks()
        self.cards: Cards = ()
        self.mounts: tuple[Mount, ...] = ()
        self.origins: Mapping[str, Embedded] = {}
        """In a container: its cards, its files, and where each word of its command is written."""
        self.steps: tuple[tuple[Extent, str], ...] = ()
        self.input: Callable[[], str] | None = None
        """Gives the here-document that a command reads."""
        self.output: list[str] | None = None
        """What has been printed, inside `$(...)`."""
        self.jumps: dict[str, list[State]] = {}
        """The paths that have left by `return`, and by `break` or `continue` with the depth of the loop."""
        self.loop_depth = self.jumps_taken = self.steps_before_loop = 0
        self.hidden: dict[str, Variable | None] | None = None
        """In a function: what its local variables hide."""
        self.calls: dict[tuple[Body, ...], Calls] = defaultdict(Calls)
        self.used: set[Assignment] = set()
        """Those whose value is read for more than a message."""
        self.exported: set[str] = set()
        """The names that anything exports, or expects to inherit."""
        self.is_only_shown = False
        self._may_assume = True
        self.steps_taken = 0
        self.place = Extent(script, 0, 0)
        """The statement that was begun last."""
        self.assigned_last: list[Assignment] = []
        """Since the last command that is no part of the shell."""
        self._has_run: set[tuple[Script, int]] = set()
        self._running: tuple[tuple[Body, Hashable], ...] = ()
        self._watched: dict[str, None] = {}
        """The names that a fact knows, and slips for them. No other variable is judged."""
        self._latest: tuple[dict[str, None], dict[str, None]] = {}, {}
        self._scripts: dict[Path, Script | None] = {}

    def scoped(self, **fields: object) -> _Scope:
        return _Scope(vars(self), fields)

    def once(self, key: Hashable, run: Callable[[], None]) -> None:
        """A part that took no default is left out when the file is read again without them."""
        if key not in self.reading.settled:
            before, self.took_default = self.took_default, False
            try:
                run()
                if not self.took_default:
                    self.reading.settled.add(key)
            finally:
                self.took_default |= before

    def load(self, path: Path) -> Script | None:
        if path not in self._scripts:
            text = self.around.read(path)
            self._scripts[path] = None if text is None else Script(text, path)
        return self._scripts[path]

    # Limits

    def granted(self, budget: int) -> int:
        return budget * _THOROUGH if self.around.is_thorough else budget

    def give_up(self, at: Extent, reason: str, *, is_budget: bool = False) -> None:
        self.reading.gaps.setdefault(reason, Gap(at, is_budget and not self.around.is_thorough))

    def spend(self, steps: int) -> None:
        self.steps_taken += steps
        if self.steps_taken > self.granted(_MAX_STEPS):
            raise TooLong

    # Variables

    def put(self, name: str, variable: Variable) -> None:
        self.state.variables[name] = variable
        if self.is_watched(name):
            self._watched[name] = None
        elif variable.is_exported:
            latest = self._latest[self.around.catalog.has_word("launch_option", name)]
            latest[name] = latest.pop(name, None)
            if len(latest) > _LATEST:
                del latest[next(iter(latest))]

    def given_in(self, command: Extent, name: str, value: str, form: Form) -> Variable:
        """For `NAME=value` among a command's words, as after `env` or `docker run -e`."""
        script, start, _ = command
        at, literal = command, None
        if written := list(re.finditer(rf"(?<!\w){re.escape(name)}=(\S*)".encode(), command.text.encode())):
            at, literal = (
                Extent(script, start + written[-1].start(n), start + written[-1].end(n)) for n in (0, 1)
            )
        is_literal = literal is not None and literal.text in (value, f'"{value}"', f"'{value}'")
        assignment = Assignment(name, form, at, command, literal if is_literal else None)
        self.reading.assigned[assignment] = None
        return Variable(value, True, assignment)

    def is_watched(self, name: str) -> bool:
        catalog = self.around.catalog
        return bool(
            name in self._watched or catalog.variable(name) or near_miss(name, catalog.variable_names)
        )

    def every_variable(self) -> dict[str, Variable]:
        found = self.state.variables.all()
        self.spend(len(found) // _VARIABLES_A_STEP)
        return found

    def masks(self) -> dict[str, Variable]:
        return self.state.variables.among(filter(self.is_mask, self._watched))

    def environment(self) -> dict[str, Variable]:
        """What a program is known to get."""
        found = self.state.variables.among((*self._watched, *self._latest[0], *self._latest[1]))
        return {
            name: each for name, each in found.items() if each.is_exported and isinstance(each.content, str)
        }

    def content(self, name: str) -> Content | None:
        arguments = self.state.arguments
        if name in ("0", "BASH_SOURCE"):
            path = self.name if name == "0" else self.script.path
            return as_on_linux(path) if path else self.unknowns.new()
        if name == "PWD" and len(self.state.folders) == 1:
            return as_on_linux(self.state.folders[0])
        if name.isascii() and name.isdigit() and len(name) < 5:
            if isinstance(arguments, int):
                return self.unknowns.input(str(int(name) + arguments))
            return arguments[int(name) - 1] if 0 < int(name) <= len(arguments) else None
        if name in ("@", "*", "#") and isinstance(arguments, tuple):
            return str(len(arguments)) if name == "#" else arguments
        if not name.isidentifier() or name in ("RANDOM", "PWD"):
            return self.unknowns.new()
        if (variable := self.state.variables.get(name)) is None:
            return self.unknowns.input(name)
        if variable.assignment and not self.is_only_shown:
            self.used.add(variable.assignment)
        return variable.content

    def is_set(self, content: Content | None, *, or_empty: bool = False, in_test: bool = False) -> Status:
        if content is None or isinstance(content, tuple):
            return bool(content)
        if self.takes_defaults and (self._may_assume or not in_test) and self.unknowns.is_input(content):
            self.took_default = True
            return False
        if content and not any(map(is_known, content)):
            return None
        return or_empty or bool(content)

    def assign(
        self,
        name: str,
        content: Content | None,
        assignment: Assignment | None = None,
        *,
        export: bool = False,
    ) -> None:
        old = self.state.variables.get(name)
        was_exported = old.is_exported if old else False
        is_exported = export or was_exported or self.state.exports_all
        if is_exported is False and was_exported is None:
            is_exported = None
        if is_exported is not False and not isinstance(content, tuple):
            self.exported.add(name)
        self.put(name, Variable(content, is_exported, assignment))
        self.state.lost.pop(name, None)
        self.assigned_last += filter(None, [assignment])

    def forget(self, names: Iterable[str]) -> None:
        """Code that is not followed may have set and exported these."""
        for name in names:
            old = self.state.variables.get(name)
            self.put(name, Variable(self.unknowns.new(), (old and old.is_exported) or None))
            self.exported.add(name)

    def note_passed(self, *names: str) -> None:
        """A program gets these variables, or all."""
        for content, is_exported, assignment in self.state.variables.among(names or self._watched).values():
            if assignment and is_exported and isinstance(content, str):
                self.reading.passed[assignment, content] = None

    def note_unused(self) -> None:
        """The shell of a recipe's line, or of a `RUN`, ends here."""
        names = self.around.catalog.distinctive_variables
        unused = (each for each in self.assigned_last if each.name in names and each not in self.used)
        self.reading.unused |= dict.fromkeys(unused)

    def doubt_masks(self, compared: str) -> None:
        """A number that a command has worked out may be the mask's length, so one side may never see it."""
        if not self.unknowns.computed.isdisjoint(compared):
            for name, variable in self.masks().items():
                if isinstance(variable.content, str) and variable.is_exported:
                    self.note_passed(name)
                    self.state.variables[name] = variable._replace(content=self.unknowns.new())

    def is_mask(self, name: str) -> bool:
        return any(fact.role == "mask" and not fact.foreign for fact in self.around.catalog.variable(name))

    def change_numbers(self, expression: str) -> Status:
        """`((...))` and `let`."""
        if (step := _STEP.fullmatch(expression.strip())) and "," not in expression:
            name, operator = step[2] or step[3], (step[1] or step[4] or step[5])[:1]
            operand = step[6] or "1"
            result = words.arithmetic(self, f"{name}{operator}({operand})" if operator else operand)
            self.assign(name, self.unknowns.new(computed=True) if result is None else str(result))
            return None
        self.forget(assigned_in(expression))
        result = words.arithmetic(self, expression)
        if result is None:
            self.doubt_masks("".join(str(self.content(name)) for name in re.findall(r"\w+", expression)))
        return None if result is None else bool(result)

    # Paths

    def attempt(self, state: State | None, run: Callable[[], object]) -> State | None:
        """Where some statements leave a state. None if no path comes out of them."""
        if state is None:
            return None
        self.state = state
        try:
            run()
        except Ended:
            return None
        return self.state

    def join(self, *states: State | None) -> None:
        found = None
        for state in states:
            found = joined(found, state, self.unknowns)
        if found is None:
            raise Ended
        self.state = found

    def jump(self, kind: str) -> None:
        self.jumps_taken += not kind.startswith("continue")
        if kind in self.jumps:
            self.jumps[kind].append(self.state)
        raise Ended

    def aside(self, run: Callable[[], object], state: State | None = None) -> None:
        """In a shell of its own."""
        before = self.state
        with self.scoped(jumps={}, hidden=None):
            self.attempt(state or before.copy(), run)
        self.state = before

    def enter(self, script: Script, body: Node | None = None) -> None:
        """Run a function, or a file, to its end or its `return`."""
        if len(script.code) > self.granted(_MAX_SCRIPT):
            self.give_up(Extent(script, 0, 0), "this shell file is too large", is_budget=True)
            raise Ended
        if body is None and script.first_error:
            self.give_up(script.first_error, UNREAD)
        entered = script, body or script.root
        situation = self._situation(*entered) if any(each == entered for each, _ in self._running) else None
        is_too_deep = len(self._running) > _MAX_DEPTH
        if is_too_deep:
            self.give_up(self.place, f"shell functions and scripts are nested more than {_MAX_DEPTH} deep")
        if is_too_deep or (entered, situation) in self._running:  # The second would only go round again.
            self.forget(assigned_in(script.text(entered[1])))
            return
        returned: list[State] = []
        jumps = {**self.jumps, "return": returned}
        with self.scoped(script=script, jumps=jumps, _running=(*self._running, (entered, situation))):
            end = self.attempt(self.state, lambda: self.run(entered[1]))
        self.join(end, *returned)

    def _situation(self, script: Script, body: Node) -> Hashable:
        """What is known of the arguments of a body that runs itself, and of the variables that it changes."""
        arguments = self.state.arguments if isinstance(self.state.arguments, tuple) else ()
        held = self.state.variables.among(assigned_in(script.text(body))).values()
        contents = (*arguments, *(each.content for each in held))
        return tuple(each if is_known("".join(each or "")) else None for each in contents)

    def output_of(self, node: Node) -> str:
        printed: list[str] = []
        with self.scoped(output=printed, is_only_shown=True):
            self.aside(lambda: self.block(node.named_children))
        is_straight = not re.search(r"[|;<>\n]|\bif\b", self.script.text(node))
        return printed[0] if len(printed) == 1 and is_straight else self.unknowns.new(computed=True)

    def _split(self, state: State | None, node: Node) -> tuple[State | None, State | None]:
        """The states in which a command succeeds, and fails."""
        if state is None:
            return None, None
        parts = [child for child in node.children if child.type != "comment"]
        if node.type == "negated_command" and not node.has_error:
            return self._split(state, parts[-1])[::-1]
        if node.type == "list" and len(parts) == 3:
            return self._chain(state, parts, lambda each: self._split(each, parts[2]))
        return self.outcomes(state, lambda: self.run(node))

    def outcomes(self, state: State | None, run: Callable[[], Status]) -> tuple[State | None, State | None]:
        statuses: list[Status] = []
        after = self.attempt(state, lambda: statuses.append(run()))
        if after is None or statuses[0] is None:
            return after, after and after.copy()
        return (after, None) if statuses[0] else (None, after)

    def _chain(
        self,
        state: State,
        parts: list[Node],
        right: Callable[[State | None], tuple[State | None, State | None]],
    ) -> tuple[State | None, State | None]:
        yes, no = self._split(state, parts[0])
        if parts[1].type == "&&":
            yes, later_no = right(yes)
            return yes, joined(no, later_no, self.unknowns)
        later_yes, no = right(no)
        return joined(yes, later_yes, self.unknowns), no

    def decide(self, state: State | None, nodes: Sequence[Node]) -> tuple[State | None, State | None]:
        tests = [node for node in nodes if node.is_named and node.type != "comment"]
        if not tests:
            raise Unfollowable
        return self._split(self.attempt(state, lambda: self.block(tests[:-1])), tests[-1])

    # Statements

    def run(self, node: Node, more: Sequence[Node] = ()) -> Status:
        """`more` is the words that tree-sitter took for part of a redirection."""
        self.place = at = self.script.at(node)
        key = self.script, node.id
        self.spend(key in self._has_run or self.script.within is not None)
        self._has_run.add(key)
        before = self.state
        try:
            if node.type == "ERROR":  # What follows may belong to a branch or a function that was lost.
                self.block(_before_first_keyword(node))
                raise Ended
            if node.type in _SIMPLE:
                return simple_commands.run(self, node, more)
            status = self._compound(node, more)
            is_negated = node.type == "compound_statement" and self.script.is_negated(node)
            return status if status is None else status != is_negated
        except Unfollowable:
            self.state = before
            self.give_up(at, UNREAD)
            self.forget(assigned_in(self.script.text(node)))
            return None

    def block(self, nodes: Sequence[Node]) -> Status:
        status: Status = None
        for node, after in zip(nodes, (*nodes[1:], None), strict=False):
            if after is not None and after.type == "&":
                self.aside(partial(self.run, node))
            elif node.is_named and node.type != "comment":
                status = self.run(node)
        return status

    def _compound(self, node: Node, more: Sequence[Node]) -> Status:
        children, field = node.children, node.child_by_field_name
        match node.type:
            case "compound_statement" if children[0].type == "((":
                return self.change_numbers(self.script.text(node)[2:-2])
            case "program" | "compound_statement" | "do_group" | "else_clause":
                return self.block(children)
            case "subshell":
                self.aside(lambda: self.block(children))
            case "pipeline":
                self._pipeline([each for each in node.named_children if each.type != "comment"])
            case "redirected_statement" if body := field("body"):
                redirects = [each for each in children if each.type == "file_redirect"]
                rest = [word for each in redirects for word in each.children_by_field_name("destination")[1:]]
                if rest and b"\n" in self.script.respelling.spelled[body.end_byte : rest[-1].start_byte]:
                    raise Unfollowable
                for each in redirects:
                    if document := self.script.respelling.documents.get(each.start_byte):
                        with self.scoped(input=partial(words.of_document, self, self.script, *document)):
                            return self.run(body, rest)
                return self.run(body, rest)
            case "redirected_statement" | "file_redirect":
                pass
            case "list" | "negated_command":
                return self._list(node, lambda last: self.run(last, more))
            case "test_command" if not node.has_error:
                return conditions.of_brackets(self, node)
            case "function_definition" if (name := field("name")) and (body := field("body")):
                self.state.functions[self.script.text(name)] = (
                    () if node.has_error else ((self.script, body),)
                )
            case "if_statement":
                with self.scoped(
                    _may_assume=not (self.takes_defaults and _GIVES_UP.search(self.script.text(node)))
                ):
                    branching.run_if(self, node)
            case "case_statement" if subject := field("value"):
                branching.run_case(self, words.text(self, subject), node)
            case "for_statement" if (name := field("variable")) and (body := field("body")):
                branching.run_for(self, node, self.script.text(name), body)
            case "c_style_for_statement" if body := field("body"):
                branching.run_counting(self, node, body)
            case "while_statement" if body := field("body"):
                branching.run_while(self, node, body)
            case _:
                raise Unfollowable
        return None

    def _list(self, node: Node, run_last: Callable[[Node], Status]) -> Status:
        parts = [child for child in node.children if child.type != "comment"]
        with self.scoped(_may_assume=not (self.takes_defaults and _GIVES_UP.search(self.script.text(node)))):
            if node.type == "negated_command":
                no, yes = self.outcomes(self.state, lambda: run_last(parts[-1]))
            elif len(parts) == 3:
                yes, no = self._chain(
                    self.state, parts, lambda state: self.outcomes(state, lambda: run_last(parts[2]))
                )
            else:
                raise Unfollowable
        self.join(yes, no)
        return None if yes and no else yes is not None

    def _pipeline(self, stages: list[Node]) -> None:
        first = stages[0].child_by_field_name("body") if stages[0].type == "redirected_statement" else None
        if first is not None and first.type == "list":  # In `a && b > log | c`, only `b` is in the pipeline.
            self._list(first, lambda last: self.aside(lambda: self.run(last)))
            stages = stages[1:]
        for stage in stages:
            self.aside(partial(self.run, stage))


def _before_first_keyword(node: Node) -> list[Node]:
    """An error around a whole file still holds the statements that come before the fault."""
    if node.parent is not None:
        return []
    children = node.children
    stray = (at for at, each in enumerate(children) if is_stray_keyword(each))
    return children[: max(next(stray, 0) - 1, 0)]

"""Starting another program."""

import shlex
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from devlint.model.events import UNKNOWN_WORD, Command, Reached
from devlint.model.masks import MASK
from devlint.model.shell import FIRST_UNKNOWN, UNKNOWN_PART
from devlint.model.values import MISSING, Arguments, Const, Mapping, Sequence, Unknown, Value
from devlint.walk.core import containers, inheritance
from devlint.walk.core.computing import refined
from devlint.walk.core.containers import FROM_ENVIRON
from devlint.walk.core.keys import before_str, key_of
from devlint.walk.core.slots import ITEMS
from devlint.walk.external import workers
from devlint.walk.process import environment, milestones

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_RUNNABLE = (".py", ".sh")


def text_of(w: "Walker", value: Value) -> str:
    """A string with a placeholder for each unknown part."""
    value = refined(w, value)
    if isinstance(value, Const):
        return str(value.value)
    if isinstance(value, Unknown) and value.parts:
        return "".join(text_of(w, part) for part in value.parts)
    return UNKNOWN_WORD


def run(
    w: "Walker", call: Arguments, command: Value, env: Value | None = None, through_shell: bool = False
) -> None:
    explicit = (
        env is not None
        and not (isinstance(env, Const) and env.value is None)
        and getattr(env, "name", "") != "os.environ"
    )
    for _, mapping in w.cases(env) if env is not None else ():
        if isinstance(mapping, Mapping):
            environment.hand_to_child(w, mapping)
    inherits = (
        not explicit or (isinstance(env, Mapping) and FROM_ENVIRON in env.slots) or isinstance(env, Unknown)
    )
    for _, each in w.cases(command):
        lines = w.cases(each.slots[ITEMS]) if isinstance(each, Sequence) else [((), each)]
        for _, line in lines:
            marks = _Marks(w)
            if isinstance(each, Sequence):
                items = containers.known_items(w, line)
                listed = [marks.text(word) for word in items.values]
                text = shlex.join(listed if items.complete else [marks.text(w.unknown())])
            else:
                text = marks.text(line)
                listed = [text]
            commands = [tuple(listed)]
            if any(word.endswith(_RUNNABLE) or word == "-m" for word in listed) or (
                not isinstance(each, Sequence) and len(text) > 1
            ):
                given = _child_environment(w, marks, env if explicit else None, inherits, call)
                found = _read(w, call, text, given)
                commands = commands if isinstance(each, Sequence) else found
            programs = (next((word for word in words if word != "sudo"), "") for words in commands)
            if inherits and not all(
                w.catalog.looks_like("utility", PurePosixPath(each).name) for each in programs
            ):
                inheritance.note_child(w)
            words = [UNKNOWN_PART.sub(UNKNOWN_WORD, word) for command in commands for word in command]
            script = text_of(w, line) if through_shell and not isinstance(each, Sequence) else None
            _announce(w, call, words, script, not explicit and not call.more_keywords)


class _Marks:
    """Spells values as shell text, with one character for each unknown."""

    def __init__(self, w: "Walker") -> None:
        self._w = w
        self._by_key: dict[int, str] = {}

    def text(self, value: Value) -> str:
        value = refined(self._w, value)
        if isinstance(value, Const):
            return str(value.value)
        if isinstance(value, Unknown) and value.parts:
            return "".join(map(self.text, value.parts))
        if isinstance(value, Unknown) and value.name == "sys.executable":
            return "python"
        return self._by_key.setdefault(key_of(before_str(value)), chr(FIRST_UNKNOWN + len(self._by_key)))


def _child_environment(
    w: "Walker", marks: _Marks, env: Value | None, inherits: bool, call: Arguments
) -> dict[str, str]:
    cell = w.process.environment
    held = {name: w.store.present(cell, name) for name in cell.slots} if inherits else {}
    if isinstance(env, Mapping):
        held.update(containers.entries(w, env))
    if call.more_keywords or (env is not None and not isinstance(env, Mapping)):
        held = {MASK: w.unknown()}
    return {
        name: marks.text(value)
        for name, value in held.items()
        if isinstance(name, str) and value is not MISSING
    }


def _read(w: "Walker", call: Arguments, text: str, given: dict[str, str]) -> list[tuple[str, ...]]:
    """The words of each command in some shell text."""
    from devlint.walk.launches import reading  # It imports tree-sitter.

    folders = dict.fromkeys((w.program.folder, w.host.project.root, call.site.path.parent))
    found = reading.read_command(w, text, call.site, () if "cwd" in call.keywords else (*folders,), given)
    return [*found.commands, tuple(text.split())] if found.gaps else found.commands


def run_library_command(w: "Walker", program: str, call: Arguments, needs: str | None) -> None:
    """A launcher that puts `program` in front of the command that its object was built with."""
    built = call.receiver.made_by if isinstance(call.receiver, Unknown) else None
    given = (*built.positional, *built.keywords.values()) if built else ()
    items = [
        item
        for value in given
        for item in (containers.known_items(w, value).values if isinstance(value, Sequence) else (value,))
    ]
    _announce(
        w, call, [program, *(word for item in items for word in text_of(w, item).split())], None, True, needs
    )


def _announce(
    w: "Walker",
    call: Arguments,
    words: list[str],
    script: str | None,
    inherits: bool,
    needs: str | None = None,
) -> None:
    w.emit(
        Command(
            site=call.site,
            trace=w.trace(),
            words=tuple(words),
            script=script,
            inherits_environment=inherits,
            needs=needs,
            is_statement=call.discarded,
            device_variables=w.catalog.distinctive_variables,
            reached=lambda milestone: milestones.reached(w, milestone),
            child_reaches=lambda milestone: _child_reaches(w, words, milestone, call),
        )
    )


def _child_reaches(w: "Walker", words: list[str], milestone: str, call: Arguments) -> Reached | None:
    for before, word in zip(["", *words], words, strict=False):
        name = (
            f"{word.replace('.', '/')}.py"
            if before == "-m"
            else word.rpartition(UNKNOWN_WORD)[2].lstrip("/")
            if UNKNOWN_WORD in word
            else word
        )
        if not name.endswith(".py"):
            continue
        for folder in dict.fromkeys((w.program.folder, w.host.project.root, call.site.path.parent)):
            if w.files.is_file(script := Path(folder, name)):
                return workers.run_program(w, script, milestone)
    return None


def as_constant(w: "Walker", text: Value) -> Const:
    return Const(text_of(w, text))

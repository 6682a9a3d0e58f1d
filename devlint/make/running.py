"""Hand a Makefile's commands to the shell reader: for every target, or for those of a `make` line."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from devlint.make.makefile import Makefile
from devlint.make.recipes import Command, Recipes
from devlint.make.variables import Variable
from devlint.model.masks import MASK
from devlint.model.shell import is_known
from devlint.shell import paths, reader
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Reading, Surroundings
from devlint.shell.script import Extent, Script, extent_of
from devlint.shell.state import State, Table

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_MAY_MATTER = re.compile(r"\.(?:py|sh|bash|sbatch|slurm)\b|python|\b(?:docker|podman)\b")
_TAKES_A_WORD = re.compile(r"(?:-[CfIoW]|--(?:directory|file|makefile|include-dir))")
_OVERRIDES = "MAKEOVERRIDES"
"""Here it holds only the names that the command lines have defined, which a sub-make inherits."""


def read(file: Embedded, around: Surroundings) -> Reading:
    def run(shell: Shell) -> None:
        _make(shell, file, {}, None)

    return reader.read(Script(file), around, paths.first_folders(file.path, around.root), {}, run=run)


def run_command(shell: Shell, words: Sequence[str], at: Extent) -> None:
    """A line that says nothing about devices is passed over, since each Makefile is also read by itself."""
    shell.note_passed()
    given, goals = _environment(shell), []
    names: Sequence[str] = _NAMES
    overridden = given.pop(_OVERRIDES, Variable("")).text.split()
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if flag := _TAKES_A_WORD.match(word):
            value = word[flag.end() :].removeprefix("=") or (rest.pop(0) if rest else "")
            if flag[0] in ("-C", "--directory"):
                shell.state.folders = paths.after_cd(shell, value)
            elif flag[0] in ("-f", "--file", "--makefile"):
                names = (value,)
        elif assigned := re.fullmatch(r"(\w+):?=(.*)", word, re.DOTALL):
            given[assigned[1]] = Variable(assigned[2], True, is_exported=True)
            overridden.append(assigned[1])
        elif not is_known(word[:1]) or word in ("-e", "-n"):  # It may change any variable, or run nothing.
            return
        elif not word.startswith("-") and not word.isdigit():
            goals.append(word)
    is_about_devices = shell.cards or any(map(shell.around.catalog.variable, shell.environment()))
    is_about_devices = is_about_devices or any(_is_about_devices(shell, name) for name in overridden)
    if not (is_about_devices or overridden) or any(each.text == at.text for each, _ in shell.steps):
        return
    found = (paths.find(shell, name, lambda path: shell.around.consult(path, "make")) for name in names)
    if (file := next(filter(None, found), None)) and (is_about_devices or MASK in file.text):
        given |= {name: given[name]._replace(origin="command line") for name in overridden if name in given}
        given[_OVERRIDES] = Variable(" ".join(overridden), is_exported=True)
        if names is _NAMES:
            shell.state.folders = (file.path.parent,)
        with shell.scoped(steps=(*shell.steps, (at, f"runs {file.path.name}"))):
            _make(shell, file, given, goals)


def _is_about_devices(shell: Shell, name: str) -> bool:
    return shell.is_watched(name) or shell.around.catalog.has_word("launch_option", name)


def _environment(shell: Shell) -> dict[str, Variable]:
    return {
        name: Variable(each.content, False, "environment", True, each.assignment)
        for name, each in shell.every_variable().items()
        if each.is_exported and isinstance(each.content, str)
    }


def _make(shell: Shell, file: Embedded, given: Mapping[str, Variable], goals: list[str] | None) -> None:
    """Without `goals`, any target may be asked for."""
    asked = {"MAKECMDGOALS": Variable(" ".join(goals))} if goals is not None else {}
    makefile = Makefile(shell, file, {**given, **asked})
    programs = shell.around.catalog.program_names | {"make" for text in makefile.texts if MASK in text}

    def may_matter(text: str) -> bool:
        """Most recipes only compile or move files."""
        if _MAY_MATTER.search(text) or not programs.isdisjoint(re.split(r"[\s/;&(]", text)):
            return True
        return any(_is_about_devices(shell, name) for name in re.findall(r"(?<![\w-])(\w+)=", text))

    for line in (each for each in makefile.unread if may_matter(each.text)):
        shell.give_up(extent_of(line), "this line of a Makefile cannot be read")
    recipes = Recipes(shell, makefile)
    if goals == []:
        default = (
            makefile.variables.get(".DEFAULT_GOAL") and makefile.variables.value(".DEFAULT_GOAL").split()
        )
        goals = default or recipes.goals()[:1]
    unused = dict(shell.reading.unused)
    for goal in recipes.goals() if goals is None else goals:
        for command in recipes.commands(goal, {}):
            run = partial(_run, shell, command, is_read=may_matter(command.text.text))
            shell.aside(run, State(Table(), folders=shell.state.folders))
    if makefile.lacks_rules:
        shell.reading.unused = unused


def _run(shell: Shell, command: Command, *, is_read: bool) -> None:
    for name, variable in command.environment.items():
        shell.put(name, variable)
    if not is_read:
        shell.note_passed()
        return
    with shell.scoped(name=None, assigned_last=[]):
        shell.enter(Script(command.text))
        lasting = {name for name, each in command.environment.items() if each.is_exported}
        shell.assigned_last = [each for each in shell.assigned_last if each.name not in lasting]
        shell.note_unused()

"""See through the commands in front of a program: shells, wrappers and launchers."""

import posixpath
import re
from collections.abc import Container, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.model.entries import SCRIPT_SUFFIXES, EntryKind, QualifiedName
from devlint.model.facts import LOCAL_RANK, ProgramFact
from devlint.model.masks import MASK, mask_within, visible_cards
from devlint.model.shell import APPLICATION, is_known
from devlint.shell import jobs, paths, resources
from devlint.shell.options import SHELLS, Options, command_name, read_options, with_settings
from devlint.shell.records import Demand, Lost, Ranks, Start
from devlint.shell.script import BatchJob, Extent, Script
from devlint.shell.state import State, Table, Variable

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell

_LOCAL_RANK_FLAG = re.compile(r"(?i)local[-_]rank")
_ON_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_MAKES = ("make", "gmake")
_DOCKERS = ("docker", "docker-compose", "nvidia-docker", "podman")


def start(shell: "Shell", words: list[str], at: Extent) -> None:
    shell.reading.commands.append(tuple(words))
    shell.assigned_last.clear()
    name = command_name(words[0])
    if name in _MAKES or not shell.around.catalog.looks_like("utility", name) or _fact(shell, words):
        with shell.scoped(ranks=shell.ranks):
            shell.aside(lambda: _Command(shell, at).run(words))


def _fact(shell: "Shell", words: list[str], before: str = "") -> tuple[str, ProgramFact, list[str]] | None:
    """With its name, and the words after that."""
    for count in (2, 1):
        name = " ".join((words[0] if before else command_name(words[0]), *words[1:count]))
        if fact := shell.around.catalog.programs.get(before + name):
            return name, fact, words[count:]
    return None


class _Command:
    """It runs on a copy of the shell's state, which the wrappers change for what comes after them."""

    def __init__(self, shell: "Shell", at: Extent) -> None:
        self._shell, self._at = shell, at
        self._names = shell.around.catalog.program_names
        self._added: list[str] = []
        self._submitted_with: tuple[str, ...] | None = None
        """The options of a scheduler's command, which override the directives of its script."""

    def run(self, words: list[str]) -> None:
        shell = self._shell
        while words:
            name = command_name(words[0])
            if name == "env":
                words = self._env(words[1:])
            elif name in SHELLS:
                return self._other_shell(words[1:])
            elif command_name(words[name == "sudo" and len(words) > 1]) in _DOCKERS:
                return shell.around.run_docker(shell, words[name == "sudo" :], self._at)
            elif name in _MAKES:
                return shell.around.run_make(shell, words[1:], self._at)
            elif found := _fact(shell, words):
                words = self._through(*found)
            elif name.endswith(".py"):
                return self._python(self._script(words[0]), "script", words[1:])
            elif script := shell.around.commands.get(name):
                return self._python(script.path, "console script", words[1:], script.function)
            elif name.endswith(SCRIPT_SUFFIXES) or (
                shell.mounts and "." not in name and self._shell_file(words[0])
            ):
                return self._other_shell(words)
            elif words := self._behind_unknown(words):
                jobs.forget(shell)
                shell.ranks = shell.ranks._replace(
                    each_machine=None, lacks_variable=False, lacks_argument=False
                )
            else:
                return shell.note_passed()
        return None

    def _behind_unknown(self, words: list[str]) -> list[str]:
        """`$PROFILER python train.py` runs Python whatever the variable holds, as does `$PY train.py`."""
        rest = list(dropwhile(self._shell.unknowns.is_input, words))
        if not 0 < len(rest) < len(words):
            return []
        if command_name(rest[0]) in self._names:
            return rest
        operand = "".join(rest[rest[0] == "-u" :][:1])
        return ["python", *rest] if operand == "-m" or operand.endswith(".py") else []

    def _shell_file(self, word: str) -> Script | None:
        """A container's own programs may lie where every `PATH` leads."""
        shell = self._shell
        folders = [
            each
            for each in _ON_PATH
            if "/" not in word and any(mount.inside.startswith(each) for mount in shell.mounts)
        ]
        return next(
            filter(
                None, (paths.find(shell, posixpath.join(each, word), shell.load) for each in (*folders, ""))
            ),
            None,
        )

    def _enter_image(self, fact: ProgramFact, options: Options) -> None:
        """The image may set any variable that is not passed to it."""
        shell, every = self._shell, self._shell.every_variable()
        shell.ranks = shell.ranks._replace(lacks_variable=False)
        if options.last(fact.forgets):
            shell.note_passed()
            shell.state.variables = Table()
        for name, variable in every.items():
            for prefix in (each for each in fact.prefixes if name.startswith(each) and variable.is_exported):
                shell.put(name.removeprefix(prefix), variable._replace(assignment=None))

    def _export(self, word: str) -> None:
        name, _, value = word.partition("=")
        self._shell.put(name, self._shell.given_in(self._at, name, value, "prefix"))

    def _env(self, words: list[str]) -> list[str]:
        while words and (words[0].startswith("-") or "=" in words[0]):
            if words[0] == "-u" and words[1:]:
                self._shell.state.variables[words[1]], words = Variable(None), words[1:]
            elif words[0] in ("-", "-i", "--ignore-environment"):
                for name in self._shell.every_variable():
                    self._shell.state.variables[name] = Variable(None)
            elif words[0].startswith("-") and words[0] != "--":
                self._shell.give_up(self._at, "an option of `env` is not known")
                return []
            elif words[0] != "--":
                self._export(words[0])
            words = words[1:]
        return words

    def _other_shell(self, words: list[str]) -> None:
        shell, flags = self._shell, ""
        while words and words[0].startswith("-"):
            flags, words = flags + words[0] * (not words[0].startswith("--")), words[1:]
        script: Script | None
        if not words:
            script = shell.input and Script(shell.input(), within=self._at)
        elif "c" not in flags:
            script = self._shell_file(words[0])
        elif words[0] in shell.origins:
            script = Script(shell.origins[words[0]])
        else:
            script = Script(words[0], within=self._at)
        if script is None:
            return shell.note_passed()
        arguments = (*self._added, *words[1 + ("c" in flags) :])
        exported = {
            name: each
            for name, each in shell.every_variable().items()
            if each.is_exported is not False and not isinstance(each.content, tuple)
        }
        shell.state = State(Table(exported), Table(), arguments, shell.state.folders, "a" in flags)
        if not all(map(is_known, arguments[-1:])) and re.search(r"\$\{?[@*]", self._at.text):
            shell.state.arguments = ord(shell.unknowns.new())
        if self._submitted_with is not None:  # Only then do its directives count.
            directives = script.job.words if script.job else ()
            at = script.job.at if script.job else self._at
            jobs.begin(shell, BatchJob((*directives, *self._submitted_with), True, at))
        message = f"runs {script.path.name if script.path else 'a string'}"
        with shell.scoped(name=script.path, input=None, steps=(*shell.steps, (self._at, message))):
            return shell.enter(script)

    def _through(self, name: str, fact: ProgramFact, words: list[str]) -> list[str]:
        """The command that a wrapper runs. Nothing is left once Python has been started."""
        shell = self._shell
        if fact.runs == "application":
            self._serve(name, fact, words)
            return []
        if fact.runs == "library":
            self._run_library(name, fact, words)
            return []
        options = read_options(fact, words, self._names)
        self._apply(name, fact, self._with_hosts(fact, self._with_settings(fact, options)))
        target, *arguments = options.rest or [""]
        if options.last(fact.other_work):
            if fact.runs == "script":
                self._python(None, "script", [])
        elif options.last(fact.module):
            if inner := _fact(shell, [target, *arguments], "-m "):
                return self._through(*inner)
            self._python(self._module(target), "package script", arguments)
        elif fact.takes_image:
            self._enter_image(fact, options)
            return arguments
        elif fact.slurm and (wrapped := options.last(("--wrap",))):
            return ["sh", "-c", wrapped[1]]
        elif fact.runs == "command" or options.last(fact.command):
            return options.rest or ["sh"] * (self._submitted_with is not None)
        else:
            if (path := self._script(target)) is None and target.endswith(".py"):
                self._ask_for_cards()
            self._python(path, "script", arguments)
        return []

    def _with_settings(self, fact: ProgramFact, options: Options) -> Options:
        held = ((flag, self._shell.state.variables.get(name)) for name, flag in fact.variables)
        stated = [
            (flag, each.content)
            for flag, each in held
            if each and each.is_exported and isinstance(each.content, str)
        ]
        options = options._replace(given=[*stated, *options.given])
        given = options.last(fact.settings_file)
        settings = paths.find(self._shell, given[1], self._shell.around.read_settings) if given else None
        return options if settings is None else with_settings(fact, options, settings)

    def _with_hosts(self, fact: ProgramFact, options: Options) -> Options:
        given = options.last(fact.host_file)
        text = paths.find(self._shell, given[1], self._shell.around.read_text) if given else None
        hosts = re.findall(r"(?m)^[ \t]*([^#\s]+)", text or "")
        listed = [(flag, ",".join(hosts)) for flag in fact.host_list[:1] if hosts]
        return options._replace(given=[*listed, *options.given])

    def _run_library(self, name: str, fact: ProgramFact, words: list[str]) -> None:
        """Its operands and its options may come in any order."""
        options = Options([], [])
        while words:
            more = read_options(fact, words, ())
            is_unknown = any(len(word) == 1 and not is_known(word) for word in more.rest[:1])
            is_open = options.is_open or more.is_open or (is_unknown and bool(options.given or more.given))
            options, words = Options([*options.given, *more.given], [], is_open), more.rest[1:]
        flags, cards = resources.cards_needed(fact, options)
        if flags and (mask := self._known_mask()):
            self._shell.reading.demands.append(Demand(self._at, name, flags, cards, mask))
        self._python(None, "script", [])

    def _known_mask(self) -> str | None:
        held = self._shell.environment().get(MASK)
        mask = mask_within(
            held.content if held and isinstance(held.content, str) else None, self._shell.cards
        )
        return mask if mask and is_known(mask) else None

    def _ask_for_cards(self) -> None:
        """The script is not seen, so the line alone has to show that its ranks lack cards."""
        ranks, mask = self._shell.ranks, self._known_mask()
        is_usual = ranks.local_rank_variable == LOCAL_RANK and not ranks.has_own_masks
        if is_usual and mask and ranks.asked_at and ranks.each_machine:
            demand = Demand(ranks.asked_at, ranks.launcher, (ranks.flag,), ranks.each_machine, mask, True)
            self._shell.reading.demands.append(demand)

    def _apply(self, name: str, fact: ProgramFact, options: Options) -> None:
        shell, variables = self._shell, self._shell.state.variables
        for folder in options.values(fact.folder):
            shell.state.folders = paths.after_cd(shell, folder)
        for word in options.values(fact.sets):
            if "=" in word:
                self._export(word)
        if fact.starts_ranks:
            job = shell.ranks.job if fact.spans_job else None
            asked, outer = job and jobs.options_of(job), shell.ranks
            is_plain = bool(fact.local_rank_variable) and not options.is_open
            is_plain &= not any(each and each.last(fact.delegates) for each in (options, asked))
            shell.ranks = resources.ranks_of(fact, name, options, shell.ranks, asked)._replace(
                asked_at=self._at,
                lacks_variable=is_plain and fact.local_rank_variable != LOCAL_RANK,
                lacks_argument=is_plain,
                is_sharded=any(shell.around.catalog.has_word("sharded", flag) for flag, _ in options.given),
            )
            if fact.local_rank_variable == LOCAL_RANK:
                jobs.note_launcher(shell, fact, options, outer, self._at)
                if jobs.cards_given(shell):  # Its ranks share those of their task.
                    shell.ranks = shell.ranks._replace(has_own_masks=bool(options.last(fact.own_masks)))
        elif fact.always_changes_mask:
            unknown = [shell.unknowns.new()] * (options.is_open or jobs.changes_flags(shell, "SBATCH_"))
            self._submitted_with = (*(f"{flag}={value}" for flag, value in options.given), *unknown)
        chosen = resources.mask_of(fact, options)
        may_change = options.last(fact.changes_mask) or (options.is_open and fact.changes_mask)
        is_apart = shell.ranks.has_own_masks and not jobs.cards_given(shell)
        if chosen is not None:
            shell.note_passed()
            shell.put(MASK, Variable(chosen, True))
        elif fact.always_changes_mask or is_apart or (may_change and MASK in variables):
            shell.note_passed()
            old = None if fact.always_changes_mask else variables.get(MASK)
            shell.put(MASK, (old or Variable(None, True))._replace(content=shell.unknowns.new()))
        if fact.slurm and fact.starts_ranks:
            jobs.begin_step(shell, options, self._at)
        held = variables.get(MASK)
        has_one_card = len(visible_cards(mask_within(held and str(held.content), shell.cards) or "")) == 1
        may_be_alone = has_one_card or options.last(fact.alone)
        if may_be_alone and fact.alone_on_one_card_unless and not options.last(fact.alone_on_one_card_unless):
            shell.ranks = shell.ranks._replace(each_machine=None)
        if fact.adds and not options.last(fact.adds_unless):
            self._added.append(f"{fact.adds}={shell.unknowns.new()}")

    def _serve(self, name: str, fact: ProgramFact, words: list[str]) -> None:
        """The file that stands for a server is its application's, or else its settings."""
        pairs = zip(["", *words], words, strict=False)
        given = [
            word.partition("=")[::2] if word.startswith("-") else (before, word) for before, word in pairs
        ]
        for flag, value in given:
            if flag in fact.folder:
                self._shell.state.folders = paths.after_cd(self._shell, value)
        named = [value for flag, value in given if flag in fact.application and value]
        named += [value for _, value in given if APPLICATION.fullmatch(value)]
        found = (
            self._file(each) if each.endswith(".py") else self._module(each.partition(":")[0], "__init__")
            for each in named
        )
        self._shell.ranks = self._shell.ranks._replace(launcher=name)
        self._python(next(filter(None, found), None), "served", words)

    def _script(self, word: str) -> Path | None:
        return self._file(word) or paths.anywhere(self._shell, word)

    def _file(self, word: str) -> Path | None:
        is_file = self._shell.around.is_file
        return paths.find(self._shell, word, lambda path: path if is_file(path) else None)

    def _module(self, dotted: str, inner: str = "__main__") -> Path | None:
        if not all(part.isidentifier() for part in dotted.split(".")):
            return None
        search_path = (self._shell.state.variables.get("PYTHONPATH") or Variable("")).content
        stem = dotted.replace(".", "/")
        folders = dict.fromkeys(("", *str(search_path).split(":"), "src"))
        names = (
            posixpath.join(folder, name)
            for folder in folders
            for name in (f"{stem}/{inner}.py", f"{stem}.py")
        )
        return next(filter(None, map(self._file, names)), None)

    def _with_local_rank(self, ranks: Ranks, environment: Container[str], words: Sequence[str]) -> Ranks:
        """A wrapper script runs once in each rank, and may pass on its number in ways that are not seen."""
        is_direct, has_variable = ranks.asked_at == self._at, LOCAL_RANK in environment
        is_given = any(map(_LOCAL_RANK_FLAG.search, words))
        return ranks._replace(
            lacks_variable=ranks.lacks_variable and is_direct and not has_variable,
            lacks_argument=ranks.lacks_argument and not is_given and (is_direct or all(map(is_known, words))),
        )

    def _python(
        self, path: Path | None, kind: EntryKind, arguments: list[str], function: QualifiedName = ()
    ) -> None:
        shell, state = self._shell, self._shell.state
        shell.note_passed()
        environment, ranks, mask = shell.environment(), shell.ranks, state.variables.get(MASK)
        is_unknown = mask and mask.is_exported is not False and not is_known(str(mask.content))
        if mask and is_unknown and ranks.asked_at and ranks.asked_at != self._at:
            # A wrapper script has worked out a mask, once in each rank.
            is_inner = mask.assignment is None or mask.assignment.at.script is not ranks.asked_at.script
            ranks = ranks._replace(has_own_masks=ranks.has_own_masks or is_inner)
        ranks = self._with_local_rank(ranks, environment, (*self._added, *arguments))
        steps = (*shell.steps, (self._at, f"runs {path.name if path else 'Python'}"))
        shell.reading.starts.append(
            Start(path, kind, (*self._added, *arguments), environment, ranks, steps, shell.cards, function)
        )
        for name, assignment in (
            *((name, each.assignment) for name, each in shell.masks().items()),
            *state.lost.items(),
        ):
            variable = state.variables.get(name) or Variable(None)
            if assignment and (variable.is_exported is False or isinstance(variable.content, tuple)):
                shell.reading.lost.setdefault(assignment, Lost(assignment, self._at))

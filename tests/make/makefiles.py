"""Seeded Makefiles, and the commands that the reader says they run."""

import random
from pathlib import Path

from devlint.make.makefile import Makefile
from devlint.make.recipes import Recipes
from devlint.make.variables import Variable
from devlint.pipeline.disk import Disk
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.records import Reading, Surroundings
from devlint.shell.script import Script
from devlint.shell.state import State, Unknowns
from tests.shell.scripts import CATALOG

NAMES = ("A", "B", "C", "D", "E")
_WORDS = ("0", "1", "2", "a.py", "src/b.py", "x y", "a.py src/b.c", "cuda:1", '"0"', "$$HOME", "")


def commands(path: Path, goal: str, root: Path | None = None) -> list[tuple[str, dict[str, str]]]:
    """With its defaults. What is never defined is empty, and other unknown text stays."""

    def embedded(path: Path, _: str = "") -> Embedded | None:
        return Embedded.whole(path, path.read_text("utf-8", "replace")) if path.is_file() else None

    file = embedded(path)
    around = Surroundings(
        CATALOG,
        root or path.parent,
        lambda _: None,
        Path.is_file,
        read_as=embedded,
        names_in=Disk({}).names_in,
    )
    state = State(folders=(path.parent,))
    shell = Shell(Script(file), state, around, Reading(), Unknowns(0), takes_defaults=True)
    makefile = Makefile(shell, file, {"MAKECMDGOALS": Variable(goal)})
    known = makefile.variables.as_tested
    return [
        (known(each.text.text), {name: known(held.content) for name, held in each.environment.items()})
        for each in Recipes(shell, makefile).commands(goal, {})
    ]


class Generator:
    """A variable refers only to those before it in `NAMES`, so none refers to itself."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        rules = [self._rule(each) for each in ("first", "second", "third")]
        rules[0] = rules[0].replace("first:", "first: second run-3", 1)
        self.files = {
            "Makefile": "\n".join(
                (
                    "define CANNED\n@echo $(1)\necho $(A) \\\n  $(2)\nendef",
                    "define RULE\nmade-$(1):\n\techo $$@ $(1) $$(B)\nendef",
                    "$(foreach n,1 2,$(eval $(call RULE,$(n))))",
                    *(self._statement() for _ in range(5)),
                    "include more.mk\n-include none.mk",
                    *rules,
                    "third: made-2 | part-b",
                    f"run-%:\n\techo $* $(@F) {self._text()}",
                    f"part-a part-b: part-%: ; echo $* {self._text()}",
                    *(self._specific() for _ in range(2)),
                    self._statement(),
                    "",
                )
            ),
            "more.mk": f"{self._statement()}\n",
        }

    def _pick(self, *options: str) -> str:
        return self._random.choice(options)

    def _text(self, names: tuple[str, ...] = NAMES, depth: int = 0) -> str:
        if not names or depth > 2 or self._random.random() < 0.25:
            return self._pick(*_WORDS)
        name, one, other = self._pick(*names), self._text(names, depth + 1), self._text(names, depth + 1)
        return self._pick(
            f"$({name})",
            f"${{{name}}} {one}",
            f"$({name}:.py=.c)",
            f"$(subst a,[{one}],{other})",
            f"$(patsubst %.py,run/%,{one})",
            f"$({self._pick('filter', 'filter-out')} %.py 1,{one})",
            f"$({self._pick('words', 'firstword', 'lastword', 'sort', 'strip')} {one})",
            f"$({self._pick('word 2,', 'wordlist 1,2,')} {one})",
            f"$({self._pick('dir', 'notdir', 'basename', 'suffix', 'addprefix -,', 'addsuffix .x,')} {one})",
            f"$(findstring py,{one})",
            f"$(if $(strip $({name})),{one},{other})",
            f"$({self._pick('or', 'and')} $(strip $({name})),{one})",
            f"$(foreach w,{one},<$(w)>)",
        )

    def _assignment(self, *operators: str) -> str:
        at = self._random.randrange(len(NAMES))
        text = self._text(NAMES[:at]) + self._pick("", "", "  # why", f" \\\n    {self._text(NAMES[:at])}")
        return (
            f"{self._pick('', '', 'export ')}{NAMES[at]}{self._pick(' ', '')}{self._pick(*operators)} {text}"
        )

    def _test(self) -> str:
        name = self._pick(*NAMES)
        return self._pick(
            f"ifeq ($({name}),1)", f"ifneq ($(strip $({name})), )", f'ifeq "$({name})" "0"', f"ifdef {name}"
        )

    def _statement(self) -> str:
        plain = [self._assignment("=", ":=", "?=", "+=") for _ in range(3)]
        return self._pick(
            *plain,
            f"{self._test()}\n  {plain[0]}\nelse {self._test()}\n{plain[1]}\nelse\n{plain[2]}\nendif # why",
            f"{plain[0]}\n{self._pick('export', 'unexport')} {self._pick(*NAMES)}",
            f"# {plain[0]}",
        )

    def _specific(self) -> str:
        return f"{self._pick('first', 'second', 'third', 'run-%')}: {self._assignment('=', ':=')}"

    def _rule(self, target: str) -> str:
        def line() -> str:
            return self._pick(
                f"\t{self._pick('', '@', '-', '@- ')}echo {self._text()} $@ $< $^",
                f"\techo {self._text()} \\\n\t\t{self._text()}",
                f"\t$(call CANNED,{self._text()},b)",
                f"\n# why\n\techo {self._text()} # kept",
                f"{self._test()}\n\techo {self._text()}\nelse\n\techo other\nendif",
            )

        return "\n".join((f"{target}:", line(), line()))

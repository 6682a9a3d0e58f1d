"""Compare the Makefile reader with GNU make 4, on seeded Makefiles or on those of real projects.

`make -n` still hands `$(shell ...)` and `+` lines to a shell. So it is given a copy of the project, and a
shell that runs nothing.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from devlint.model.shell import UNKNOWN_PART
from devlint.sources.text.launch_files import named_format
from tests.make.makefiles import NAMES, Generator, commands
from tests.scratch import write

_SEEDS = 500
_RUNS_NOTHING = """#!/bin/sh
case $2 in
    pwd) pwd ;;
    uname | "uname -s") echo Linux ;;
    "dirname /"*) path=${2#dirname }; echo "${path%/*}" ;;
    "which "* | "command -v "*) path=${2%% 2>*}; echo "/bin/${path##* }" ;;
    "uname -m") echo x86_64 ;;
esac
"""
_SHOWS_VARIABLES = "#!/bin/sh\necho " + "'|'".join(f'"${name}"' for name in NAMES) + "\n"
_GETS_PAST_THE_SHELL = re.compile(r"override\s.*SHELL|\$[({](?:file|guile)\s|^\s*-?load\s", re.MULTILINE)
_INCLUDED = re.compile(r"(?i).*(?:makefile.*|\.(?:mk|mak|make|config|inc|env))")
_GOAL = re.compile(r"(?m)^([A-Za-z][\w./-]*) *:(?!:?=)")


def _make(folder: Path, shell: str, *arguments: str) -> list[str] | None:
    """None if make stops with an error."""
    (stand_in := folder / ".stand-in").write_text(shell)
    stand_in.chmod(0o755)
    command = ["make", "--no-builtin-rules", "--no-print-directory", f"SHELL={stand_in}", *arguments]
    environment = {"PATH": os.environ["PATH"], "PWD": str(folder)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=60)
    lines = _lines(done.stdout.decode(errors="replace"))
    return None if done.returncode else [each for each in lines if not each.startswith("make: ")]


def _lines(text: str) -> list[str]:
    return [" ".join(each.split()) for each in text.replace("\\\n", " ").split("\n") if each.strip()]


def both_commands(path: Path, goal: str, root: Path | None = None) -> tuple[list[str], list[str] | None]:
    """Those that the reader gives, and those that make prints."""
    said = [line for text, _ in commands(path, goal, root) for line in _lines(text)]
    return said, _make(path.parent, _RUNS_NOTHING, "--dry-run", "--always-make", "-f", path.name, goal)


def both_variables(path: Path, goal: str) -> tuple[list[str], list[str]]:
    """For each command of a seeded Makefile, without blanks."""
    said = ["|".join(held.get(name, "") for name in NAMES) for _, held in commands(path, goal)]
    shown = _make(path.parent, _SHOWS_VARIABLES, "--silent", goal)
    return ["".join(each.split()) for each in said], ["".join(each.split()) for each in shown]


def _fits(said: list[str], printed: list[str]) -> bool:
    """Unknown text may be any, and a line of nothing else may be missing."""
    lines = (".*".join(re.escape(each.strip()) for each in UNKNOWN_PART.split(line)[::2]) for line in said)
    pattern = "".join(f"(?:{each}\n)" + "?" * (not each.strip(".*")) for each in lines)
    return re.fullmatch(pattern, "".join(f"{each}\n" for each in printed)) is not None


def _seeded(folder: Path) -> Iterator[tuple[str, str]]:
    for seed in range(_SEEDS):
        path = write(folder, Generator(seed).files) / "Makefile"
        for compare, goal in ((both_commands, "first"), (both_commands, "third"), (both_variables, "first")):
            said, expected = compare(path, goal)
            yield "agree" if said == expected else "differ", f"seed {seed}, {goal}: {said}, make {expected}"


def _copy(source: str, target: str) -> None:
    """Any other file only has to be there. What `$(info ...)` prints is no command."""
    text = Path(source).read_bytes() if _INCLUDED.fullmatch(source) else b""
    Path(target).write_bytes(text.replace(b"$(info ", b"$(warning "))


def _real(project: Path, folder: Path) -> Iterator[tuple[str, str]]:
    names = [each.relative_to(project) for each in project.rglob("*") if named_format(each.name) == "make"]
    if not names:
        return
    ignored = shutil.ignore_patterns(".git")
    shutil.copytree(project, folder, ignore=ignored, copy_function=_copy, ignore_dangling_symlinks=True)
    texts = {each: each.read_text("utf-8", "replace") for each in folder.rglob("*") if each.is_file()}
    if any(map(_GETS_PAST_THE_SHELL.search, texts.values())):
        yield "projects that could run something", str(project)
        return
    for name in sorted(names):
        for goal in dict.fromkeys(_GOAL.findall(texts.get(folder / name, ""))):
            said, printed = both_commands(folder / name, goal, folder)
            if printed is None:
                yield "make rejects", f"{project / name}: {goal}"
            else:
                verdict = "agree" if _fits(said, printed) else "differ"
                yield verdict, f"{project / name}: {goal}: {said!a}, make {printed!a}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path)
    counts: Counter[str] = Counter()
    for project in parser.parse_args().projects or [None]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "copy").resolve()
            for verdict, detail in _real(project, folder) if project else _seeded(folder):
                counts[verdict] += 1
                if verdict != "agree":
                    print(f"{verdict}: {detail}")
    print(", ".join(f"{verdict}: {count}" for verdict, count in counts.items()))
    return bool(counts["differ"])


if __name__ == "__main__":
    sys.exit(main())

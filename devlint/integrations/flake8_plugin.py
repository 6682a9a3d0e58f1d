"""The flake8 plugin. flake8 asks file by file, so its paths are analysed once, before it forks workers."""

import multiprocessing
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import ClassVar

import devlint

_PREFIX = "DEV"


class Plugin:
    name = "devlint"
    version = devlint.__version__

    _analysed: ClassVar[Sequence[str] | None] = None
    _found: ClassVar[dict[str, list["devlint.Finding"]]] = {}

    def __init__(self, tree: object, filename: str, lines: Sequence[str], options: Namespace) -> None:
        # flake8 tells what kind of plugin this is by the name `tree`.
        self._filename = filename
        self._lines = lines
        self._options = options

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        cls._analysed = None
        if _is_wanted(options):
            try:
                cls._analyse(options)
            except devlint.DevlintError as error:
                print(f"devlint: error: {error}", file=sys.stderr)
                raise SystemExit(2) from error

    def run(self) -> Iterator[tuple[int, int, str, type["Plugin"]]]:
        options = self._options
        if not _is_wanted(options):
            return
        if "-" in options.filenames and self._filename == (options.stdin_display_name or "stdin"):
            findings = _lint([self._filename], options, {self._filename: "".join(self._lines)})
        else:
            self._analyse(options)  # flake8's own API names the paths only after parsing the options
            findings = self._found.get(_key(self._filename), [])
        for finding in findings:
            if finding.cell is None:
                message = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in finding.message)
                yield finding.line, finding.column - 1, f"{finding.code} {message}", type(self)

    @classmethod
    def _analyse(cls, options: Namespace) -> None:
        paths = list(options.filenames or ["."])
        if paths != cls._analysed:
            found: dict[str, list[devlint.Finding]] = {}
            named, walked = _handed_files(paths, options)
            # flake8 walks into `.venv`, so of what it finds, devlint's own exclusions still hold.
            for files, force_exclude in ((walked, True), (named, None)):
                for finding in _lint(files, options, {}, force_exclude) if files else ():
                    found.setdefault(_key(str(finding.path)), []).append(finding)
            cls._analysed, cls._found = paths, found


def _key(path: str) -> str:
    """Findings spell a name as the disk does, and on Windows and macOS the user need not."""
    return os.path.abspath(path) if sys.platform == "linux" else os.path.abspath(path).casefold()


def _handed_files(paths: Sequence[str], options: Namespace) -> tuple[list[str], list[str]]:
    """The files that flake8 was given, and those that it finds. It knows nothing of `.gitignore`."""
    from flake8.discover_files import expand_paths  # type: ignore[import-untyped]

    handed = expand_paths(
        paths=paths,
        stdin_display_name=options.stdin_display_name,
        filename_patterns=options.filename,
        exclude=(*options.exclude, *options.extend_exclude),
    )
    # flake8 reports a missing path itself.
    present = {os.path.abspath(path) for path in handed if os.path.isfile(path)}
    named = present.intersection(map(os.path.abspath, paths))
    return sorted(named), sorted(present - named)


def _lint(
    paths: Sequence[str], options: Namespace, unsaved: dict[str, str], force_exclude: bool | None = None
) -> list["devlint.Finding"]:
    settings = devlint.Settings(
        affected=False,
        force_exclude=force_exclude,
        ignore_noqa=options.disable_noqa or None,
        jobs=1 if multiprocessing.current_process().daemon else None,  # flake8's workers may have no children
    )
    try:
        return devlint.lint(paths, settings, unsaved=unsaved, fixes=False)
    except devlint.IncompleteRun as error:
        print(f"devlint: error: {error}", file=sys.stderr)
        return error.findings


def _is_wanted(options: Namespace) -> bool:
    """Whether flake8 could show any of our codes. If not, it need not wait for the analysis."""
    selected = (*(options.select or ()), *(options.extend_select or ()))
    if any(code.startswith(_PREFIX) or _PREFIX.startswith(code) for code in selected):
        return True
    return options.select is None and _PREFIX not in (*(options.ignore or ()), *(options.extend_ignore or ()))

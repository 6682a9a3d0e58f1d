"""Look over one file without parsing it: its imports, and where it holds what a rule could report."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from devlint.ir.module import ModuleSummary
from devlint.ir.outline import STRINGS, Outline
from devlint.ir.outline_imports import scan_imports
from devlint.ir.run_magic import scan_runs
from devlint.model.entries import mark
from devlint.model.facts import Library
from devlint.pipeline.records import Hint, Survey, Triggered, import_line, unreadable_finding
from devlint.pipeline.survey.machines.sites import MachineSites
from devlint.pipeline.survey.site_search import SiteSearch, words_in
from devlint.pipeline.survey.traits import Traits
from devlint.pipeline.survey.triggers import choosing_words
from devlint.rule_api import Trigger
from devlint.sources.project.formats.script_header import header_of
from devlint.sources.text.main_guard import MainTest, main_test_of
from devlint.sources.text.source import load_source
from devlint.sources.text.suppressions import OUR_SUPPRESSION
from devlint.sources.text.unreadable import UnreadableFile

_IF_HEADER = re.compile(r"^[ \t]*(if\b(?:[^:\n]*\n){0,4}?[^:\n]*__name__[^:]*:)", re.MULTILINE)
_SHORT_STRING = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")
_PATH_PART = re.compile(r"[^/\\{}%]+")
_DEVICE_WORDS = tuple(re.compile(f"{word}(?<![a-z]{word})(?![a-z])") for word in ("cuda", "hpu", "xla"))
"""Without one of these, or a library with facts, no method of an unknown object is seen to use a device."""
_SCRIPT_NAME = re.compile(r"""(?<![\w-])(?:([\w-]+)\.py\b|-m["', ]+(?:\w+\.)*(\w+))""")
_APPLICATION = re.compile(r"""["'](?:\w+\.)*(\w+):[A-Za-z_][\w.]*["'(]""")
_MODULE_NAME = re.compile(r"""["']\.*(?:\w+\.)*(\w+)(?=["'])""")
_IMPORTED_BY_NAME = re.compile(r"""import(?:_module|__)\(\s*["']\.*(?:\w+\.)*(\w+)""")
_TAKES_MODULES = ("import_module", "__import__", "include=")
_CHECKED_WHOLE = 50_000
"""In a longer file with a site, a syntax error is noticed only in the parts that a walk needs."""


class Surveyor:
    def __init__(
        self, triggers: tuple[Trigger, ...], libraries: tuple[Library, ...], variables: frozenset[str]
    ) -> None:
        self._traits = Traits(libraries)
        self._common = {number for number, each in enumerate(triggers) if each.needs_program}
        """They match in so many files that only a walk shows which are worth parsing."""
        self._choosing = set(map(str.encode, choosing_words(libraries)))
        self._machines = MachineSites(libraries)
        self._hints = [hint for library in libraries for hint in library.hints]
        facts = (fact for library in libraries for fact in library.variables if fact.role == "rendezvous")
        self.search = SiteSearch(
            triggers,
            variables,
            ("__main__", "sys", *(hint.library for hint in self._hints)),
            (name for fact in facts for name in fact.names),
        )

    def survey(self, path: Path, data: bytes) -> Survey:
        try:
            source, fault = load_source(path, data), None
        except UnreadableFile as error:
            if error.salvaged is None:
                return Survey(fault=unreadable_finding(path, error))
            source, fault = error.salvaged, error
        code, file = source.code, ModuleSummary(source, "")
        distinct = words_in(code)
        words = self.search.words_among(distinct)
        # A search for a part of a word is many times quicker in the distinct words than in the text.
        vocabulary = b" ".join(distinct).decode()
        sites = sorted(
            {Triggered(number, file.outline.function_at(at)) for number, at in self.search.sites(file, words)}
        )
        hinted = sorted({hint.library for hint in self._hints if hint.library.encode() in words})
        has_site = any(each.trigger not in self._common for each in sites)
        if has_site and fault is None and len(code) <= _CHECKED_WHOLE:
            fault = file.fault
        runs = scan_runs(code) if "run_line_magic" in vocabulary else ()
        return Survey(
            import_lines=tuple(map(sys.intern, dict.fromkeys(_imports(code)))),
            has_main_guard=b"__main__" in words and _asks_if_main(code),
            path_words=_path_words(code) if b"sys" in words and "sys.path" in code else None,
            sites=tuple(sites),
            hints=tuple(self._release_hints(file.outline, hinted)) if hinted else (),
            hinted_libraries=tuple(hinted),
            header=header_of(code),
            names_device=any(word.search(vocabulary) for word in _DEVICE_WORDS),
            runs=tuple(dict.fromkeys(run._replace(arguments=()) for run in runs)),
            fault=unreadable_finding(path, fault) if fault and has_site else None,
            started=tuple(map(mark, _started(code, vocabulary, has_site))),
            traits=tuple(sorted(self._traits.of(code, vocabulary))),
            machines=self._machines.signs(file, vocabulary),
            may_suppress=OUR_SUPPRESSION.search(data) is not None,
            may_choose_start_method=not self._choosing.isdisjoint(distinct),
        )

    def _release_hints(self, outline: Outline, libraries: list[str]) -> Iterator[Hint]:
        for hint in self._hints:
            if hint.library in libraries and not (
                hint.unless_pattern and re.search(hint.unless_pattern, outline.code)
            ):
                matches = re.finditer(hint.pattern, outline.code)
                if found := next(
                    (each for each in matches if outline.masked[each.end() - 1] not in f"{STRINGS} "), None
                ):
                    yield Hint(hint.library, found[0])


def _started(code: str, vocabulary: str, has_sites: bool) -> tuple[str, ...]:
    if not has_sites:
        imports_by_name = "import_module" in vocabulary or "import__" in vocabulary
        return tuple(sorted(set(_IMPORTED_BY_NAME.findall(code)))) if imports_by_name else ()
    found = _SCRIPT_NAME.findall(code) if "subprocess" in code or "system(" in code else ()
    stems = {script or module for script, module in found}.union(_APPLICATION.findall(code))
    if any(word in code for word in _TAKES_MODULES):
        stems.update(_MODULE_NAME.findall(code))
    return tuple(sorted(stems))


def _path_words(code: str) -> tuple[str, ...]:
    words = {word for text in _SHORT_STRING.findall(code) for word in _PATH_PART.findall(text)}
    return tuple(sorted(map(mark, words)))


def _imports(code: str) -> Iterator[str]:
    for module, level, names in scan_imports(code):
        if module is None:
            yield from (import_line(0, name) for name, _ in names)
        else:
            yield import_line(level, module, names)


def _asks_if_main(code: str) -> bool:
    return any(main_test_of(header) is not MainTest.NONE for header in _IF_HEADER.findall(code))

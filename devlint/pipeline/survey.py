"""Look over one file without parsing it: its imports, and where it holds what a rule could report."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from devlint.facts.near_misses import near_miss
from devlint.model.facts import Library
from devlint.pipeline.records import Function, Survey, unreadable_finding
from devlint.rule_api import Trigger
from devlint.sources.outline import Outline
from devlint.sources.outline_imports import scan_imports
from devlint.sources.source import UnreadableFile, load_source
from devlint.summary.module import ModuleSummary

_WORD_BYTES = bytes(byte if chr(byte).isalnum() or byte == 95 or byte > 127 else 32 for byte in range(256))
_MAIN_GUARD = re.compile(
    r"""^[ \t]*if\b[^\n#]*(?:__name__[^\n#]*["']__main__|__main__["'][^\n#]*__name__)""", re.MULTILINE
)
_DOES_WORK = re.compile(
    r"""(?x) \n (?![ \n]) (?: (?:for|while|with)[ ]
    | (?!(?:def|class|async|from|import|if)[ ]|logger[ ]?=) [A-Za-z_][^\n\#]*\w\(
    | (?:if|try|else)\b[^\n]* (?:\n[ \t][^\n]*){0,20}? \n[ \t]+[\w.]+\( )"""
)
_ASSIGNMENT = re.compile(r"\n\w+(?::[^=\n]*)? ?= ?")
_CALLED = re.compile(r"(\w+)\(")
_ENVIRONMENT_WORDS = frozenset({b"environ", b"putenv", b"env"})
_WRITES_ENVIRONMENT = re.compile(r"env(?:iron(?!\.get\()|\(|\s*=|\[)")
_POSSIBLE_NAME = re.compile(r"""["']([A-Za-z][\w -]{9,63})["']\s*[\]:,]""")
_POSSIBLE_KEYWORD = re.compile(r"[A-Z][A-Z_]{9,63}(?==)")
_SHORT_STRING = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")
_PATH_PART = re.compile(r"[^/\\{}%]+")
_DEFINED = re.compile(r"(?:def|class)[ \t]+$")
_CHECKED_WHOLE = 50_000
"""In a longer file with a site, a syntax error is noticed only in the parts that a walk needs."""
NEAR_MISS = -1
"""The number of the trigger that is no fixed text."""


class Surveyor:
    def __init__(
        self, triggers: tuple[Trigger, ...], libraries: tuple[Library, ...], variables: frozenset[str]
    ) -> None:
        self._triggers = triggers
        self._variables = variables
        self._by_word: dict[bytes, list[int]] = {}
        for number, trigger in enumerate(triggers):
            for word in trigger.words:
                self._by_word.setdefault(word.encode(), []).append(number)
        self._surveyed: dict[int, Sequence[tuple[int, int]]] = {}
        """The sites of each text that this process has surveyed, by the text's hash."""
        self._hints = [hint for library in libraries for hint in library.hints]
        self._words = frozenset(
            {
                *self._by_word,
                *_ENVIRONMENT_WORDS,
                *(hint.library.encode() for hint in self._hints),
                b"__main__",
                b"sys",
            }
        )

    def survey(self, path: Path, data: bytes) -> Survey:
        try:
            source, fault = load_source(path, data), None
        except UnreadableFile as error:
            if error.salvaged is None:
                return Survey(fault=unreadable_finding(path, error))
            source, fault = error.salvaged, error
        code = source.code
        words = self._words.intersection(
            (code.encode() if source.is_notebook else data).translate(_WORD_BYTES).split()
        )
        places = list(self._places(code, words))
        hinted = sorted({hint.library for hint in self._hints if hint.library.encode() in words})
        outline = Outline(code, source.blocks) if places or hinted else None
        places = [(number, at) for number, at in places if outline and _is_code(outline, at)]
        self._surveyed[hash(code)] = places or ()
        sites = sorted({(number, outline.function_at(at)) for number, at in places}) if outline else []
        if sites and fault is None and len(code) <= _CHECKED_WHOLE:
            fault = ModuleSummary(source, "").fault
        work = _DOES_WORK.findall(f"\n{code}")
        return Survey(
            imports=tuple(dict.fromkeys(_import_texts(code))),
            has_main_guard=b"__main__" in words and _MAIN_GUARD.search(code) is not None,
            does_work=bool(work),
            only_calls=_only_calls(work),
            path_words=_path_words(code) if b"sys" in words and "sys.path" in code else None,
            sites=tuple(sites),
            hints=tuple(self._release_hints(outline, hinted)) if outline else (),
            hinted_libraries=tuple(hinted),
            fault=unreadable_finding(path, fault) if fault and sites else None,
        )

    def sites(self, outline: Outline) -> list[tuple[int, int]]:
        """The number and the offset of each trigger that matches."""
        if (known := self._surveyed.get(hash(outline.code))) is not None:
            return list(known)
        words = self._words.intersection(outline.code.encode(errors="replace").translate(_WORD_BYTES).split())
        return [(number, at) for number, at in self._places(outline.code, words) if _is_code(outline, at)]

    def _places(self, code: str, words: frozenset[bytes]) -> Iterator[tuple[int, int]]:
        for number in sorted({number for word in words for number in self._by_word.get(word, ())}):
            yield from ((number, at) for at in _matches(self._triggers[number], code))
        if words & _ENVIRONMENT_WORDS and _WRITES_ENVIRONMENT.search(code):
            for found in (*_POSSIBLE_NAME.finditer(code), *_POSSIBLE_KEYWORD.finditer(code)):
                group = found.lastindex or 0
                if near_miss(found[group], self._variables):
                    yield NEAR_MISS, found.start(group)

    def _release_hints(self, outline: Outline, libraries: list[str]) -> Iterator[str]:
        for hint in self._hints:
            if hint.library in libraries and not (
                hint.unless_pattern and re.search(hint.unless_pattern, outline.code)
            ):
                matches = re.finditer(hint.pattern, outline.code)
                if found := next(
                    (each for each in matches if outline.masked[each.end() - 1].strip("` \x01")), None
                ):
                    yield f"{hint.library} {found[0]}"


def _matches(trigger: Trigger, code: str) -> list[int]:
    pattern = trigger.pattern or "|".join(rf"{word}\b" for word in map(re.escape, trigger.words))
    if not trigger.screen:
        return [found.start() for found in re.finditer(pattern, code, re.MULTILINE)]
    starts: set[int] = set()
    end = 0
    for screened in re.finditer(trigger.screen, code, re.MULTILINE):
        if screened.start() >= end:
            line_before = code.rfind("\n", 0, max(code.rfind("\n", 0, screened.start()), 0)) + 1
            end = code.find("\n", screened.end()) + 1 or len(code)
            starts.update(
                each.start() for each in re.compile(pattern, re.MULTILINE).finditer(code, line_before, end)
            )
    return sorted(starts)


def _is_code(outline: Outline, offset: int) -> bool:
    """Not prose, nor a name that is only imported under its own name."""
    if outline.is_prose(offset):
        return False
    line = outline.masked[
        outline.masked.rfind("\n", 0, offset) + 1 : outline.masked.find("\n", offset)
    ].strip()
    return not line.startswith(("from ", "import ")) or " as " in line or ";" in line


def _only_calls(work: list[str]) -> tuple[str, ...]:
    if not all(map(_ASSIGNMENT.match, work)):
        return ()
    return tuple(sorted({name for line in work for name in _CALLED.findall(line)}))


def _path_words(code: str) -> tuple[str, ...]:
    return tuple(sorted({word for text in _SHORT_STRING.findall(code) for word in _PATH_PART.findall(text)}))


def _import_texts(code: str) -> Iterator[str]:
    for module, level, names in scan_imports(code):
        if module is None:
            yield from (name for name, _ in names)
        else:
            yield " ".join(
                ("." * level + module, *(f"{name}={alias}" if alias else name for name, alias in names))
            )


def mentions(outline: Outline, name: str) -> tuple[Function, ...]:
    """The functions of a file that use a name. `.name` stands for an attribute."""
    masked = outline.masked
    uses = (
        found.start()
        for found in re.finditer(rf"{re.escape(name)}\b", masked)
        if name[0] == "." or not (masked[found.start() - 1].isalnum() or masked[found.start() - 1] == "_")
        if not _DEFINED.search(masked, max(0, found.start() - 12), found.start())
    )
    return tuple(sorted({outline.function_at(offset) for offset in uses} - {()}))

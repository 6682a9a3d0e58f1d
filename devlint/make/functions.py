"""The functions of make that only work on text. Each is given its arguments, expanded and known."""

import posixpath
import re
from collections.abc import Callable
from itertools import zip_longest

from devlint.make.syntax import stem_of
from devlint.shell.arithmetic import number

_SUFFIX = re.compile(r"\.[^./]*$")


def patsubst(pattern: str, replacement: str, text: str) -> str:
    def replaced(word: str) -> str:
        stem = stem_of(pattern, word)
        return word if stem is None else replacement.replace("%", stem, "%" in pattern)

    return " ".join(filter(None, map(replaced, text.split())))


def _filtered(patterns: str, text: str, *, is_kept: bool) -> str:
    listed = set(patterns.split())
    wild = [each for each in listed if "%" in each]
    fitting = (
        (word, word in listed or any(stem_of(each, word) is not None for each in wild))
        for word in text.split()
    )
    return " ".join(word for word, fits in fitting if fits == is_kept)


def _words(first: str, last: str, text: str) -> str:
    return " ".join(text.split()[(number(first) or 1) - 1 : number(last) or 0])


def _each(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: " ".join(map(change, text.split()))


ON_TEXT: dict[str, tuple[int, Callable[..., str]]] = {
    "subst": (3, lambda old, new, text: text.replace(old, new) if old else text + new),
    "patsubst": (3, patsubst),
    "findstring": (2, lambda part, text: part * (part in text)),
    "filter": (2, lambda patterns, text: _filtered(patterns, text, is_kept=True)),
    "filter-out": (2, lambda patterns, text: _filtered(patterns, text, is_kept=False)),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "word": (2, lambda at, text: _words(at, at, text)),
    "wordlist": (3, _words),
    "words": (1, lambda text: str(len(text.split()))),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "dir": (1, _each(lambda word: word[: word.rfind("/") + 1] or "./")),
    "notdir": (1, _each(posixpath.basename)),
    "suffix": (1, lambda text: " ".join(each for word in text.split() for each in _SUFFIX.findall(word))),
    "basename": (1, _each(lambda word: _SUFFIX.sub("", word))),
    "addprefix": (2, lambda prefix, text: " ".join(prefix + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix for word in text.split())),
    "join": (
        2,
        lambda one, other: " ".join(map("".join, zip_longest(one.split(), other.split(), fillvalue=""))),
    ),
}
"""For each, its number of arguments too."""
FOR_EACH_WORD = {
    "patsubst",
    "filter",
    "filter-out",
    "sort",
    "dir",
    "notdir",
    "suffix",
    "basename",
    "addprefix",
    "addsuffix",
}
"""An unknown word in their list leaves the others known."""

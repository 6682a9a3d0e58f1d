"""Find, in a file's text, where it makes or uses an object of a training run."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from devlint.model.facts import Library

WRAPS = "wraps a model for training"
SAMPLES = "makes a distributed sampler"
TAKES_OUT = "takes a model out of a wrapper"
RESUMES = "may give an optimizer its state"
SAVES = "may save a state dict"
RESTORES = "loads a state dict"
SETS_EPOCH = "tells a sampler the epoch"
TRAINS = "backpropagates"
FOLLOWED = "followed"
"""No fault starts there, but a call that reaches it is run."""
STARTS = (WRAPS, SAMPLES, TAKES_OUT, RESUMES)
TRANSFERS = (SAVES, RESTORES)

_ONLY_NAMES = re.compile(r"^\s*(?:from|import) |isinstance\(|hasattr\(|#|(?:\w:|->) (?:\w+\[.*|[\w.]*)$")
"""Before a word on its line, this shows that it makes nothing and fails nowhere."""
_TESTS_MODEL = re.compile(r"isinstance\(|hasattr\(|\belse\b|self\.module\b")
_NEAR = 100
_MAY_BE_OPTIMIZER = re.compile(r"(?i)opt(?!ion)|solver|ada(?!pt|ta)|sgd|prop(?![a-z])")


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def word_of(spelling: str) -> str:
    return _last(spelling).rstrip("(")


class TrainingSites:
    def __init__(self, libraries: Iterable[Library]) -> None:
        self._words: dict[str, str] = {"ArgumentParser": FOLLOWED}
        """Each with the kind of its sites. A dot before one, or a bracket after it, must be there too."""
        self._needs: dict[str, tuple[str, ...]] = {}
        """A common word counts only in a file that has one of these too."""
        self.holding: set[str] = set()
        """The attributes in which wrappers have their models."""
        self.hiding: set[str] = set()
        """Those of the wrappers that pass no reads on."""
        self.state_methods: set[str] = set()
        for library in libraries:
            for fact in library.training:
                self.holding.update(filter(None, [fact.holds_in]))
                self.state_methods.update(fact.methods if fact.does == "state dict" else ())
                words = list(map(_last, fact.names))
                if fact.does == "wrap" and fact.forwards:
                    self._words |= dict.fromkeys(fact.names, WRAPS)
                elif fact.does == "wrap":
                    self.hiding.add(fact.holds_in)
                    self._words |= dict.fromkeys(words, WRAPS) | {f".{fact.holds_in}": TAKES_OUT}
                elif fact.does == "prepare":
                    self._words |= {f".{each}(": WRAPS for each in words}
                    self._words |= {_last(each.partition("(")[0]): FOLLOWED for each in fact.names}
                    owners = (library.name, *(each.partition(".")[0] for each in fact.methods))
                    self._needs |= {f".{each}(": owners for each in words}
                elif fact.does == "sampler" or fact.starts_with_state:
                    self._words |= dict.fromkeys(words, SAMPLES if fact.does == "sampler" else RESUMES)
                elif fact.does == "weights":
                    self._words |= {f".{each}(": FOLLOWED for each in fact.methods}
                elif fact.does in ("set epoch", "state dict"):
                    kind = SAVES if fact.does == "state dict" else SETS_EPOCH
                    self._words |= {f".{each}(": kind for each in fact.methods}
            for rank in library.ranks:
                self.state_methods.update(rank.methods if rank.does == "restore" else ())
                if rank.does in ("restore", "backward"):
                    kind = RESTORES if rank.does == "restore" else TRAINS
                    self._words |= {f".{each}(": kind for each in rank.methods}
                elif rank.does in ("save", "load"):
                    self._words |= {
                        f"{name}(": SAVES if rank.does == "save" else FOLLOWED for name in rank.names
                    }

    @cached_property
    def words(self) -> set[str]:
        return set(map(word_of, self._words))

    @cached_property
    def context(self) -> set[str]:
        """The words by which one part of a file can change the sites of another."""
        return {
            *filter(str.isidentifier, self._words),
            *(each for found in self._needs.values() for each in found),
        }

    def spellings(self, code: str, words: str | None = None) -> dict[str, str]:
        """Those that a file holds, each with its kind. The `words` of the code are quicker to search."""
        found: dict[str, str] = {}
        for word, kind in self._words.items():
            is_there = (not words or word_of(word) in words) and word in code
            if is_there and any(each in code for each in self._needs.get(word, ("",))):
                aliases = re.findall(rf"{word} as (\w+)", code) if word.isidentifier() else ()
                found |= dict.fromkeys((word, *aliases), kind)
        return found


def sites(code: str, spellings: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    """The offset and the kind of each."""
    for name, kind in spellings.items():
        for match in re.finditer(re.escape(name) + r"\b" * name[-1].isalpha(), code) if name in code else ():
            at = match.start()
            line = code[code.rfind("\n", 0, at) + 1 : at]
            if kind == TAKES_OUT and _TESTS_MODEL.search(code, max(0, at - _NEAR), at + _NEAR):
                yield at, FOLLOWED
            elif code.startswith("(", match.end()) or not (name.isidentifier() and _ONLY_NAMES.search(line)):
                yield at, kind
            if kind == RESTORES and _MAY_BE_OPTIMIZER.search(line):
                yield at, RESUMES

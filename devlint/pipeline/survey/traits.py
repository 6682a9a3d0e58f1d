"""What a file's text says about the devices of the whole project."""

import re
import sys
from collections.abc import Iterator

from devlint.facts.names import words_of
from devlint.facts.training_sites import STARTS, TRANSFERS, TrainingSites, sites
from devlint.ir.outline import header_start
from devlint.model.facts import Library

MAY_HOLD_TENSORS = "may hold tensors"
MAY_CONVERT = "may convert a tensor"
NAMES_DEVICE = "names a device"
SETS_DEFAULT_DEVICE = "sets the default device"
HAS_DEVICE_BLOCK = "sets it for a block"
HAS_WRAPPER = "wraps a model"
"""It does so on every machine, so its callers may leave it to the wrapper to move the inputs."""
HAS_SUPPLIER = "has a library place its batches"
NEEDS_CUDA = "needs CUDA"
"""More than once, it moves something that exists already to a fixed card."""
ALL = {
    MAY_HOLD_TENSORS,
    MAY_CONVERT,
    NAMES_DEVICE,
    SETS_DEFAULT_DEVICE,
    HAS_DEVICE_BLOCK,
    HAS_WRAPPER,
    HAS_SUPPLIER,
    NEEDS_CUDA,
    *STARTS,
    *TRANSFERS,
}

_MOVES_TO_CUDA = re.compile(r"\.cuda\((?<=[\w\]]\.cuda\()")
_TEST = re.compile(r"\b(?:el)?if ([^:]*)")
_DEVICE_BLOCK = re.compile(r"""with (?!tf\.)(?:\w+\.)?device(?:\((?!["'](?:cpu|meta))|:)""")
_MOVES = (".cuda(", ".to(", ".numpy(", "wait_for_everyone", "barrier(", ".backward(")


class Traits:
    def __init__(self, libraries: tuple[Library, ...]) -> None:
        self._training = TrainingSites(libraries)
        namings = (fact for library in libraries for fact in library.namings)
        self._about_cards = {name for fact in namings if fact.role == "about_cards" for name in fact.names}
        operations = [fact for library in libraries for fact in library.operations]
        placing = (fact for fact in operations if fact.does not in ("convert", "harmless", "follow"))
        self._libraries = sorted(
            {name.partition(".")[0] for fact in placing for name in fact.names} - sys.stdlib_module_names
        )
        supplying = (name for fact in operations if fact.does in ("drive", "place") for name in fact.names)
        self._suppliers = sorted({name.partition(".")[0] for name in supplying})
        whole = "|".join(["devices?", "cuda", *self._suppliers])
        self._names_device = re.compile(rf"(?<![a-z])(?:use)?(?:{whole})(?![a-z])")
        wrapping = (
            fact
            for fact in operations
            if fact.does == "hook" or (fact.does == "wrap" and (fact.to or fact.device))
        )
        self._wrappers = sorted(
            {"DDP", *(name.rpartition(".")[2] for fact in wrapping for name in fact.names)}
        )
        self._wrapper = re.compile(rf"(?:{'|'.join(self._wrappers)})\(")
        classes = {
            name.partition("(")[0].rpartition(".")[2]
            for fact in operations
            if fact.does in ("drive", "place")
            for name in fact.names
        }
        self._supplier = re.compile(
            "|".join(
                rf"{each}\((?<![a-z]{each}\()" if each.islower() else rf"{each}\(" for each in sorted(classes)
            )
        )
        converting = (name for fact in operations if fact.does == "convert" for name in fact.names)
        self._readers = sorted({name.partition(".")[0] for name in converting})
        setters = [name for fact in operations if fact.does == "set default" for name in fact.names]
        blocks = {each.removesuffix("()").rpartition(".")[2] for each in setters if each.endswith(")")}
        self._blocks = {name: re.compile(rf"{name}\((?<!\w{name}\()") for name in blocks - {"device"}}
        self._setters = {
            name: re.compile(rf"""{name}\((?!\s*(?:None|["']cpu["']|["']?torch\.\w+Tensor["']?)\s*\))""")
            for name in (each.rpartition(".")[2] for each in setters if not each.endswith(")"))
        }
        self._variables = {name for fact in operations for name in fact.unless_set}
        milestones = {fact.unless_reached for fact in operations}
        self._milestones = [
            (milestone, name.partition(".")[0], name.rpartition(".")[2])
            for library in libraries
            for fact in library.calls
            for milestone in milestones.intersection(fact.reaches)
            for name in fact.names
        ]

    def of(self, code: str, words: str) -> Iterator[str]:
        """The constants above, and the milestones and variables that turn an operation off.

        `words` are those of `code`.
        """
        if any(each in words for each in self._libraries) or any(each in code for each in _MOVES):
            yield MAY_HOLD_TENSORS
            if self._names_device.search(words):
                yield NAMES_DEVICE
            wrappers = self._wrapper.finditer(code) if any(each in words for each in self._wrappers) else ()
            if any(not _is_conditional(code, found.start()) for found in wrappers):
                yield HAS_WRAPPER
            if any(_has(words, each) for each in self._suppliers) and self._supplier.search(code):
                yield HAS_SUPPLIER
            blocks = {"device": _DEVICE_BLOCK, **self._blocks}.items()
            if any(name in words and pattern.search(code) for name, pattern in blocks):
                yield HAS_DEVICE_BLOCK
            moves = _MOVES_TO_CUDA.finditer(code) if "cuda" in words else ()
            if sum(not self._is_optional(code, found.start()) for found in moves) > 1:
                yield NEEDS_CUDA
            setters = (pattern for name, pattern in self._setters.items() if name in words)
            if any(_is_code(code, found.start()) for each in setters for found in each.finditer(code)):
                yield SETS_DEFAULT_DEVICE
        elif any(each in words for each in self._readers):
            yield MAY_CONVERT
        yield from ALL.intersection(kind for _, kind in sites(code, self._training.spellings(code, words)))
        yield from (name for name in self._variables if _has(words, name))
        yield from {
            each
            for each, library, call in self._milestones
            if each and _has(words, call) and _has(words, library)
        }

    def _is_optional(self, code: str, offset: int) -> bool:
        """Whether a line tests for a card, stands directly under such a test, or is no code at all."""
        if code.startswith("def cuda(", header_start(code, offset)):  # Only a caller that wants CUDA runs it.
            return True
        line = code[code.rfind("\n", 0, offset) + 1 : code.find("\n", offset)]
        tests = " ".join(_TEST.findall(line) + _TEST.findall(_header_of(code, offset)))
        return not _is_code(code, offset) or not self._about_cards.isdisjoint(words_of(tests))


def _has(words: str, word: str) -> bool:
    """As `ray` is in `ray` and `use_ray`, but not in `array`."""
    return word in words and re.search(rf"(?<![a-z]){word}(?![a-z])", words) is not None


def _is_code(code: str, offset: int) -> bool:
    return not any(mark in code[code.rfind("\n", 0, offset) + 1 : offset] for mark in ("#", "`", '"', ">>>"))


def _header_of(code: str, offset: int) -> str:
    """The line that opens the block around an offset."""
    *above, line = code[max(0, offset - 2000) : offset].split("\n")
    depth = len(line) - len(line.lstrip())
    return next(
        (each for each in reversed(above) if each.strip() and len(each) - len(each.lstrip()) < depth), ""
    )


def _is_conditional(code: str, offset: int) -> bool:
    """Whether a line stands directly under an `if`, or is no code at all."""
    header = _header_of(code, offset)
    return not _is_code(code, offset) or (
        header.lstrip().startswith(("if ", "elif ")) and "__name__" not in header
    )

"""Find, in a file's text, the functions that may fail on a machine without CUDA, or misread a device."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from devlint.facts.names import words_of
from devlint.ir.module import ModuleSummary
from devlint.ir.outline import header_start
from devlint.model.entries import QualifiedName
from devlint.model.facts import Library, NamingRole
from devlint.pipeline.records import MachineSigns

_FALLBACKS = (
    ("is_available", re.compile(r"is_available\(")),
    ("cpu", re.compile(r"""cpu["'](?<=["']cpu.)(?<!map_location=.cpu.)(?<!location=torch\.device\(.cpu.)""")),
    ("cuda", re.compile(r"if (?:not )?[\w.]*(?<![a-z])(?:use)?cuda\b")),
    ("use_gpu", re.compile(r"if (?:not )?[\w.]*use_gpu\b")),
)
"""Each with a word that it needs, which is far quicker to look for."""
_CHOICE = re.compile(r"""["']cuda.*is_available\(|is_available\(.*\n?.*["']cuda""")
_MACHINE_WORDS = {
    "cuda", "device", "devices", "distributed", "gpu", "gpus", "hpu", "mlu", "musa", "ngpu", "npu", "xpu",
}  # fmt: skip
_IS_TESTED = re.compile(
    r"is_available|add_argument|default=|choices=|autocast|startswith|\.type\b[^(]|[!=]= | else "
)
_QUOTED_DEVICES = {each: re.compile(rf"""{each}["':](?<=["']{each}.)""") for each in ("cpu", "cuda", "mps")}
_COMPARISON = re.compile(
    r"""(?ix) (\.?) \b (?:\w+_)? dev(?:ice)? (?:\([^()]*)? \)? \s?
    (?: [!=]= | (?:not\s)? in\s | is\s (?:not\s)? )
    \s? [\[({]? (?:torch\.device\()? ["'] | ["'] \s [!=]= \s [\w.]* dev(?:ice)? \b (?!\.)"""
)
_CHOOSES_MPS = re.compile(
    r"""(?:[^=!]=|return|else|device\(|\.to\(|choices=.*) ?["']mps["':]|["']mps["'] if |help=.*\bmps\b"""
)
_MAKES = re.compile(r"torch\.[a-z_]+\(")
_DEVICE = re.compile("device|DEVICE|mps")
_NUMBERED = re.compile(r"""--device["'].*default=["']\d""")
_NEAR = 1_500
"""In characters: how far back the tests around a line are looked for."""


class MachineSites:
    def __init__(self, libraries: tuple[Library, ...]) -> None:
        def listed(role: NamingRole) -> list[str]:
            facts = (fact for each in libraries for fact in each.namings if fact.role == role)
            return [name for fact in facts for name in fact.names]

        def last_parts(role: NamingRole) -> str:
            return "|".join(each.rpartition(".")[2] for each in listed(role))

        self._texts = [".pin_memory(", ".data_parallel("]
        self._texts += [each.partition(":")[0] + ".is_available" for each in listed("added_by_package")]
        self._texts += [quote + each + quote for each in listed("cuda_backend") for quote in "\"'"]
        self._on_cuda = re.compile(
            rf"""cuda(?:(?<=\.cuda)\(|\.(?:{last_parts("needs_cuda")})\b|(?<=["']cuda)["':](?! in ))"""
        )
        self._float64 = re.compile(
            rf"\.(?:(?<!torch\.)(?:{last_parts('gives_float64')})\((?!\)|.*32)|double\b)"
        )

    def signs(self, file: ModuleSummary, words: str) -> MachineSigns:
        code = file.source.code
        if "torch" not in words and "cuda" not in words:
            return MachineSigns()
        failing = [each.start() for each in self._on_cuda.finditer(code)] if "cuda" in words else []
        failing += (at for text in self._texts for at in _offsets(code, words, text))
        failing += (at for at in _offsets(code, words, "pin_memory=True") if _MAKES.search(_line(code, at)))
        loading = list(_offsets(code, words, "torch.load("))
        choosing = (*failing, *loading, *_offsets(code, words, "self.device = "))
        compared = list(_comparisons(code, words))
        return MachineSigns(
            _functions(file, (at for at in failing if _may_fail(code, at))),
            _functions(file, (at for at in loading if _may_fail(code, at))),
            _functions(file, (each.start() for each in compared if not each[1])),
            _functions(file, (*(each.start() for each in compared), *_ignoring(code, choosing))),
            _functions(file, self._wide(code, words)),
            _functions(
                file, (at for at in _offsets(code, words, "is_available(") if _CHOICE.search(_line(code, at)))
            ),
            any(word in words and pattern.search(code) for word, pattern in _FALLBACKS),
            any(_CHOOSES_MPS.search(_line(code, at)) for at in _offsets(code, words, "mps")),
            "add_argument" in words and bool(_NUMBERED.search(code)),
            "save" in words and ("state_dict" in words or "torch.save" in code),
        )

    def _wide(self, code: str, words: str) -> Iterator[int]:
        """Where float64 may be made, shortly before a device is named."""
        found = [each.start() for each in self._float64.finditer(code)]
        found += _offsets(code, words, "float64")
        return (at for at in found if _DEVICE.search(code, code.rfind("\n", 0, at) + 1, at + _NEAR))


def _offsets(code: str, words: str, text: str) -> Iterator[int]:
    at = -1
    while _last_word(text) in words and (at := code.find(text, at + 1)) >= 0:
        yield at


@cache
def _last_word(text: str) -> str:
    return str(re.findall(r"\w+", text)[-1])


def _comparisons(code: str, words: str) -> Iterator[re.Match[str]]:
    quoted = (pattern.finditer(code) for word, pattern in _QUOTED_DEVICES.items() if word in words)
    for each in chain.from_iterable(quoted):
        start = code.rfind("\n", 0, each.start()) + 1
        yield from _COMPARISON.finditer(code, start, start + len(_line(code, start)))


def _ignoring(code: str, offsets: Iterable[int]) -> Iterator[int]:
    """Those in a function that has a parameter for a device, and has not read it so far."""
    for at in offsets:
        start = header_start(code, at)
        header = code[start : code.find(":\n", start) + 1] if code.startswith("def ", start) else ""
        if found := re.search(r"[(,]\s*(device|map_location)\s*[,:=)]", header):
            read = re.compile(rf"(?<![\w.])(?<!param ){found[1]}\b(?! ?=[^=]|[:(]| \(|[^\n]*\.\n)")
            yield from (
                () if read.search(code, start + len(header), code.find("\n", at) % (len(code) + 1)) else (at,)
            )


def _functions(file: ModuleSummary, offsets: Iterable[int]) -> tuple[QualifiedName, ...]:
    found = {file.outline.function_at(at)[:2] for at in offsets if not file.outline.is_prose(at)}
    return tuple(sorted(found))


def _line(code: str, offset: int) -> str:
    end = code.find("\n", offset)
    return code[code.rfind("\n", 0, offset) + 1 : end if end >= 0 else None]


def _may_fail(code: str, offset: int) -> bool:
    """Not if its line is a test itself, or stands under a `try` or a test that names the machine."""
    line = _line(code, offset)
    if code.startswith("torch.load(", offset):
        if "map_location" in code[offset : offset + len(line) * 3].partition(")\n")[0]:
            return False
    elif code.startswith(("'", '"'), offset - 1) and _IS_TESTED.search(line):
        return False
    depth = len(line) - len(line.lstrip())
    for each in reversed(code[max(0, offset - _NEAR) : offset].split("\n")[:-1]):
        if (text := each.lstrip()) and len(each) - len(text) < depth and not text.startswith(("#", ")")):
            is_tested = text.startswith(("if", "elif")) and not _MACHINE_WORDS.isdisjoint(words_of(text))
            if is_tested or text.startswith(("def ", "try:")):
                return text.startswith("def ")
            depth = len(each) - len(text)
    return True

"""Find, in a file's text, the places from which a fault about a tensor or a collective can start."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from devlint.facts.catalog import Catalog
from devlint.facts.names import top_level
from devlint.ir.outline import Outline, header_start
from devlint.ir.outline_imports import scan_imports
from devlint.model.facts import NamingRole, OperationFact

_BRACKET = re.compile(r"[()]")
_METHOD_CALL = re.compile(r"\.(\w+)\(")
_CHAIN = re.compile(r"(\w+)\.[\w.]*$")
_SCREENED = ("factory", "move", "conversion")
_NAMES_CARD = (
    re.compile(r"""cuda(?<=["']cuda)(?<![=!]= .cuda)(?!["'] (?:not )?in )"""),
    re.compile(r"""device_map(?:=(?!None|device_map)|["']\s*(?::|\]\s*=[^=]))"""),
    re.compile(r"pin_memory"),
)
_LISTED = re.compile(r"(self\.\w+)\s*(?::[^=\n]+)?=\s*(?:[\[{]|list\(|dict\(|OrderedDict\()")
"""A plain list or dict, in which layers would not move with their module."""
_RUN = re.compile(r"def forward\((?:.*\n(?![ \t]*(?:def|class) |\w))*.*")
_LAYER = re.compile(r"(nn\.[A-Z]\w*)\(")
_PICKED = re.compile(r"getattr\((\w+), *\w+\)\(")
"""A call of a library's function that is chosen by name."""
_REGISTERS = re.compile(r"(?:Parameter|Buffer|register_buffer)\([^()]*(?:\w+\.)?$")
_FOLLOWS_A_TENSOR = re.compile(
    r"\s*(?:device\s*=\s*)?(?:\w+\s*=|torch\.(?!dev|[A-Z]\w+Tensor)|[\w.\[\]]*dtype|\w+\.(?:\w+\.)+device)"
)
_DEVICE_OF = re.compile(r"\s*(?:device\s*=\s*)?(\w+)\.device\b")
_ON_HOST_ALREADY = re.compile(r"""(?:cpu\(\)|["']cpu["']\))(?:\s*\.\w+\(\))*\s*$""")
_READ_AT_ONCE = re.compile(r"\)(?:\s*\.\w+\(\))*?\s*\.(?:numpy|tolist|item)\(")
_SHOWS_TENSOR = re.compile(r"torch\.|\.detach\(|\.backward\(|self\(|(?:forward|_step)\(self|\.to\(|\.cuda\(")
_NEAR = 80


def _last_parts(names: Iterable[str]) -> str:
    parts = {name.removesuffix("()").rpartition(".")[2].replace("*", r"\w*") for name in names}
    return "|".join(sorted(part for part in parts if part.strip(r"\w*")))


class _Imports(NamedTuple):
    names: dict[str, str]
    """For each name that a file's imports bind, what it is called where it comes from."""
    libraries: dict[str, str]
    """And the top-level package that it comes from."""

    @classmethod
    def of(cls, masked: str) -> "_Imports":
        found = [(alias or name, name, line) for line in scan_imports(masked) for name, alias in line.names]
        return cls(
            {bound: name for bound, name, _ in found},
            {
                top_level(bound): top_level(line.module or name)
                for bound, name, line in found
                if not line.level
            },
        )


class SiteSearch:
    def __init__(self, catalog: Catalog) -> None:
        facts = [fact for library in catalog.libraries for fact in library.operations]
        ranks = [fact for library in catalog.libraries for fact in library.ranks if fact.kind or fact.tensor]

        def named(*does: str) -> list[OperationFact]:
            return [fact for fact in facts if fact.does in does]

        collectives = [
            name for fact in ranks if "collective" in fact.does for name in (*fact.names, *fact.methods)
        ]
        self._catalog = catalog
        self._owners = {name.split(".")[-2][:4].lower() for name in collectives if "." in name}
        """How the name of a collective's module or object begins."""
        movers = (fact for fact in named("wrap") if fact.to or fact.device)
        others = [name for fact in (*named("place", "drive"), *movers) for name in fact.names]
        self._suppliers = {(top_level(name), _last_parts([name])) for name in others}
        aliases = (
            pair for library in catalog.libraries for fact in library.aliases for pair in fact.names.items()
        )
        other_names = {(top_level(alias), top_level(name)) for alias, name in aliases}
        self._suppliers |= {
            (alias, last) for alias, own in other_names for top, last in self._suppliers if top == own
        }
        self._readers = {top_level(name) for fact in named("convert") for name in fact.names} - {
            "math",
            "torch",
        }
        self._tests = {
            "factory": _last_parts(name for fact in named("make") for name in fact.names),
            "move": _last_parts(name for fact in named("move") for name in fact.methods if name != "type_as"),
            "conversion": _last_parts(
                name for fact in named("convert") for name in (*fact.names, *fact.methods)
            ),
            "collective": _last_parts(collectives),
            "supplier": _last_parts(others),
        }
        self._makers = {name.partition(".")[0] for fact in named("make") for name in fact.names}
        self._kinds: dict[str, list[str]] = {}

    def sites(self, outline: Outline) -> Iterator[tuple[int, bool]]:
        """The offset of each site, and whether it is of a kind that seldom leads to a fault."""
        code, masked = outline.code, outline.masked
        ruled_out = "" if any(each in masked for each in (*self._makers, "import *")) else "factory"
        imports = _Imports.of(masked)
        for name, found in self._calls(masked, imports):
            for kind in self._kinds_of(name):
                is_foreign = kind == "supplier" and not self._may_supply(name, imports)
                if kind != ruled_out and not is_foreign and self._is_site(kind, masked, found, imports):
                    yield found.start(1), kind in _SCREENED
        for found in (each for pattern in _NAMES_CARD for each in pattern.finditer(code)):
            yield from () if outline.is_prose(found.start()) else ((found.start(), False),)
        for found in _PICKED.finditer(masked):
            yield from [(found.start(), True)] * (found[1] in self._makers)
        if "nn" in masked:
            for found in _LISTED.finditer(code):
                if not outline.is_prose(found.start()) and not _is_only_data(outline, found):
                    yield found.start(), True
            yield from ((offset, False) for offset in self._layers_built_late(masked))

    def _layers_built_late(self, masked: str) -> Iterator[int]:
        """A layer that is built while its module runs has missed the module's move."""
        for run in _RUN.finditer(masked):
            for found in _LAYER.finditer(masked, *run.span()):
                fact = self._catalog.operation(f"torch.{found[1]}")
                yield from [found.start()] if fact and fact.does == "layer" and fact.has_weights else []

    def _calls(self, masked: str, imports: _Imports) -> Iterator[tuple[str, re.Match[str]]]:
        """Those that may be a site. A pattern that starts with plain text is many times quicker."""
        for name in set(_METHOD_CALL.findall(masked)):
            for found in re.finditer(rf"({name})\((?<=\.{name}\()", masked) if self._kinds_of(name) else ():
                yield name, found
        imported = imports.names
        if "*" in imported:
            imported = {name: name for name in re.findall(r"\b(\w+)\(", masked)} | imported
        for alias, name in imported.items():
            if alias != "*" and self._kinds_of(name):
                yield from ((name, each) for each in re.finditer(rf"({alias})\((?<![\w.]{alias}\()", masked))

    def _may_supply(self, name: str, imports: _Imports) -> bool:
        """Many things have a `fit` or a `from_pretrained`, so the file must import such a library."""
        libraries = set(imports.libraries.values())
        return "*" in imports.names or any(
            library in libraries and re.fullmatch(last, name) for library, last in self._suppliers
        )

    def _is_near_tensors(self, masked: str, offset: int) -> bool:
        """NumPy is called everywhere, so a call counts only in a function that shows a tensor."""
        return _SHOWS_TENSOR.search(masked, header_start(masked, offset), offset + _NEAR) is not None

    def _kinds_of(self, name: str) -> list[str]:
        if name not in self._kinds:
            self._kinds[name] = [kind for kind, names in self._tests.items() if re.fullmatch(names, name)]
        return self._kinds[name]

    def _is_site(self, kind: str, masked: str, call: re.Match[str], imports: _Imports) -> bool:
        before = masked[max(0, call.start() - _NEAR) : call.start()]
        owner = re.search(r"(\w*)\.$", before[-24:])
        if before.endswith("def "):
            return False
        head = "".join(_CHAIN.findall(before[-40:])[-1:]) or call[1]
        library = imports.libraries.get(head)
        if kind == "factory":
            is_other = library is not None and library not in self._makers and head not in self._makers
            is_foreign = is_other or head in ("np", "range")
            is_placed = _is_placed(masked, call)
            return not (is_foreign or is_placed or _REGISTERS.search(before))
        if kind == "move":
            is_statement = masked[call.end() + len(_arguments(masked, call.end())) + 1 :][:1] == "\n"
            if is_statement and re.search(r"\n\s*[\w.]+$", before):
                return True
            is_passed = _READ_AT_ONCE.match(masked, call.end()) or _FOLLOWS_A_TENSOR.match(masked, call.end())
            return owner is not None and not is_passed and not self._follows_tensor(masked, call, before)
        if kind == "conversion":
            is_plot = "matplotlib" in masked and self._catalog.operation(f"matplotlib.pyplot.{call[1]}")
            is_usual = owner is not None and owner[1] in ("np", "plt", "ax", "axes")
            if owner and owner[1] in ("np", "numpy") and not self._is_near_tensors(masked, call.start()):
                return False
            is_read = (
                call[1] == "numpy"
                or is_plot
                or is_usual
                or (library or imports.libraries.get("*")) in self._readers
            )
            return bool(is_read) and not _ON_HOST_ALREADY.search(before[:-1])
        is_common = self._catalog.operation_method(call[1]) or len(self._kinds_of(call[1])) > 1
        if kind == "collective" and owner and is_common:  # Such as `gather` and `save`.
            return any(each in owner[1].lower() for each in self._owners)
        return owner is None or owner[1] not in ("torch", "re", "functools", "operator")

    def _follows_tensor(self, masked: str, call: re.Match[str], before: str) -> bool:
        """Whether a move takes its device from another tensor, as in `labels.to(logits.device)`.

        A fault then needs another site, unless what is moved is a batch's member.
        """
        found = _DEVICE_OF.match(masked, call.end())
        words = found[1].lower().split("_") if found and not before.endswith("].") else ["self"]
        roles: tuple[NamingRole, ...] = ("settings", "model")
        return not any(
            word == "self" or self._catalog.looks_like(role, word) for word in words for role in roles
        )


def _is_only_data(outline: Outline, listed: re.Match[str]) -> bool:
    """Whether a list or dict holds only literals, and nothing is added to it."""
    items = _arguments(outline.masked, listed.end())
    is_filled = any(listed[1] + way in outline.code for way in ("[", ".append", ".extend", ".update", " +="))
    return not is_filled and not re.search(r"[A-Za-z_]", re.sub(r"None|True|False", "", items))


def _is_placed(masked: str, call: re.Match[str]) -> bool:
    """Whether the call is given a `device=`, and not one that may still be the host or may be left out."""
    given = re.search(r"device\s*=\s*([\w.]*)", _arguments(masked, call.end()))
    if given is None or given[1] == "self.device":
        return False
    start = header_start(masked, call.start())
    may_be_parameter = masked.startswith("def ", start) and given[1].isidentifier()
    header = _arguments(masked, masked.find("(", start) + 1) if may_be_parameter else ""
    return not re.search(rf"\b{given[1]}\s*(?::[^=]{{1,60}})?=\s*None", header)


def _arguments(masked: str, start: int) -> str:
    depth = 1
    for bracket in _BRACKET.finditer(masked, start):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return masked[start : bracket.start()]
    return ""

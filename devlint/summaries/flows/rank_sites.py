"""Choose, from text, the functions in which the ranks may part. Each test admits more than can be a fault."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from devlint.model.entries import QualifiedName
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Function
from devlint.summaries.flows.texts import NESTED, Texts, is_short

_OF_A_JOB = (
    "distributed",
    "_rank",
    "_RANK",
    "world_size",
    "main_process",
    "wait_for_everyone",
    "is_master",
    "s_zero",
    "l_zero",
)
_JOINS = (
    "DistributedDataParallel(",
    "DDP(",
    "init_process_group(",
    "barrier(",
    "wait_for_everyone(",
    "all_reduce(",
)
_WRITES = (
    "torch.save(",
    "np.save",
    "numpy.save",
    "os.remove(",
    "os.rename(",
    "os.replace(",
    "shutil.move(",
    "unlink(",
    "rmtree(",
    ".write_text(",
    ".write_bytes(",
)
# These are compiled when they are first needed, which in most runs is never.
_RANK = (
    r"(?:(?:rank(?<![a-z]rank)s?|RANK|main(?<![a-z]main)(?!__)|master|primary|chief)(?![a-z])"
    r"|zero\b(?<![a-z]zero)|process_index)"
)
"""Whole words: a test of `remaining` or `domain` is none of the rank."""
_TELLS_RANK = rf"{_RANK}|environ|getenv|is_initialized"
_FLAG = rf"(\w+) = [^\n(]*(?:{_RANK}\w*(?:\(\))? (?:==|in|<=?) )|(?<=\brank=)(\w+)\b(?=[,)])"
_BLOCK = r"\n([ \t]*)(?:el)?if [^\n]*{}.*(?:\n(?:\1[ \t)].*|\1el(?:se:|if ).*|[ \t]*(?=\n)))*"
_CHOICE = r"\sif .*{0}.*\s+else None|None if .*{0}"
_TARGETS = r"\n[ \t]*([\w.]+(?:, [\w.]+)*)(?:: [^=\n]+)? = "
_SETS_BY_RANK = rf"(?<!self)\.(\w+) \+?= .*{_RANK}"
_ONLY_NAMED = r"\w| = | is |=|:(?!\s*\n)"
_OPENS_TO_WRITE = re.compile(r"""["']w[bt+]?["']""")
_DEEPEST_WRITE = 3
"""In calls, from code that every rank is seen to run."""


def may_tell_rank(text: str) -> bool:
    return is_short(text) and re.search(_TELLS_RANK, text) is not None


def may_join(text: str) -> bool:
    return any(each in text for each in _JOINS)


def matters(program: Program, function: Function) -> bool:
    """It may write a file on every rank, return None on some, or give each an option of its own."""
    sites = _around(program, function)
    if function.name in sites.returning_on_some or sites.may_write(function.qualified_name, _DEEPEST_WRITE):
        return True
    options = re.findall(_SETS_BY_RANK, function.code) if "rank" in function.code else ()
    return not all(program.catalog.has_word("per_rank_option", each) for each in options)


def result_may_differ(program: Program, function: Function) -> bool:
    return _around(program, function).returns_partial(function.qualified_name)


def _around(program: Program, function: Function) -> "RankSites":
    module = function.outer.module
    return program.memo(("rank sites", module), lambda: RankSites(program, module))


def _listed(targets: Iterable[str]) -> set[str]:
    return {each for listed in targets for each in listed.split(", ")}


class RankSites(Texts):
    @cached_property
    def _test(self) -> str:
        """A word of the rank, or a flag that the file makes of it."""
        lines = (each for each in self.outline.masked.split("\n") if "rank" in each or "RANK" in each)
        flags = {"".join(found) for each in lines for found in re.findall(_FLAG, each)}
        flags = {each for each in flags if each.isidentifier() and not re.search(_RANK, each)}
        return f"(?:{'|'.join([_RANK, *sorted(flags)])})"

    def _unguarded(self, name: QualifiedName) -> str:
        """Without the blocks under a test of the rank, and the nested functions that only those call."""

        def find() -> str:
            text = re.sub(_BLOCK.format(self._test), "", self.texts.get(name, ""))
            is_nested = name and "def " in text
            return (
                re.sub(NESTED, lambda each: each[0] * (text.count(each[2]) > 1), text) if is_nested else text
            )

        return self.program.memo(("unguarded", self.module, name), find)

    @cached_property
    def _guarded(self) -> dict[QualifiedName, str]:
        """The blocks that are under a test of the rank."""
        block = re.compile(_BLOCK.format(self._test))
        return {name: "".join(each[0] for each in block.finditer(text)) for name, text in self.texts.items()}

    @cached_property
    def returning_on_some(self) -> set[str]:
        return {name[-1] for name, text in self._guarded.items() if name and "return" in text}

    def returns_partial(self, name: QualifiedName) -> bool:
        """Whether it returns a variable that it assigns under a test of the rank."""
        returned = "".join(re.findall(r"\breturn\b(.*\n?)", self.texts.get(name, "")))
        assigned = _listed(re.findall(_TARGETS, self._guarded.get(name, "")))
        return not assigned.isdisjoint(re.findall(r"[\w.]+", returned))

    def of_parting(self) -> Iterator[QualifiedName]:
        if not any(each in self.outline.masked for each in _OF_A_JOB):
            return
        for name, text in self.texts.items():
            joining = text + (self.constructor_of(name) if "for " in text or "while " in text else "")
            is_on_all = self._guarded[name] or may_join(joining)
            if "break" in self._guarded[name] or (is_on_all and self.may_write(name, _DEEPEST_WRITE)):
                yield name
            for partial in self._partial(name, text):
                users = [each for each in self.texts if each[:1] == name[:1]] if "." in partial else [name]
                yield from (
                    each for each in users if partial in self.texts[each] and self._may_use(each, partial)
                )

    def _partial(self, name: QualifiedName, text: str) -> set[str]:
        """The variables and attributes that may have a value on some ranks only."""
        assigned = rf"{_TARGETS}(?!None)"
        if found := _listed(re.findall(assigned, self._guarded[name])):
            found -= _listed(re.findall(assigned, self._unguarded(name)))
        for choice in re.finditer(_CHOICE.format(self._test), text) if "None" in text else ():
            found |= _listed(re.findall(_TARGETS, text[: choice.end()])[-1:])
        may_call = "rank" in text or any(each in text for each in self.returning_on_some)
        for targets, call, called, rest in (
            re.findall(rf"{_TARGETS}((?:self\.)?(\w+)\()(.*)", text) if may_call else ()
        ):
            callees = self.callees(name, call) if "rank" in rest or called in self.returning_on_some else ()
            if any(each.name in _around(self.program, each).returning_on_some for each in callees):
                found |= _listed([targets])
        return {each for each in found if "." not in each or each.startswith("self.")}

    def _may_use(self, user: QualifiedName, partial: str) -> bool:
        parts = self._unguarded(user).split(partial)
        return any(
            not (re.match(r"[\w.]", left[-1:]) or left.endswith("if ") or re.match(_ONLY_NAMED, right))
            for left, right in pairwise(parts)
        )

    def may_write(self, name: QualifiedName, depth: int) -> bool:
        """Outside any test of the rank, by itself or in a callee."""

        def find() -> bool:
            text, code = self._unguarded(name), self.outline.code
            spans = self.outline.bodies.get(name, [(0, len(code))]) if "open(" in text else ()
            if any(each in text for each in _WRITES) or any(
                _OPENS_TO_WRITE.search(code, *each) for each in spans
            ):
                return True
            callees = self.callees(name, text) if depth else ()
            return any(
                _around(self.program, each).may_write(each.qualified_name, depth - 1) for each in callees
            )

        return bool(self.program.once(("may write", self.module, name, depth), find))

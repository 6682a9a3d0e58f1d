"""Choose, from text, the functions that may keep a graph. Each test admits more than can be a fault."""

import re
from collections.abc import Iterator
from functools import cached_property

from devlint.model.entries import QualifiedName
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Function
from devlint.summaries.flows.texts import NESTED, REST_OF_BLOCK, Texts, is_short
from devlint.summaries.python import classes

BUFFER = re.compile(r"""register_buffer\(\s*(?:["'](\w+)|\w)""")
# These are compiled when they are first needed, which in most runs is never.
_ADDS = (
    r"(?m)^[ \t]*(?:([\w.]+)(?:\(.*?\))? ?\+=|([\w.]+)(?:\([^()]*\))? = (?=.*\b\2\b)(?=.*(?:\+|cat\())"
    r"|(\w+)\(\w+\) = |([\w.]+)(?:\(.*?\))?\.(?:append|extend|update\w*|add_?|put|record)\()(.*)"
)
_AVERAGES = r"self\.(\w+) = (?=.*\*.*\+.*\*).*self\.\1\b"
_DROPS_GRAPH = (
    r"(?<![\w.])(?:[\w.]|\([^()]*\))+\.(?:(?:item|detach|numpy|tolist|size)\(|data\b|shape)"
    r"|\b(?:float|int|len)\([^()]+\)"
)
_MAY_DROP = r"item\(|detach|numpy|tolist|size\(|\.data|shape|float\(|int\(|len\("
_LOOP = rf"\n([ \t]*)(?:async for|for|while) {REST_OF_BLOCK}"
_LISTED = r"(?m)^(?=.* for .* in )(.*)"
_ALIAS = r"(\w+) = self\.[\w.]+(?:\([^()\n]*\))?\n"
_MODULE = r"\b(\w+)\.(?:eval|train|parameters|load_state_dict|state_dict)\("
_NAME = r"\b[A-Za-z_]\w*\b(?!=)"
_CALLEE = r"\b(\w+)(?:\.forward|\.module)?\("
_EVALUATED = r"\b(\w+)(?:\([^()]*\))?(?:\.eval\(\)| = .*\.eval\(\))"
_ASSIGNMENT = r"(?m)^[ \t]*([\w(][\w., ()]*?) ?\+?= ?(.*)"
_ADDS_LOSS = r"(?:\+= |(?:append|update)\()(\w*loss)[\n,)]"
_UPDATES_ITSELF = r"self\.(\w+)(?: [-+]= | = .*self\.\1\b|\.(?:add|lerp|mul|copy)_\()"
_KEEPS_OR_FREEZES = r"\+=|append\(|self\.\w+ =|clear\(|requires_grad|eval\(|_\("
_TRAINS = ("backward(", "autograd.grad(")
_TURNED_OFF = rf"\n([ \t]*)with [^\n]*(?:no_grad|inference_mode){REST_OF_BLOCK}"
_LONGEST_LINE = 240
"""The rest of a longer one is data."""


def may_keep_or_freeze(text: str) -> bool:
    return is_short(text) and re.search(_KEEPS_OR_FREEZES, text) is not None


def trains(program: Program, function: Function) -> bool:
    def find() -> set[QualifiedName]:
        may_train = any(module.has_match(word, rf"{word}\(") for word in ("backward", "grad"))
        return GraphSites(program, module).training if may_train else set()

    module = function.outer.module
    return function.qualified_name in program.memo(("training", module), find)


def _adds_loss(text: str) -> bool:
    lines = (
        text[text.rfind("\n", 0, each.start()) : each.end()] for each in re.finditer(r"loss[\n,)]", text)
    )
    return any(re.search(_ADDS_LOSS, each) for each in lines)


def _statements(text: str) -> list[str]:
    return text.replace(";", "\n").split("\n")


def _has(text: str, words: tuple[str, ...] | list[str]) -> bool:
    return any(each in text for each in words)


class GraphSites(Texts):
    @cached_property
    def training(self) -> set[QualifiedName]:
        if not _has(self.outline.masked, _TRAINS):
            return set()
        return self.with_callers({name for name, text in self.texts.items() if _has(text, _TRAINS)})

    @cached_property
    def _evaluating(self) -> set[QualifiedName]:
        if ".eval()" not in self.outline.masked:
            return set()
        return {
            name
            for name, text in self.texts.items()
            if ".eval()" in text or ".eval()" in self.constructor_of(name)
        }

    def of_inference(self) -> set[QualifiedName]:
        return self.with_callers(self._evaluating)

    def of_keeping(self) -> Iterator[QualifiedName]:
        masked, steps = self.outline.masked, self.program.catalog.names("gives_loss")
        yield from self._of_statistics()
        adds_loss = _adds_loss(masked)
        if not (self.training or self._evaluating or adds_loss or _has(masked, steps)):
            return
        for name, text in self.texts.items():
            is_step = name in self.training or (name[1:] and name[-1] in steps)
            if is_step or (name in self._evaluating and "for " in text):
                yield from [name] if self._may_keep(name, re.sub(_TURNED_OFF, "", text)) else []
            elif adds_loss and "for " in text and self._adds_loss_of_step(name, text):
                yield name

    def _adds_loss_of_step(self, name: QualifiedName, text: str) -> bool:
        losses = set(re.findall(_ADDS_LOSS, text))
        made = "\n".join(each for loss in losses for each in re.findall(rf"\b{loss}\b[\w, ]* = (.*)", text))
        return any(trains(self.program, each) for each in self.callees(name, made))

    def _of_statistics(self) -> Iterator[QualifiedName]:
        masked, run = self.outline.masked, self.program.catalog.names("run_by_call")[0]
        buffers = set(BUFFER.findall(self.outline.code)) if "register_buffer" in masked else set()
        if f"def {run}(" not in masked or not (buffers or re.search(_AVERAGES, masked)):
            return
        for name, text in self.texts.items():
            if name[1:] and name[-1] != classes.CONSTRUCTOR:
                is_computed = "register_buffer(" in text and "getattr(self," in text
                is_updated = buffers and not buffers.isdisjoint(re.findall(_UPDATES_ITSELF, text))
                yield from [(name[0], run)] if is_computed or is_updated or re.search(_AVERAGES, text) else []

    def _may_keep(self, name: QualifiedName, text: str) -> bool:
        """A graph piles up in a loop that makes it, or in an object from one step to the next."""
        losses = {
            each for line in _statements(text) if _has(line, _TRAINS) for each in re.findall(_NAME, line)
        }
        losses.discard("self")
        models = {"self"}
        if name in self._evaluating:
            models.update(re.findall(_EVALUATED, text + self.constructor_of(name)))
            if any(self._runs_model(each, models) for each in re.findall(_LISTED, text)):
                return True
        nested = list(re.finditer(NESTED, text)) if name and "def " in text else []
        for loop in (each[0] for each in re.finditer(_LOOP, text)):
            called = (each[0] for each in nested if each[2] in loop)
            if self._adds_graph("".join([loop, *called]), losses, models):
                return True
        return "self." in text and self._adds_graph(text, losses, models, to_self=True)

    def _runs_model(self, code: str, models: set[str]) -> bool:
        has_word = self.program.catalog.has_word
        called = re.findall(_CALLEE, code)
        return any(each in models or has_word("model", each) or has_word("loss", each) for each in called)

    def _adds_graph(self, text: str, losses: set[str], models: set[str], *, to_self: bool = False) -> bool:
        """A name that may hold a graph is added to something that is not differentiated."""
        has_word = self.program.catalog.has_word
        lines = [each[:_LONGEST_LINE] for each in _statements(text) if "(" in each or "=" in each]
        code = "\n".join(
            [re.sub(_DROPS_GRAPH, "", each) if re.search(_MAY_DROP, each) else each for each in lines]
        )
        added = [
            (holders, value) for *holders, value in re.findall(_ADDS, code) if losses.isdisjoint(holders)
        ]
        if to_self:
            own = {"self", *re.findall(_ALIAS, code)}
            added = [each for each in added if "".join(each[0]).partition(".")[0] in own]
        holding, modules = set(losses), set(re.findall(_MODULE, text) if added else ())

        def holds_graph(value: str) -> bool:
            return not holding.isdisjoint(re.findall(_NAME, value)) or self._runs_model(value, models)

        for targets, value in re.findall(_ASSIGNMENT, code) if added else ():
            assigned = set(re.findall(_NAME, targets)) - {"self"}
            if not losses.isdisjoint(assigned):
                holding.update(each for each in re.findall(_NAME, value) if has_word("loss", each))
            is_step = any(f"{each[-1]}(" in value for each in self.training if each)
            if is_step or re.match(r"self\.\w+\(", value) or holds_graph(value):
                holding |= assigned - modules
        return any(holds_graph(value) or not value for _, value in added)

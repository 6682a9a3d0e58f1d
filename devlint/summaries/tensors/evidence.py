"""What shows that a tensor whose place is not fixed may really be on a GPU. Without it there is no finding.

Most code that mixes an argument with a host tensor works, because it is only ever given the host. So it is
not enough that a caller could pass a GPU: a module or a device has to say so.
"""

import re
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from devlint.ir.outline import header_start
from devlint.model.placements import CUDA
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    Derived,
    Device,
    Pending,
    Symbol,
    Tensor,
    Value,
    name_of,
    options_of,
    wholes,
)
from devlint.summaries.python import classes
from devlint.summaries.tensors import beliefs, loaders, types

ITS_INPUT = "its input"
_DECLARED_TENSOR = re.compile(r"(\w+)\s*:\s*(?:Optional\()?(?:\w+\.)?\w*Tensor\b")


class Evidence(NamedTuple):
    kind: Literal["module", "model", "device", "argument"]
    """What chooses the place: the module that runs, a model that it was given, a device, or the caller."""
    follows: str
    """The same, as a message names it."""
    is_shown: bool = True
    """If not, it holds only for code that nothing calls, which is there for any caller."""


class Witness:
    """Gives the evidence that one function has."""

    def __init__(self, f: Frame) -> None:
        self._f = f
        self.is_in_module = f.own is not None and types.is_module(f, f.own)

    def of(self, tensor: Tensor) -> Evidence | None:
        place = tensor.place
        if place is None or not place.sources or self.prepares_data or not self._may_have_gpu:
            return None
        if place.kind == "named":
            devices = (place.sources[0], *(each for _, each in options_of(place.sources[-1])))
            return _best([self._of_device(each) for each in dict.fromkeys(devices)])
        if place.is_made:
            return None
        roots = {wholes(each)[-1] for each in place.sources}
        is_sure = tensor.form != "unsure" and (len(roots) == 1 or {type(each) for each in roots} == {Pending})
        return _best([self._of_source(each, is_tensor=is_sure) for each in place.sources])

    def _of_device(self, device: Value) -> Evidence | None:
        f, name = self._f, name_of(device)
        if type(device) is Device:
            return self.of(Tensor(device.place))
        if not f.catalog.has_word("machine_test", name):  # It may be a tensor, as in `x.to(other)`.
            is_tensor = device == self._input or device in f.tensors
            return self._of_source(device, is_tensor=True) if is_tensor else None
        owner = device.parts[0] if type(device) is Derived and device.operator == "attribute" else None
        is_chosen = self._chooses(owner) if owner else _is_choice(device)
        if owner in f.tensors and owner and not is_chosen:
            return self._of_source(owner, is_tensor=True)
        is_shown = is_chosen or self.runs_module
        return Evidence("device", f"`{name}`", is_shown) if is_shown or device.is_symbolic else None

    def _chooses(self, owner: Value) -> bool:
        """Whether its `device` is a choice, and not where some tensor happens to be."""
        f = self._f
        return owner is f.own or f.catalog.has_word("settings", name_of(owner)) or self._is_model(owner)

    def _of_source(self, source: Value, *, is_tensor: bool) -> Evidence | None:
        f = self._f
        if self.builds:
            return None
        if source is f.own:
            return Evidence("module", "its module")
        if is_tensor and getattr(source, "operator", "") == "built with" and self._is_model(source):
            return Evidence("model", "the model that its object was given")
        *parts, root = wholes(source)
        is_tensor, is_field = is_tensor or self._is_tensor(source), False
        for part, whole in zip(parts, (*parts[1:], root), strict=False):
            is_in_it = getattr(part, "operator", "") != "attribute" or whole == self._input
            is_tensor |= is_in_it and self._is_tensor(whole)
            is_field |= not is_in_it
        if not f.on_host.isdisjoint(parts):
            return None
        if type(root) is Pending:
            is_method = type(root.callee) is Derived and root.callee.operator == "method"
            return self._of_result(root) if is_tensor or not is_method else None
        is_size = any(f.catalog.has_word("host_argument", name_of(each)) for each in (source, root))
        if type(root) is not Symbol or root is f.own or root in f.on_host or is_size or not is_tensor:
            return None
        if self.runs_module or self._is_model(root) or (self.is_in_module and not is_field):
            return Evidence("argument", f"`{root.name}`")
        return None if is_field else Evidence("argument", f"`{root.name}`", is_shown=False)

    def _of_result(self, pending: Pending) -> Evidence | None:
        """A callee that is not seen gives its result where its input is. Only of a model is that sure."""
        tensor = beliefs.first_input(self._f, pending.arguments)
        if tensor is None or tensor.place is None:
            return None
        found = Evidence("device", ITS_INPUT) if tensor.place.kind == "card" else self.of(tensor)
        if found and found.kind == "device" and not self._is_model(getattr(pending.callee, "inner", pending)):
            return found._replace(kind="argument")
        return found

    def _is_model(self, value: Value) -> bool:
        return self._f.catalog.has_word("model", name_of(value))

    def _is_tensor(self, value: Value) -> bool:
        f = self._f
        if value in f.tensors or value in f.arrays or value == self._input:
            return True
        return type(value) is Symbol and f.function is not None and value.name in self._annotated

    @cached_property
    def _annotated(self) -> list[str]:
        """The parameters that are declared to be tensors."""
        function = self._f.function
        assert function
        masked = function.outline.masked
        headers = (masked[header_start(masked, start) : start] for start, _ in function.bodies[-1:])
        return [name for each in headers for name in _DECLARED_TENSOR.findall(each)]

    @cached_property
    def _may_have_gpu(self) -> bool:
        """Anyone may move a module. But nothing imports a notebook, so that has to name a GPU itself."""
        module = self._f.scope.module
        if (module.found.path or Path()).suffix == ".ipynb":
            return module.has_match(CUDA, CUDA)
        return self.is_in_module or self._f.program.setting.is_meant_for_gpu

    @cached_property
    def runs_module(self) -> bool:
        """It is a `forward` or a trainer's hook. Any class's `forward` counts: its base may be unseen."""
        f = self._f
        if f.function is None or f.function.owner is None:
            return False
        usual, *others = f.catalog.names("run_by_call")
        name = f.function.name
        return name == usual or (
            self.is_in_module and (name in others or f.catalog.looks_like("takes_batch", name))
        )

    @cached_property
    def _input(self) -> Value | None:
        """The first argument of a method that runs a module is taken for a tensor or a batch."""
        return [*self._f.symbols.values(), None, None][1] if self.runs_module else None

    @cached_property
    def builds(self) -> bool:
        """It is a constructor, or a method that one uses. A module is built on the host, and moved later."""
        function = self._f.function
        if function is None or function.name == classes.CONSTRUCTOR:
            return function is not None
        if not (self.is_in_module and function.owner) or self.runs_module:
            return False
        users = function.owner.methods_naming((function.name,))
        constructor = next((each for each in users if each.name == classes.CONSTRUCTOR), None)
        return constructor is not None and constructor.holds({function.name}, rf"\.{function.name}\b")

    @cached_property
    def prepares_data(self) -> bool:
        """A dataset, a transform or a collator, by the names of the function, its class and its file."""
        f = self._f
        path, root = f.scope.module.found.path or Path(), f.program.project.root
        names = [
            path.stem,
            path.parent.name if path.parent != root else "",
            f.function.name if f.function else "",
        ]
        if not self.is_in_module:
            names += [f.function.full_name.rpartition(":")[2]] if f.function else []
        if f.own and f.own.cls and not self.is_in_module:
            lineage = classes.lineage(f.program, f.own.cls)
            names += [*(each.name for each in lineage.classes), *lineage.libraries]
            if "__call__" in f.own.cls.methods and not any(
                loaders.names_device(f, each) or f.catalog.has_word("loss", each.name)
                for each in lineage.classes
            ):
                return True
        return any(f.catalog.has_word("host_code", each) for each in names)


def _is_choice(device: Value) -> bool:
    """A parameter, an option, an entry of a configuration or what a call picks.

    Not what an object was built with: many a class is built for the host in one place and a GPU in another.
    """
    if type(device) is Derived:
        return device.operator == "item"
    return isinstance(device, (Symbol, Pending)) or getattr(device, "kind", "") in ("option", "result")


def _best(found: list[Evidence | None]) -> Evidence | None:
    return max(filter(None, found), key=lambda each: (each.is_shown, each.kind != "argument"), default=None)

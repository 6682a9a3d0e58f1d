"""Judge the meetings in a finished summary, as if nothing were known of the function's callers."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from devlint.ir import nodes
from devlint.model.events import Event
from devlint.model.placements import (
    CUDA,
    HOST,
    ConvertedOnDevice,
    DeviceNotFollowed,
    Mix,
    Operand,
    PinnedOnDevice,
    Placement,
    PlacesMet,
)
from devlint.model.sites import Site
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.steps import ON_HOST, Fault, Given, Meeting, Step
from devlint.summaries.core.values import (
    ONE_TENSOR,
    PARTS,
    Condition,
    Derived,
    Field,
    Moved,
    Pending,
    Place,
    Symbol,
    Tensor,
    Unknown,
    Value,
    name_of,
    wholes,
)
from devlint.summaries.python import classes
from devlint.summaries.tensors import beliefs, loaders, machine, meetings, places, types
from devlint.summaries.tensors.meetings import Side

ITS_MODULE = "its module"
_ITS_MODEL = "the model that its object was given"
_ITS_INPUT = "its input"
_DECLARED_TENSOR = re.compile(r"(\w+)\s*:\s*(?:Optional\()?(?:\w+\.)?\w*Tensor\b")


def judge(f: Frame, steps: list[Step]) -> None:
    at_end = Frame(f.program, f.scope, f.function)  # The operands have the places of their own time.
    at_end.own, at_end.stage, at_end.tensors, at_end.on_host = f.own, f.stage, f.tensors, f.on_host
    at_end.symbols, at_end.arrays = f.symbols, f.arrays
    verdicts = _Verdicts(at_end)
    for step in steps:
        if type(step) is Meeting:
            step.fault = verdicts.of(step)


def placement(place: Place, fallback: Step | None = None, follows: str = "") -> Placement:
    kind = {"host": HOST, "card": CUDA}.get(place.kind)
    site = place.site or (fallback and fallback.site)
    assert site
    message = place.message if place.site else ""
    return Placement(kind, site, message, place.card, place.is_current, place.holding, follows)


class _Verdicts:
    def __init__(self, f: Frame) -> None:
        self._f = f
        self._is_in_module = f.own is not None and types.is_module(f, f.own)

    def of(self, step: Meeting) -> Fault | None:
        found = [(side, given) for given in step.operands for side in meetings.sides(self._f, given.value)]
        placed = [pair for pair in found if pair[0].tensor.place]
        faults = self._off_host(step, placed) if step.how in ON_HOST else self._mixed(step, placed)
        best = max(faults, key=lambda each: type(each.event) is not DeviceNotFollowed, default=None)
        best = best or self._inherited(step, [side for side, _ in found])
        is_warning = best is not None and type(best.event) is DeviceNotFollowed
        if is_warning and step.trace and not self._is_in_module and self._passes_field(step, found):
            return None
        return best

    def _passes_field(self, step: Meeting, found: list[tuple[Side, Given]]) -> bool:
        """A plain function passes what an argument holds in an attribute, as a dataset holds its rows.

        The callee works today, so that is on the host.
        """
        placed = [side.tensor.place for side, _ in found if side.tensor.place]
        sources = [each for place in placed if place.kind == "like" for each in place.sources]
        are_fields = all(self._is_field(each, step.trace[0].site) for each in sources)
        return any(map(places.is_host, placed)) and bool(sources) and are_fields

    def _is_field(self, value: Value, call: Site) -> bool:
        """Not if the call passes the whole argument on, so that the callee takes the field."""
        *parts, value = wholes(value)
        is_attribute = any(type(each) is Derived and each.operator == "attribute" for each in parts)
        given = (each.value for each in call.arguments) if type(call) is nodes.Call else ()
        whole = {each.name for each in given if type(each) is nodes.Name}
        is_argument = type(value) is Symbol and value is not self._f.own and value.name not in whole
        return is_attribute and is_argument and not self._f.catalog.has_word("model", name_of(value))

    def _inherited(self, step: Meeting, found: list[Side]) -> Fault | None:
        """A callee's warning stands where this function cannot say what it passes."""
        if step.fault is None or type(step.fault.event) is not DeviceNotFollowed or self._runs_on_host:
            return None
        stray = step.fault.event.stray.placement
        if stray.kind == HOST and self._is_in_module and self._is_constructor:
            return None
        if machine.may_rule_out_gpu(self._f, step.guard) or not any(
            side.tensor.place and side.tensor.place.site is stray.site for side in found
        ):
            return None
        passed = (side.tensor.place for side in found if side.guard and not _is_made(side))
        if stray.kind == HOST and any(
            each and each.site is not stray.site for each in filter(places.is_host, passed)
        ):
            return None  # On one path it brings the other operand to the host.
        if stray.kind == HOST and self._count_on_host(step) > max(step.fault.on_host, 1):
            return None  # It passes the host for one of several operands, so it means all to be there.
        sources = {each for side in found if side.tensor.place for each in side.tensor.place.sources}
        is_open = stray.kind == HOST or any(
            side.tensor.place is None or side.tensor.place.sources for side in found
        )
        return step.fault if is_open and sources.isdisjoint(self._f.on_host) else None

    def _mixed(self, step: Meeting, found: list[tuple[Side, Given]]) -> Iterator[Fault]:
        for stray, given in found:
            place = stray.tensor.place
            assert place is not None
            is_target = (
                step.how == "in place" and given is step.operands[0] and stray.tensor.form in ONE_TENSOR
            )
            if stray.tensor.is_empty and step.guard:
                continue  # It stands for "nothing yet", and that has been tested for.
            if place.sources or (step.how == "index" and given is not step.operands[0]):
                continue
            if place.kind == "host" and step.scalars_cross and not stray.tensor.dims and not is_target:
                continue
            if step.how == "index" and (
                stray.tensor.form not in ONE_TENSOR or stray.is_item or place.kind != "host"
            ):
                continue
            for other, other_given in found:
                if other is stray or (other_given is given and not (stray.is_item and other.is_item)):
                    continue
                if step.how == "index" and (types.may_be_scalar(other.tensor) or other.is_item):
                    continue
                kind, follows = self._mix(place, stray, other)
                if (
                    kind is DeviceNotFollowed
                    and place.kind == "card"
                    and step.trace
                    and follows != ITS_MODULE
                    and not step.fault
                    and not self._is_in_module
                ):
                    continue  # A caller that passes a fixed card has chosen that for the callee too.
                if kind and step.trace and not step.fault and self._follows_unseen_tensor(other.tensor):
                    continue  # That tensor may well come of what this function passes.
                if kind and (step.is_belief or place.is_believed):
                    is_shown = _bears_belief(step, stray, other) and not self._runs_on_host
                    kind = DeviceNotFollowed if is_shown else None
                if kind and self._can_happen(step, stray, other):
                    yield self._fault(kind, step, (stray, given), (other, other_given), follows, is_target)

    def _mix(self, place: Place, stray: Side, other: Side) -> tuple[type[Mix] | None, str]:
        there = other.tensor.place
        assert there is not None
        if there.kind == "card":
            are_numbered = place.card is not None and there.card is not None and place.card != there.card
            return (PlacesMet if place.kind == "host" or are_numbered else None), ""
        if there.kind == "host" or not (follows := self._follows(other.tensor)):
            return None, ""
        is_kept_by_module = bool(place.holding and place.holding.is_in_module)
        if place.kind == "card":
            return (
                DeviceNotFollowed
                if place.is_made and self._is_by_mistake(place) and follows != _ITS_INPUT
                else None
            ), follows
        # A function that brings one tensor to the host may well expect its arguments there.
        is_option = there.kind == "named" and not self._is_of_a_tensor(there.sources[0])
        is_chosen = is_option or follows in (ITS_MODULE, _ITS_MODEL) or self._is_moved_by_model(other.tensor)
        is_meant = is_chosen or place.is_made or place.is_believed or is_kept_by_module
        return (DeviceNotFollowed if is_meant or (stray.is_module and self._is_in_module) else None), follows

    def _is_of_a_tensor(self, device: Value) -> bool:
        """It is `x.device`, and not `args.device`."""
        is_attribute = type(device) is Derived and device.operator == "attribute"
        return (
            type(device) is Derived
            and is_attribute
            and not self._f.catalog.has_word("settings", name_of(device.parts[0]))
        )

    def _follows_unseen_tensor(self, tensor: Tensor) -> bool:
        device = tensor.place.sources[0] if tensor.place and tensor.place.kind == "named" else None
        return (
            type(device) is Derived
            and not device.is_symbolic
            and self._is_of_a_tensor(device)
            and not self._f.catalog.has_word("model", name_of(device.parts[0]))
        )

    def _is_by_mistake(self, card: Place) -> bool:
        return not card.when and not self._f.program.setting.has_chosen_cuda

    def _follows(self, tensor: Tensor) -> str:
        """What chooses a tensor's place, if anything does that may choose a GPU."""
        f, place = self._f, tensor.place
        if place is None or not place.sources or self._runs_on_host:
            return ""
        if not (self._is_in_module or f.program.setting.is_meant_for_gpu):
            return ""
        if place.kind == "named":
            source = place.sources[0]
            if type(source) is Derived and source.name == "device" and source.parts[0] in f.tensors:
                return self._chosen(source.parts[0], is_tensor=True, is_shown=True)
            if source == self._input:
                return self._chosen(source, is_tensor=True)
            is_device = f.catalog.has_word("machine_test", name_of(source)) or source in f.tensors
            return f"`{name_of(source)}`" if is_device and name_of(source) else ""
        if place.is_made:
            return ""
        roots = {wholes(each)[-1] for each in place.sources}
        is_sure = tensor.form != "unsure" and (len(roots) == 1 or {type(each) for each in roots} == {Pending})
        return next(filter(None, (self._chosen(each, is_tensor=is_sure) for each in place.sources)), "")

    def _chosen(self, source: Value, *, is_tensor: bool, is_shown: bool = False) -> str:
        f = self._f
        if self._is_constructor:
            return ""
        if source is f.own:
            return ITS_MODULE
        if is_tensor and getattr(source, "operator", "") == "built with":
            return _ITS_MODEL if f.catalog.has_word("model", name_of(source)) else ""
        root, is_tensor = source, is_tensor or self._is_tensor(source)
        while type(root) is Derived and root.operator in PARTS and root not in f.on_host:
            is_in_it = root.operator != "attribute" or root.parts[0] == self._input
            root = root.parts[0]
            is_tensor |= is_in_it and self._is_tensor(root)
        if type(root) is Pending:
            is_method = type(root.callee) is Derived and root.callee.operator == "method"
            return self._of_result(root) if is_tensor or not is_method else ""
        is_on_host = root in f.on_host and not is_shown
        is_argument = type(root) is Symbol and root is not f.own and not is_on_host
        is_size = any(f.catalog.has_word("host_argument", name_of(each)) for each in (source, root))
        if not (is_argument and is_tensor) or is_size or self._has_only_seen_callers:
            return ""
        return f"`{name_of(root)}`"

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
        headers = (masked[masked.rfind("def ", 0, start) : start] for start, _ in function.bodies[-1:])
        return [name for each in headers for name in _DECLARED_TENSOR.findall(each)]

    def _of_result(self, pending: Pending) -> str:
        """A model that the caller supplies gives its result where its input is."""
        tensor = beliefs.first_input(self._f, pending.arguments)
        if tensor and tensor.place and tensor.place.kind == "card":
            return _ITS_INPUT
        return self._follows(tensor) if tensor else ""

    @cached_property
    def _input(self) -> Value | None:
        """The first argument of a method that runs a module is taken for a tensor or a batch.

        A class with a `forward` counts as a module here, since its base may not be seen.
        """
        f = self._f
        usual, *others = f.catalog.names("run_by_call")
        name = f.function.name if f.function and f.function.owner else ""
        runs = name == usual or (self._is_in_module and (name in others or self._is_hook))
        return [*f.symbols.values(), None, None][1] if runs else None

    @property
    def _has_only_seen_callers(self) -> bool:
        """Nothing imports a notebook, so its functions are judged at their calls."""
        return not self._is_in_module and (self._f.scope.module.found.path or Path()).suffix == ".ipynb"

    @cached_property
    def _is_constructor(self) -> bool:
        """Or a method that only the constructor uses. A module is built on the host, and moved afterwards."""
        function = self._f.function
        if function is None or function.name == classes.CONSTRUCTOR:
            return function is not None
        if not (self._is_in_module and function.owner) or function.name in self._f.catalog.names(
            "run_by_call"
        ):
            return False
        users = [each for each in function.owner.methods_naming((function.name,)) if each is not function]
        for each in users:
            each.note_reading()
        return [each.name for each in users] == [classes.CONSTRUCTOR]

    @property
    def _is_hook(self) -> bool:
        return bool(self._f.function and self._f.catalog.looks_like("takes_batch", self._f.function.name))

    @cached_property
    def _runs_on_host(self) -> bool:
        """A dataset, a transform or a collator, by the names of the function, its class and its file."""
        f = self._f
        path, root = f.scope.module.found.path or Path(), f.program.project.root
        names = [
            path.stem,
            path.parent.name if path.parent != root else "",
            f.function.name if f.function else "",
        ]
        if not self._is_in_module:
            names += [f.function.full_name.rpartition(":")[2]] if f.function else []
        if f.own and f.own.cls and not self._is_in_module:
            lineage = classes.lineage(f.program, f.own.cls)
            names += [*(each.name for each in lineage.classes), *lineage.libraries]
            if "__call__" in f.own.cls.methods and not any(
                loaders.names_device(f, each) or f.catalog.has_word("loss", each.name)
                for each in lineage.classes
            ):
                return True
        return any(f.catalog.has_word("host_code", each) for each in names)

    def _can_happen(self, step: Meeting, *found: Side) -> bool:
        f, known = self._f, step.guard
        placed = [side.tensor.place for side in found if side.tensor.place]
        shown = tuple([each for place in placed if not places.is_host(place) for each in place.when])
        if any(guards.without(place.when, shown) for place in placed if places.is_host(place)):
            return False  # It was put on the host for another machine.
        if machine.may_rule_out_gpu(f, known, shown):
            return False
        is_shown = step.fault and not any(side.guard or _held_in(side) for side in found)
        if not is_shown and places.ASSIGNED_ELSEWHERE in map(name_of, guards.subjects(known)):
            return False  # The method that sets one attribute may also set or move another.
        sources = {each for place in placed for source in place.sources for each in guards.leaves(source)}
        for each in (each for guard in (known, *(side.guard for side in found)) for each in guard):
            if (
                each.outcome
                and type(each.subject) is Derived
                and each.subject.operator == "is"
                and each.subject.parts[0] in sources
            ):
                return False  # What is None meets nothing.
        for side in found:
            own = guards.without(guards.without(side.guard, step.guard), shown)
            alone = guards.without(own, sum((each.guard for each in found if each is not side), ()))
            if machine.conditions(f, own) or (side.is_contested and not machine.is_free(f, alone)):
                return False
            are_samples = len(found) > 1 and all(each.is_sample for each in found)
            if are_samples and places.is_host(side.tensor.place) and not _is_made(side):
                return False
        for guard in (shown, *(side.guard for side in found)):
            if (joined := guards.both(known, guard)) is None:
                return False
            known = joined
        return not guards.leaves_no_choice(known)

    def _fault(
        self,
        kind: type[Mix],
        step: Meeting,
        stray: tuple[Side, Given],
        other: tuple[Side, Given],
        follows: str,
        is_target: bool,
    ) -> Fault:
        place = stray[0].tensor.place
        assert place is not None
        how = "in place" if is_target else "index" if step.how == "index" else "operation"
        earlier = step.fault.event if step.fault else None
        event = kind(
            site=step.site,
            trace=step.trace,
            stray=_operand(step, *stray),
            other=_operand(step, *other, follows),
            how=how,  # type: ignore[arg-type]
            device_where_made=earlier.device_where_made
            if isinstance(earlier, Mix) and earlier.stray.placement.site is place.site
            else self._device_where_made(step, place, other[0].tensor, other[1]),
        )
        cause = (
            place.holding.statement
            if place.holding and place.holding.container
            else place.chosen_at or place.site
        )
        options = tuple(each for each in stray[0].guard if _is_about_options(each.subject))
        member = place.member.whole if type(place.member) is Field else place.member
        held_in = _held_in(stray[0], other[0])
        return Fault(event, (cause or step.site, str(member)), held_in, options, self._count_on_host(step))

    def _count_on_host(self, step: Meeting) -> int:
        operands = (meetings.sides(self._f, each.value) for each in step.operands)
        return sum(all(places.is_host(side.tensor.place) for side in each) for each in operands if each)

    def _device_where_made(self, step: Meeting, place: Place, other: Tensor, given: Given) -> str:
        f, site = self._f, place.site
        if (
            step.trace
            or site is None
            or not (place.is_default and place.is_made)
            or place.holding
            or site.piece is not step.site.piece
        ):
            return ""
        if site.statement == step.site.statement:
            return given.device
        if f.function is None or not any(each is site for each in nodes.walk(f.scope.body)):
            return ""
        sources = other.place.sources if other.place else ()
        sources = tuple(f.symbols.values())[1:2] if f.own in sources else sources
        for each in (each for each in sources if type(each) is Symbol):
            if each in f.tensors:
                return f"{each.name}.device"
            if other.place and other.place.kind == "named" and f.catalog.has_word("machine_test", each.name):
                return each.name
        return ""

    def _off_host(self, step: Meeting, found: list[tuple[Side, Given]]) -> Iterator[Fault]:
        for side, given in found:
            place = side.tensor.place
            assert place is not None
            if side.is_module or step.reads not in ("both", "list" if side.is_item else "tensor"):
                continue
            follows = "" if place.kind == "card" else self._leaves_host(step, side.tensor)
            if (place.kind == "card" or follows) and self._is_read(step, side, found):
                yield Fault(
                    _off_host_event(step, _operand(step, side, given, follows)),
                    (step.site, "read"),
                    _held_in(side),
                )

    def _leaves_host(self, step: Meeting, tensor: Tensor) -> str:
        """A function that reads its argument on the host says no more than that the argument is there."""
        assert tensor.place is not None
        if step.how != "conversion" or not self._f.program.setting.is_meant_for_gpu:
            return ""
        if tensor.place.kind == "named" and self._is_guessed(tensor.place.sources[0]):
            return ""
        follows = self._follows(tensor)
        is_moved = self._is_moved(tensor) and not self._is_kept_with_input(tensor.place)
        return follows if follows == ITS_MODULE or is_moved else ""

    def _is_kept_with_input(self, place: Place) -> bool:
        """A callee that works on any device has put it where the tensor was that it got."""
        device = place.sources[0] if place.kind == "named" else None
        if type(device) is not Derived or not any(each in self._f.tensors for each in device.parts):
            return False
        return place.site is not None and place.site not in nodes.walk(self._f.scope.body)

    def _is_guessed(self, device: Value) -> bool:
        """Unseen code works it out, and only one word of its name says that it is a device.

        So is the argument of an earlier call, by which a method has placed what it keeps.
        """
        if type(device) is Unknown and not device.kind:
            return True
        is_unseen = type(device) is Derived and not device.is_symbolic and not any(map(name_of, device.parts))
        return is_unseen and not self._f.catalog.looks_like("machine_test", name_of(device))

    def _is_moved(self, tensor: Tensor) -> bool:
        """It was moved to a chosen device, or a model made it of something that was."""
        place = tensor.place
        root = place.sources[0] if place and place.kind == "like" else None
        while type(root) is Derived and root.operator in ("item", "attribute"):
            root = root.parts[0]
        callee = root.callee if type(root) is Pending else None
        callee = callee.inner if type(callee) is Moved else callee
        if type(root) is Pending and callee and self._f.catalog.has_word("model", name_of(callee)):
            first = beliefs.first_input(self._f, root.arguments)
            return first is not None and self._is_moved(first)
        return place is not None and place.kind in ("named", "card")

    def _is_moved_by_model(self, tensor: Tensor) -> bool:
        return tensor.place is not None and tensor.place.kind == "like" and self._is_moved(tensor)

    def _is_read(self, step: Meeting, side: Side, found: list[tuple[Side, Given]]) -> bool:
        form, place = side.tensor.form, side.tensor.place
        is_by_function = step.how == "conversion" and not step.detail.startswith(".")
        may_be_no_tensor = (
            side.is_item or form == "tensors" or not place or place.sources or place.is_believed
        )
        if is_by_function and form not in (*ONE_TENSOR, "batch") and may_be_no_tensor:
            return False
        if any(self._denies_tensor(each) for each in step.guard):
            return False
        on_host = [each for each, _ in found if places.is_host(each.tensor.place)]
        if step.how != "pinning" and side.is_sample and any(each.is_sample for each in on_host):
            return False
        if step.fault and not on_host:  # A path on which this caller loses track does not clear its callee.
            side = replace(side, is_contested=False)
        return self._can_happen(step, side)

    def _denies_tensor(self, condition: Condition) -> bool:
        """What was only taken for a tensor has been found to be none."""
        test = condition.subject
        if condition.outcome or type(test) is not Derived or test.operator != "isinstance":
            return False
        value, tested = test.parts
        return type(value) is Tensor and self._f.catalog.looks_like(
            "tensor_type", getattr(tested, "name", "")
        )


def _bears_belief(step: Meeting, stray: Side, other: Side) -> bool:
    """Whether an operand is plainly enough on the host for a guess about the rest to be worth a warning."""
    place = stray.tensor.place
    if place is None or place.kind != "host" or (step.is_belief and stray.is_module):
        return False
    is_loaded = place.member is not None or stray.tensor.form != "tensor"
    return is_loaded or (place.is_made and not other.is_module)  # An unseen layer may have no weights.


def _is_about_options(subject: Value) -> bool:
    return any(getattr(each, "operator", "") == "built with" for each in guards.leaves(subject))


def _is_made(side: Side) -> bool:
    return side.tensor.place is not None and side.tensor.place.is_made


def _operand(step: Meeting, side: Side, given: Given, follows: str = "") -> Operand:
    assert side.tensor.place is not None
    where = placement(side.tensor.place, step, follows)
    is_item = side.is_item or side.tensor.form == "tensors"
    return Operand(where, given.expression, side.is_module, is_item, given.device)


def _held_in(*found: Side) -> tuple[tuple[str, Site], ...]:
    holdings = (side.tensor.place.holding for side in found if side.tensor.place)
    return tuple([(each.name, each.statement) for each in holdings if each])


def _off_host_event(step: Meeting, tensor: Operand) -> Event:
    if step.how == "pinning":
        return PinnedOnDevice(site=step.site, trace=step.trace, tensor=tensor.placement, keyword=step.detail)
    if step.how == "conversion":
        return ConvertedOnDevice(site=step.site, trace=step.trace, tensor=tensor, consumer=step.detail)
    return PlacesMet(site=step.site, trace=step.trace, stray=tensor, other=None, how="argument")

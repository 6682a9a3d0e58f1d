"""Find a function that picks a device of its own, though its caller or its user has asked for one."""

from collections.abc import Iterator

from devlint.ir import nodes
from devlint.model.placements import HOST, DeviceIgnored
from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import bound_by, path_of, statements_in, targets_of
from devlint.summaries.core.steps import Noted
from devlint.summaries.machines.notes import Note

_READ_EVERY_VARIABLE = {"locals", "vars", "save_hyperparameters", "currentframe"}
_PASS_ARGUMENTS_ON = {"classmethod", "inference_mode", "no_grad", "staticmethod"}
_FOR_A_LOAD = "map_location"


def unread_parameter(f: Frame, steps: list[Noted]) -> DeviceIgnored | None:
    """`steps` are the function's own."""
    function = f.function
    if function is None or function.definition.code is None or function.decorators - _PASS_ARGUMENTS_ON:
        return None
    for name, *_ in function.parameters:
        if f.catalog.looks_like("requested_device", name):
            kinds = (Note.LOAD,) if name == _FOR_A_LOAD else (Note.OFFER, Note.MOVE)
            own = next((each.site for each in steps if each.kind in kinds), None) or _kept_as(f, name)
            if own and not _is_read(f.scope.body, name):
                return DeviceIgnored(site=own, trace=(), asked=name, asked_at=function.definition.code)
    return None


def _kept_as(f: Frame, name: str) -> Site | None:
    """What is assigned to the object's attribute of that name."""
    assigned = (each for each in statements_in(f.scope.body) if type(each) is nodes.Assign)
    return next((each.value for each in assigned if ("self", name) in map(path_of, each.targets)), None)


def _is_read(body: nodes.Block, name: str) -> bool:
    for statement in body:
        is_replaced = type(statement) is nodes.Assign and name in bound_by(statement)
        read = getattr(statement, "value", None) if is_replaced else statement
        mentions = {getattr(each, "name", "") for each in _walk(read, name)}
        if name in mentions or mentions & _READ_EVERY_VARIABLE:
            return True
        if is_replaced:
            break
    return False


def _walk(part: object, name: str) -> Iterator[Site]:
    """Without the attributes of that name. A nested definition that has not been parsed may read anything."""
    for node in nodes.walk(part):
        if isinstance(node, (nodes.Definition, nodes.LongAssign)) and name in node.text:
            yield nodes.Name(name)
        elif type(node) is not nodes.Attribute or node.name != name:
            yield node


def unused_number(f: Frame) -> DeviceIgnored | None:
    """A requested device that is only ever told from `"cpu"`, before the first card is picked."""
    asked: dict[tuple[str, ...], Site] = {}
    chosen: Site | None = None
    for statement in statements_in(f.scope.body):
        own = [getattr(statement, part, None) for part in ("value", "test", "iterable")]
        found = [each for part in own for each in nodes.walk(part)]
        called = [each.callee for each in found if type(each) is nodes.Call]
        tests = (
            each for each in found if type(each) is nodes.Binary and getattr(each.right, "value", "") == HOST
        )
        tested = [each.left for each in tests if _is_request(f, each.left)]
        read = [each for each in found if _is_request(f, each) and each not in (*tested, *called, own[0])]
        if any(not chosen or path_of(each) in asked for each in read):  # type: ignore[arg-type]
            return None
        if not chosen:
            asked |= {path_of(each): each for each in tested}
            first_card = (each for each in found if getattr(each, "value", "") == "cuda:0")
            if asked and (chosen := next(first_card, None)):
                test = next(iter(asked.values()))
                for target in targets_of(statement):
                    asked.pop(path_of(target), None)
    if chosen is None or "VISIBLE_DEVICES" in f.scope.module.outline.code:
        return None
    return DeviceIgnored(site=chosen, trace=(), asked=test.brief, asked_at=test, is_number=True)


def _is_request(f: Frame, node: Site) -> bool:
    return isinstance(node, (nodes.Name, nodes.Attribute)) and f.catalog.looks_like(
        "requested_device", node.name
    )

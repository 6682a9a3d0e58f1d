"""Optimizers whose state stays on the host when their parameters move."""

from collections.abc import Iterator

from devlint.ir import nodes
from devlint.model.training import StateLeftOnHost
from devlint.summaries.core.scopes import bound_by, statements_in
from devlint.summaries.core.values import Entries, Value, wholes
from devlint.summaries.reports import position
from devlint.summaries.tracking import effects
from devlint.summaries.tracking.objects import Act, Finding, Loaded, Optimizer, Verb
from devlint.summaries.tracking.tracker import Tracker


def find(t: Tracker) -> Iterator[Finding]:
    if t.program.setting.sets_default_device or t.program.setting.has_device_blocks:
        return
    for made in t.acts["make"]:
        optimizer = made.subject
        if type(optimizer) is Optimizer and optimizer.has_state:
            for filled in [made] * optimizer.starts_with_state + t.about("restore", [optimizer]):
                if found := _left_behind(t, optimizer, filled):
                    event = StateLeftOnHost(
                        site=filled.at.site,
                        trace=filled.at.trace,
                        is_loaded=filled is not made,
                        moved_at=found[0].at.site,
                        stepped_at=found[1].at.site,
                        can_move_first=_can_move_first(filled, found[0]),
                    )
                    yield Finding(event, f"{position(found[0].at.site)} state left", found[1].at)


def _on(t: Tracker, verb: Verb, models: set[Value]) -> list[Act]:
    """The acts on some models, on parts of them, or on what they are parts of."""
    around = {whole for each in models for whole in wholes(each)}
    around.update(each.other for each in t.about("make", list(around)) if each.other)
    return [
        each for each in t.acts[verb] if each.subject in around or not models.isdisjoint(wholes(each.subject))
    ]


def _left_behind(t: Tracker, optimizer: Optimizer, filled: Act) -> tuple[Act, Act] | None:
    """The move, and the step that then fails."""
    models = set(optimizer.models)
    if type(filled.other) is Entries or any(type(wholes(each)[-1]) is Loaded for each in models):
        return None  # The program has chosen what to restore, or a file has chosen the model's place.
    moves = [each for each in _on(t, "move", models) if each.at.goes_with(filled.at)]
    if not moves or moves[0].at.order < filled.at.order:
        return None
    earlier = [each.at for model in models for each in t.wrappers.get(model, ()) if not each.fact.forwards]
    earlier += [each.at for each in _on(t, "escape", models)]
    if any(each.order < filled.at.order for each in earlier):
        return None
    for move in (each for each in moves if each.name == effects.TO_CARD):
        later = (each for each in t.about("step", [optimizer]) if each.at.order > move.at.order)
        step = next((each for each in later if each.at.goes_with(filled.at, move.at)), None)
        if step and not _may_be_mended(t, optimizer, filled, move, step):
            return move, step
    return None


def _may_be_mended(t: Tracker, optimizer: Optimizer, filled: Act, move: Act, step: Act) -> bool:
    def between(verb: Verb, start: Act) -> bool:
        return any(start.at.order < each.at.order < step.at.order for each in t.about(verb, [optimizer]))

    return between("look inside", filled) or between("restore", move) or between("escape", filled)


def _can_move_first(filled: Act, move: Act) -> bool:
    body = filled.at.scope.body
    for block in (body, *(inner for each in statements_in(body) for inner in nodes.nested_blocks(each))):
        values = [getattr(each, "value", None) for each in block]
        if filled.at.site in values and move.at.site in values:
            start, end = values.index(filled.at.site), values.index(move.at.site)
            assigned = {name for each in statements_in(block[start:end]) for name in bound_by(each)}
            has_attribute = any(
                type(each) is nodes.Attribute for one in move.at.site.children[1:] for each in nodes.walk(one)
            )
            return not has_attribute and assigned.isdisjoint(nodes.names_in(move.at.site))
    return False

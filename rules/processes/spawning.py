"""The repair that DEV201 and DEV202 share: give these workers a spawn context."""

from devlint.rule_api import NoRepair, Repair, WorkersStarted, intents


def advice(workers: WorkersStarted) -> str:
    option = workers.context_option
    if option is None:
        return "start the device only after the fork, in the children"
    if option.constructor:
        form = f'{option.module}.get_context("spawn").{option.constructor}(...)'
    elif option.keyword_takes == "name":
        form = f'{option.keyword}="spawn"'
    else:
        form = f'{option.keyword}={option.module}.get_context("spawn")'
    other = (
        "keep the workers on the CPU"
        if workers.data_workers
        else "start them before anything starts the device"
    )
    return f"spawn the workers, with {form} under a main guard, or {other}"


def repair(workers: WorkersStarted, *, can_be_safe: bool) -> Repair | NoRepair:
    option = workers.context_option
    if workers.cannot_spawn or option is None:
        return NoRepair(workers.cannot_spawn or "these workers take no start method")
    shared = tuple((each.site.span, each.constructor) for each in workers.shared if each.method == "fork")
    spawn = intents.UseSpawn(
        option.call.span, option.constructor, option.keyword, option.keyword_takes, option.module, shared
    )
    safe = can_be_safe and not workers.spawn_doubt and option.call is workers.site
    return Repair(f"give the {workers.label} a spawn context", (spawn,), safe)


def subject(workers: WorkersStarted) -> str:
    return f"this {workers.label}" if workers.label.isalpha() and workers.context_option else workers.label

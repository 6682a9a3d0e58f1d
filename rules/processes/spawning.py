"""The repair that DEV201 and DEV202 share: give these workers a spawn context."""

from devlint.rule_api import ContextOption, Help, NoRepair, Repair, Site, WorkersStarted, intents

_WHAT_CHANGES = "A spawned worker imports the script again, and gets its arguments by pickling"


def advice(workers: WorkersStarted, device_start: Site) -> Help:
    option = workers.context_option
    start = device_start.seen_from(workers.site)
    if workers.spawn_advice:
        return Help(workers.spawn_advice, f". Or move {start} below it")
    if option is None and workers.default_set_by:
        call = f'{workers.default_set_by}.set_start_method("spawn")'
        return Help(f"call {call} first, under the main guard", f". Or move {start} below the workers")
    if option is None or workers.start_method_from == "nowhere":
        return Help(
            "leave the device alone until after the fork", f": move {start} into the workers, or below them"
        )
    other = "keep the workers on the CPU" if workers.data_workers else f"start them before {start} runs"
    if workers.start_method_from == "base class":
        base = f'{option.module}.get_context("spawn").{option.constructor}'
        return Help(f"derive the class from {base}", f", so that the workers are spawned, or {other}")
    if workers.cannot_spawn:
        needs = "define them at the top level of a module and pass them what they need"
        return Help(other, f"; or {needs}, then {_spawn_them(option)}")
    return Help(_spawn_them(option), f"; or {other}. {_WHAT_CHANGES}")


def repair(workers: WorkersStarted) -> Repair | NoRepair:
    option = workers.context_option
    if workers.cannot_spawn or option is None:
        return NoRepair(workers.cannot_spawn or "these workers take no start method")
    spawn = intents.UseSpawn(
        option.call.span,
        option.constructor,
        option.keyword,
        option.keyword_takes,
        option.module,
        shared=tuple((each.site.span, each.constructor) for each in workers.shared if each.method == "fork"),
        count=option.count.span if option.count else None,
    )
    return Repair(_spawn_them(option), (spawn,), safe=False)


def _spawn_them(option: ContextOption) -> str:
    if option.constructor:
        form = f'{option.module}.get_context("spawn").{option.constructor}(...)'
    elif option.keyword_takes == "name":
        number = option.count.brief if option.count and len(option.count.brief) < 40 else "workers"
        form = f'{option.keyword}="spawn"' + (f" if {number} else None" if option.count else "")
    else:
        form = f'{option.keyword}={option.module}.get_context("spawn")'
    return f"spawn the workers with {form}"


def subject(workers: WorkersStarted) -> str:
    return f"this {workers.label}" if workers.label.isalpha() and workers.context_option else workers.label

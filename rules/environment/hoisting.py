"""The repair that DEV101 and DEV102 share: move the write to before whatever it came after."""

import re

from devlint.rule_api import EnvWrite, NoRepair, Reached, Repair, Step, intents


def is_exempt(write: EnvWrite) -> bool:
    return write.restores or write.is_for_child


def advice(write: EnvWrite, after: Reached) -> str:
    target = _import_in_same_file(write, after) or _first_own_step(write, after)
    where = f"line {target.site.location.line}" if target.site.path == write.site.path else ""
    if not where or target.site.location.cell is not None:
        where = target.site.seen_from(write.site)
    value = next((each.value for each in write.values if each.known and each.value is not None), "...")
    if write.is_constant and write.position != "conditional":
        return f"set it above {where}"
    return (
        f"work out the value and set it before {where} runs (parse the options first, and import afterwards), "
        f"or set it in the shell: {write.name}={_quoted(str(value))} python ..."
    )


def repairs(write: EnvWrite, *causes: Reached | None) -> tuple[Repair | NoRepair, ...]:
    if write.in_uncalled_function:
        return (
            NoRepair("nothing is seen to call this function, so it is unknown when it should take effect"),
        )
    if write.in_worker:
        return (NoRepair("the write belongs to a worker process"),)
    if write.position == "conditional":
        return (NoRepair("the write runs only under a condition, in a loop or in a block"),)
    found: list[Repair | NoRepair] = []
    reached = [cause for cause in causes if cause]
    above = next(filter(None, (_import_in_same_file(write, cause) for cause in reached)), None)
    if not write.is_constant:
        found.append(NoRepair("the value is not a constant"))
    elif above:
        safe = write.position == "module" and write.is_only_write and not _is_written_elsewhere_in_file(write)
        hoist = intents.Hoist(write.site.span, above.site.span)
        found.append(Repair(f"move the write of {write.name} above the imports", (hoist,), safe))
    for step in (_first_own_step(write, cause) for cause in reached):
        if (
            step.site.path == write.site.path
            and (write.deadline or write.is_constant)
            and not (above and write.is_constant)
        ):
            move = intents.MoveAbove(write.site.span, step.site.span)
            found.append(
                Repair(f"move the write of {write.name} above line {step.site.location.line}", (move,), False)
            )
    return tuple(found) or (NoRepair("what it must come before is in another file"),)


def _import_in_same_file(write: EnvWrite, cause: Reached) -> Step | None:
    shared = {step.site for step in write.trace}
    steps = (step for step in cause.trace if step.site.path == write.site.path and step.site not in shared)
    return next((step for step in steps if step.top_level), None)


def _first_own_step(write: EnvWrite, cause: Reached) -> Step:
    """Where the way to the cause parts from the way to the write."""
    shared = {step.site for step in write.trace}
    return next((step for step in cause.trace if step.site not in shared), cause.trace[-1])


def _is_written_elsewhere_in_file(write: EnvWrite) -> bool:
    """The walk does not see writes in code that this entry point never runs."""
    name = re.escape(write.name)
    pattern = rf"""(?m)^[^#\n]*(?:{name}["']\s*\]\s*=[^=]|(?:setdefault|putenv)\(\s*["']{name}["'])"""
    return len(re.findall(pattern, write.site.piece.code)) > 1


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[\w.,:=/-]+", value) else f'"{value}"'

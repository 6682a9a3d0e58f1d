"""The repair that DEV101 and DEV102 share: move the write to before whatever it came after."""

import re
from functools import lru_cache

from devlint.rule_api import (
    MASK,
    EnvWrite,
    Help,
    NoRepair,
    Reached,
    Repair,
    Site,
    Step,
    intents,
)

from ..quoting import device_part

_RANK = re.compile(r"(?i)(?<![a-z])rank\b|local_?(?:rank|id)\b|procid\b")
"""For a rank that the walk does not follow into the value, such as a parameter or an index."""
_ASSIGNMENT = re.compile(r"(?m)^[ \t]*(?:\w+\.)?(\w+) *=[^=#\n]*")


def is_exempt(write: EnvWrite) -> bool:
    return write.restores or write.is_for_child


def advice(write: EnvWrite, *causes: Reached | None) -> Help:
    """Only a constant is sure to be at hand further up, so only for one does the help name a line."""
    reached = [cause for cause in causes if cause]
    target = _first_import(write, reached) or _first_own_step(write, reached[0])
    where, rest = _where(target.site, write), _renumbering(write)
    if write.in_worker:
        read = _where(reached[-1].site, write)
        return Help(
            f"set it in the worker before {read} runs there", ". Move that line into a function if need be"
        )
    if _is_per_rank(write):
        return Help(
            f"take the rank from the launcher's `{write.local_rank_variable}`, and set it above {where}",
            ". Or drop the write, and have each rank pick its card by number",
        )
    if _is_loaded(write):
        return Help(f"load the file above {where}", f", or {_from_outside(write)}{rest}")
    if write.is_constant and write.position != "conditional":
        elsewhere = f", or {_from_outside(write)}" if target.site.path != write.site.path else ""
        return Help(f"set it above {where}", elsewhere + rest)
    if write.deadline and not write.deadline.trace[-1].is_import:
        rest = f". Or put off {_where(write.deadline.site, write)} until this write has run{rest}"
    if write.name == MASK:
        rest += ". You can also drop the write and pick the card by its number, as in `cuda:1`"
    return Help(_from_outside(write), rest)


def _is_per_rank(write: EnvWrite) -> bool:
    """One mask from the shell would put every rank on the same card."""
    if all(fact.role != "mask" for fact in write.facts):
        return False
    if write.differs_by_rank or write.is_constant or write.value_site is None:
        return write.differs_by_rank
    value = write.value_site.text
    names = re.findall(r"[A-Za-z_]\w*", value)
    return bool(_RANK.search(value)) or not _assigned_a_rank(write.site.piece.code).isdisjoint(names)


@lru_cache(maxsize=1)  # A long script may have hundreds of writes.
def _assigned_a_rank(code: str) -> frozenset[str]:
    return frozenset(found[1] for found in _ASSIGNMENT.finditer(code) if _RANK.search(found[0]))


def _is_loaded(write: EnvWrite) -> bool:
    """Both its name and its value come from a configuration file."""
    return write.name_site is None and any(value.given_at for value in write.values)


def _renumbering(write: EnvWrite) -> str:
    if write.name != MASK or not write.deadline or not write.card_named_at:
        return ""
    named = _where(write.card_named_at, write)
    return f". Once the mask takes effect, its cards count from 0, so renumber the `cuda:N` at {named}"


def repairs(write: EnvWrite, *causes: Reached | None) -> tuple[Repair | NoRepair, ...]:
    if reason := _why_it_must_stay(write):
        return (NoRepair(reason),)
    reached = [cause for cause in causes if cause]
    if write.position == "conditional":
        return (_write_early(write, reached),)
    above = _first_import(write, reached)
    if write.is_constant and above:
        return (_hoist(write, above.site),)
    hoists = (_hoist(write, above.site),) if above and _names_a_constant(write) else ()
    steps = [_first_own_step(write, cause) for cause in reached]
    if not write.is_constant:
        # It is never hoisted, but it may pass the call that comes too early.
        steps = [step for step in steps if write.deadline and not (step.is_import and step.top_level)]
    moves = tuple(
        Repair(f"set it above {_where(site, write)}", (intents.MoveAbove(write.site.span, site.span),), False)
        for site in dict.fromkeys(step.site for step in steps)
        if site.path == write.site.path
    )
    if write.is_constant:
        return moves or (NoRepair("what it must come before is in another file"),)
    return *hoists, _write_early(write, reached), *moves


def _names_a_constant(write: EnvWrite) -> bool:
    """Such as `config.CARD`, or a variable of the main guard, where the walk finds one value for it."""
    is_name = write.value_site and re.fullmatch(r"[\w.]+|str\([\w.]+\)", write.value_site.text)
    return bool(is_name) and len(write.values) == 1 and write.values[0].known


def _why_it_must_stay(write: EnvWrite) -> str | None:
    if write.in_uncalled_function:
        return "nothing is seen to call this function, so it is unknown when it should take effect"
    if write.in_worker:
        return "the write belongs to a worker process"
    if _is_loaded(write):
        return "the file may set other variables too"
    return None


def _hoist(write: EnvWrite, above: Site) -> Repair | NoRepair:
    for earlier in write.overwrites:
        if _would_win(earlier, write, above):
            return NoRepair(f"the write at {earlier.site.seen_from(write.site)} would then replace this one")
    safe = write.position == "module" and write.is_constant and write.is_only_write
    hoist = intents.Hoist(write.site.span, above.span)
    return Repair(f"set it above {_where(above, write)}", (hoist,), safe)


def _write_early(write: EnvWrite, causes: list[Reached]) -> Repair | NoRepair:
    """In a function, the write stays as well, since that may have other callers."""
    if not write.has_plain_callers:
        return NoRepair("the write runs only when its callers take some branch")
    is_top_level = not write.trace or write.trace[-1].is_import
    home = (
        write.site
        if is_top_level
        else next((step.site for step in reversed(write.trace) if step.top_level), write.site)
    )
    steps = [step for cause in causes for step in cause.trace if step.top_level]
    sites = [step.site for step in steps if step.site.path == home.path]
    if not sites:
        return NoRepair("what it must come before is in another file")
    above = min(sites, key=lambda site: site.span.line)
    is_moved = is_top_level and write.is_only_write
    early = intents.WriteEarly(
        above.span, write.site.span, tuple(write.options.items()), write.under_main_guard, not is_moved
    )
    return Repair(f"work out the value first, and set it above {_where(above, write)}", (early,), False)


def _would_win(earlier: EnvWrite, write: EnvWrite, above: Site) -> bool:
    """Whether an earlier write of another value is sure to run after the hoisted one."""
    if earlier.position == "conditional" or "setdefault" in earlier.site.text:
        return False
    if {each.key for each in earlier.values} == {each.key for each in write.values}:
        return False
    way = (*(step.site for step in earlier.trace), earlier.site)
    in_this_file = next((site for site in way if site.path == write.site.path), None)
    return in_this_file is not None and in_this_file.span.line >= above.span.line


def _first_import(write: EnvWrite, causes: list[Reached]) -> Step | None:
    """The first top-level statement of the write's own file that leads to one of the causes."""
    shared = {step.site for step in write.trace}
    steps = (
        step
        for cause in causes
        for step in cause.trace
        if step.top_level and step.site.path == write.site.path and step.site not in shared
    )
    return min(steps, key=lambda step: step.site.span.line, default=None)


def _first_own_step(write: EnvWrite, cause: Reached) -> Step:
    """Where the way to the cause parts from the way to the write."""
    shared = {step.site for step in write.trace}
    return next((step for step in cause.trace if step.site not in shared), cause.trace[-1])


def _where(site: Site, write: EnvWrite) -> str:
    cell, line = site.location[:2]
    return f"line {line}" if site.path == write.site.path and cell is None else site.seen_from(write.site)


def _from_outside(write: EnvWrite) -> str:
    value = next((str(each.value) for each in write.values if each.known and each.value is not None), "...")
    value = value if device_part(value) == value else "..."
    entry = (write.trace[0].site if write.trace else write.site).piece.label
    if entry.endswith(".ipynb"):
        return f"begin the notebook with `%env {write.name}={value}`"
    if not re.fullmatch(r"[\w.,:=/-]+", value):
        value = f'"{value}"'
    if entry.endswith("/__main__.py"):
        entry = f"-m {entry.split('/')[-2]}"
    elif write.in_uncalled_function or entry.endswith("__init__.py"):
        entry = "..."
    return f"set it in the shell instead: `{write.name}={value} python {entry}`"

"""Tell which conditions are about the machine, such as `args.cuda` and `x.is_cuda`.

Programs test for a card in many ways, which agree when they run. So two such conditions are never taken to
be independent.
"""

from devlint.model.facts import NamingRole
from devlint.model.placements import CUDA, HOST
from devlint.summaries.core import guards
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    NONE,
    AnyOf,
    Condition,
    Const,
    Derived,
    Device,
    Guard,
    Symbol,
    Unknown,
    Value,
    constant,
    name_of,
)


def conditions(f: Frame, guard: Guard) -> Guard:
    """Those that ask for a device, or whether something is a tensor at all."""
    return tuple([each for each in guard if _has_word(f, each.subject, "machine_test")]) if guard else ()


def may_rule_out_gpu(f: Frame, guard: Guard, shown: Guard = ()) -> bool:
    """Whether a guard asks about the machine in any way but plainly for a GPU, or as `shown` does."""
    return not all(each in shown or _asks_for_gpu(f, each, shown) for each in conditions(f, guard))


def _asks_for_gpu(f: Frame, condition: Condition, shown: Guard) -> bool:
    subject = condition.subject
    if type(subject) is AnyOf:
        return not all(may_rule_out_gpu(f, each, shown) for each in subject.guards)
    is_count = type(subject) is Derived and subject.operator == ">" and constant(subject.parts[1]) == 1
    if is_count or f.catalog.has_word("several_cards", name_of(subject)):
        return True
    if type(subject) is Derived and subject.operator == "==":
        compared = constant(subject.parts[1])
        return compared == (CUDA if condition.outcome else HOST)
    is_flag = type(subject) in (Symbol, Unknown) or getattr(subject, "operator", "") in (
        "attribute",
        "built with",
    )
    return is_flag and f.catalog.looks_like(
        "wants_gpu" if condition.outcome else "wants_host", name_of(subject)
    )


def may_concern(f: Frame, guard: Guard) -> bool:
    """Whether a guard may depend on the machine in any way, as tests of the rank and the precision do."""
    return any(
        _has_word(f, each.subject, role) for each in guard for role in ("machine_test", "device_option")
    )


def is_free(f: Frame, guard: Guard) -> bool:
    """Whether a user can make a guard hold on any machine: by leaving an argument out, or by a setting."""
    return not may_concern(f, guard) and all(_is_free(each.subject) for each in guard)


def _is_free(subject: Value) -> bool:
    if type(subject) is AnyOf:
        return any(all(_is_free(each.subject) for each in guard) for guard in subject.guards)
    if type(subject) is Derived and subject.operator == "is" and subject.parts[1] == NONE:
        return True
    if type(subject) is Derived and subject.operator in ("==", "in", "<", ">", "<=", ">="):
        return _is_choice(subject) or all(type(each) is Const or _is_free(each) for each in subject.parts)
    return getattr(subject, "kind", "") == "option" or getattr(subject, "operator", "") == "built with"


def _is_choice(test: Derived) -> bool:
    """It compares a string with what an object was built with, as `self.args.arch == "resnet"` does."""
    operators = {getattr(each, "operator", "") for each in guards.leaves(test)}
    return any(map(_is_text, test.parts)) and "built with" in operators and "element" not in operators


def _has_word(f: Frame, subject: Value, role: NamingRole) -> bool:
    known, key = f.program.answers, (subject.key, role)
    if key not in known:
        known[key] = any(
            type(each) is Device or f.catalog.has_word(role, each.value if _is_text(each) else name_of(each))  # type: ignore[attr-defined]
            for each in guards.leaves(subject)
        )
    return known[key]


def _is_text(value: Value) -> bool:
    return type(value) is Const and isinstance(value.value, str)

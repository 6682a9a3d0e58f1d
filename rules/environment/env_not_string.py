from collections.abc import Iterator

from devlint.rule_api import EnvWrite, NoRepair, Problem, Repair, Severity, intents, rule

_NAMES = {
    "int": "an int",
    "float": "a float",
    "bool": "a bool",
    "list": "a list",
    "tuple": "a tuple",
    "range": "a range",
}
_TAKE_TRUE_OR_FALSE = ("TF_FORCE_GPU_ALLOW_GROWTH", "XLA_PYTHON_CLIENT_PREALLOCATE")
"""The other switches take 1 or 0."""


@rule("DEV105", "env-not-string", Severity.ERROR)
def env_not_string(write: EnvWrite) -> Iterator[Problem]:
    """A device variable is given a number, a list or a bool.

    The environment holds only strings, so the write raises `TypeError`. It often goes unnoticed when it is an
    option's default, or under a flag.

    ## Bad

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = [0, 1]
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"
    ```

    ## Fix

    Safe: `str(...)` for a number, a join for a list, and the spelling that the variable's reader accepts for a
    bool.
    """
    wrong = next((value.type for value in write.values if value.type in _NAMES), None)
    if write.facts and wrong:
        before, after = _conversion(write, wrong)
        yield Problem(
            write.site,
            f"{write.name} is given {_NAMES[wrong]}, which raises TypeError: the environment holds only strings",
            f"convert it: {before}...{after}",
            write.trace,
            _convert(write, wrong),
        )


def _conversion(write: EnvWrite, kind: str) -> tuple[str, str]:
    if kind == "bool":
        return ("str(", ").lower()") if write.name in _TAKE_TRUE_OR_FALSE else ("str(int(", "))")
    return ("str(", ")") if kind in ("int", "float") else ('",".join(map(str, ', "))")


def _convert(write: EnvWrite, kind: str) -> Repair | NoRepair:
    site, is_mask = write.value_site, any(fact.role == "mask" for fact in write.facts)
    is_number = kind in ("int", "float")
    agree = {"int", "float", "str", None} if is_number else {kind}
    if site is None:
        return NoRepair("the value is not written out here")
    if any(value.type not in agree for value in write.values):
        return NoRepair("the value can be of several types")
    if not is_number and is_mask == (kind == "bool"):
        return NoRepair(f"it is not clear what {_NAMES[kind]} means for this variable")
    if site.is_literal:
        value = write.values[0].value
        text = (
            str(value)
            if is_number
            else str(value).lower()
            if write.name in _TAKE_TRUE_OR_FALSE
            else "01"[bool(value)]
        )
        return Repair(f'write "{text}"', (intents.ReplaceString(site.span, text),), safe=True)
    return Repair(
        "convert the value to a string", (intents.Wrap(site.span, *_conversion(write, kind)),), safe=True
    )

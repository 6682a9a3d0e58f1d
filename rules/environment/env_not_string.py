import re
from collections.abc import Iterator

from devlint.rule_api import EnvWrite, Help, NoRepair, Problem, Repair, Severity, intents, rule

from ..literals import taker_of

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
_ALWAYS_RAISE = ("os.environ", "os.environ.update", "os.putenv")
"""`setdefault` raises only where the variable is not set, and a dict may have other uses."""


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

    It writes `str(...)` for a number, a join for a list, and the spelling that the variable's reader accepts
    for a bool. Safe for a literal that is written straight into `os.environ`, unless a handler may be
    catching the error. Otherwise unsafe.
    """
    wrong = next((value.type for value in write.values if value.type in _NAMES), None)
    if write.facts and wrong:
        message = f"{write.name} is given {_NAMES[wrong]}, which raises TypeError"
        yield Problem(
            write.site,
            f"{message}: the environment holds only strings",
            Help(_advice(write, wrong)),
            write.trace,
            _convert(write, wrong),
            kind=f"{wrong} in {write.name}",
        )


def _advice(write: EnvWrite, kind: str) -> str:
    if (text := _written_out(write)) is not None:
        return f'write "{text}"'
    value = write.value_site.brief if write.value_site else ""
    before, after = _conversion(write, kind)
    return f"write {before}{value if re.fullmatch(r'.{1,40}', value) else '...'}{after}"


def _conversion(write: EnvWrite, kind: str) -> tuple[str, str]:
    if kind == "bool":
        return ("str(", ").lower()") if write.name in _TAKE_TRUE_OR_FALSE else ("str(int(", "))")
    return ("str(", ")") if kind in ("int", "float") else ('",".join(map(str, ', "))")


def _written_out(write: EnvWrite) -> str | None:
    """The string for a value that is spelled at the write: a number, a bool or a list of numbers."""
    written = write.value_site.text if write.value_site else ""
    if written in ("True", "False"):
        return written.lower() if write.name in _TAKE_TRUE_OR_FALSE else str(int(written == "True"))
    if re.fullmatch(r"-?\d+(?:\.\d+)?", written):
        return written
    if re.fullmatch(r"[(\[]?\s*(?:\d+\s*,\s*)*\d+[\s,]*[)\]]?", written):
        return ",".join(re.findall(r"\d+", written))
    return None


def _convert(write: EnvWrite, kind: str) -> Repair | NoRepair:
    site, is_mask = write.value_site, any(fact.role == "mask" for fact in write.facts)
    is_number = kind in ("int", "float")
    agree = {"int", "float", "str", None} if is_number else {kind}
    if site is None:
        return NoRepair("the value is not written out here")
    if any(value.type not in agree or (is_number and value.items) for value in write.values):
        return NoRepair("the value can be of several types")
    if not is_number and is_mask == (kind == "bool"):
        return NoRepair(f"it is not clear what {_NAMES[kind]} means for this variable")
    text = _written_out(write)
    edit = (
        intents.Wrap(site.span, *_conversion(write, kind))
        if text is None
        else intents.ReplaceString(site.span, text)
    )
    safe = text is not None and site.statement == write.site.statement and taker_of(site) in _ALWAYS_RAISE
    return Repair(_advice(write, kind), (edit,), safe)

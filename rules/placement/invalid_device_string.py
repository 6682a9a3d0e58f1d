import re
from collections.abc import Iterator

from devlint.rule_api import DeviceNamed, Help, NoRepair, Problem, Repair, Severity, Trigger, intents, rule

from ..literals import taker_of
from ..quoting import device_part

_SPELLINGS = [f"{word}{number}" for word in ("cuda", "gpu", "cpu") for number in ("", *range(8))]
_WHERE_DEVICES_GO = (
    r"""(?:(?:[Dd]ev|DEV|location)\w*["'\]]*\s*[(=:]\s*|\.to\(|default=|return |else |[A-Z_] = )"""
)
_NOT_TORCHS_OWN = (
    r"""["'](?!(?:cuda|cpu)(?::(?:0|[1-9]\d*))?["']|/[gc]pu:\d+["'])[ /]?(?i:cuda|gpu|cpu)[-\d\s:,_]*["']"""
)
_COMPUTED = r"""cuda:(?:[{%]|["'] \+)"""
_TRIGGERS = (
    Trigger(
        (*_SPELLINGS, *map(str.upper, _SPELLINGS), "Cuda", "Gpu"),
        rf"{_NOT_TORCHS_OWN}(?= if )|{_WHERE_DEVICES_GO}(?<!devices\(){_NOT_TORCHS_OWN}",
        only_with=("torch", "tensorflow", "lightgbm", "xgboost"),
        needs_callers=False,
        screen=_NOT_TORCHS_OWN,
    ),
    Trigger(
        ("device",),
        r"""\.device\(\s*["'](?!/|(?:cuda|cpu|meta|mps|xpu|hpu|npu|xla|mlu|musa)\b)"""
        r"""|\.device\((?<=tf\.device\()\s*(?:\d|["']cuda|["']/[gc]pu(?:\d|:\d+,))""",
        needs_callers=False,
    ),
    # A string that is put together, in a script or from a list of ids.
    Trigger(("argparse", "__main__"), _COMPUTED, needs_callers=False),
    Trigger(("cuda",), rf"^\S[^\n]*{_COMPUTED}", ("torch",), needs_callers=False, screen=_COMPUTED),
    Trigger(("cuda", "gpu"), r"""["'](?:gpu:[{%]|\d+, ?\d[\d, ]*["'])""", ("torch",), needs_callers=False),
    Trigger(("lightgbm", "xgboost"), r"""device(?:_type)?["']?\]?\s*[:=]""", needs_callers=False),
    Trigger(
        ("LOCAL_RANK", "SLURM_LOCALID"),
        r"""(?:[=\[] ?|\((?<!int\())(?:os\.)?(?:environ\[|environ\.get\(|getenv\()"""
        r"""["'](?:LOCAL_RANK|SLURM_LOCALID)""",
        only_with=("torch",),
        needs_callers=False,
        screen=r"""LOCAL(?:_RANK|ID)["']""",
    ),
    # Libraries that refuse some of torch's own spellings.
    Trigger(
        ("WhisperModel", "ctranslate2", "modelscope", "paddle", "paddleocr"),
        r"""device\s*[=(]|WhisperModel\(""",
        only_with=("faster_whisper", "ctranslate2", "modelscope", "paddle", "paddleocr"),
        needs_callers=False,
    ),
)


@rule("DEV402", "invalid-device-string", Severity.ERROR, triggers=_TRIGGERS)
def invalid_device_string(named: DeviceNamed) -> Iterator[Problem]:
    """A device is spelled in a way that its library rejects.

    Each library has its own form. torch takes `"cuda:0"` and one card only; `tf.device` takes `"/gpu:0"`;
    LightGBM takes `"gpu"` in any case and no index; XGBoost takes `"cuda:0"` but not `"GPU"`. The fault often
    hides in a branch that runs only on a machine with a GPU. `LOCAL_RANK` is a string such as `"0"`, which
    torch rejects too.

    ## Bad

    ```python
    import torch

    device = torch.device("gpu" if torch.cuda.is_available() else "cpu")
    ```

    ## Good

    ```python
    import torch

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    ```

    ## Fix

    The device is respelled where it has one reading, and a rank is converted with `int(...)`. Safe for a
    literal that is the whole argument of one of torch's functions, as in `torch.device("gpu")`, unless a
    handler may be catching the error. Otherwise unsafe.
    """
    if named.is_valid:
        return
    device, syntax = named.device, named.syntax
    if named.variable:
        yield _left_a_string(named)
        return
    text = device.text or ""
    meant = next(
        (found.expand(new) for pattern, new in syntax.respell if (found := re.fullmatch(pattern, text))), None
    )
    fix: Repair | NoRepair = NoRepair(
        "the value is not a literal" if meant else "the value has no one reading"
    )
    if meant and device.origin and device.origin.is_literal:
        # Other libraries may keep a device, and reject it only once they use it.
        is_torchs = taker_of(device.origin).startswith("torch.")
        safe = is_torchs and device.origin.statement == named.site.statement
        fix = Repair(f'write "{meant}"', (intents.ReplaceString(device.origin.span, meant),), safe)
    shown = repr(device_part(text) if text else device.value) if device.known else "an integer"
    help_ = f'write "{meant}"' if meant else f"name one device, such as {syntax.expected}"
    message = f"{syntax.library} rejects {shown} as a device"
    yield Problem(named.site, message, Help(help_), named.trace, fix, kind=f"{shown} in {syntax.library}")


def _left_a_string(named: DeviceNamed) -> Problem:
    action, written = "convert it with `int(...)`", named.argument_site
    if written and written.text.startswith("[") and len(written.children) == 1:
        written = written.children[0]
    fix: Repair | NoRepair = NoRepair("the value is not written out here")
    if written and len(named.among) < 2:
        # On another path, the same expression may hold a name such as "cpu".
        fix = Repair(action, (intents.Wrap(written.span, "int(", ")"),), safe=False)
    message = f'{named.variable} is a string such as "0", which {named.syntax.library} rejects as a device'
    return Problem(named.site, message, Help(action), named.trace, fix)

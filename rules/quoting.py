"""How much of a value a message may show. Messages go to CI logs, and a value can run on into a secret."""

import re

_FIRST_WORD = r"[A-Za-z_]{1,16}(?![A-Za-z_=]|\w{3})"
_DEVICE_WORD = r"(?i:cuda|gpu|cpu|device|bus|id|first)(?![A-Za-z_=])"
_CARD = r"(?i:gpu|mig)-[0-9a-f-]+(?!\w)|[0-9]{1,4}(?!\w)"
_ABOUT_DEVICES = re.compile(rf"[^\w=#]*(?:{_CARD}|{_FIRST_WORD})?(?:{_CARD}|{_DEVICE_WORD}|[^\w=#])*")


def device_part(value: str) -> str:
    """The start of a value, for as long as it names devices: `0 HF_TOKEN=abc` is shown as `0 ...`."""
    found = _ABOUT_DEVICES.match(value)
    start = found[0] if found else ""
    return value if start == value else f"{start}..."

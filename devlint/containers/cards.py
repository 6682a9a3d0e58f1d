"""Which of the host's cards a container is given."""

import re
from dataclasses import dataclass, field

from devlint.model.masks import Cards

_COUNT = re.compile(r"[1-9][0-9]?")
_CARD = re.compile(r"(?:nvidia\.com/gpu=)?([0-9]{1,2}|GPU-[0-9a-f-]+)")
_DEVICE_FILES = re.compile(r"/dev(?:/?|/nvidia[0-9]+)|nvidia\.com/.*")


def may_be_true(flag: str) -> bool:
    return flag.lower() not in ("", "false", "no", "off")


def counted(count: str) -> Cards:
    return ("",) * int(count) if _COUNT.fullmatch(count) else ()


def listed(names: str) -> Cards:
    found = [each[1] if each else None for each in map(_CARD.fullmatch, names.replace(" ", "").split(","))]
    return () if None in found else tuple(dict.fromkeys(filter(None, found)))


@dataclass
class Devices:
    requests: list[Cards] = field(default_factory=list)
    has_runtime: bool = False
    """It runs under NVIDIA's runtime, which takes the cards from a variable."""
    may_see_others: bool = False
    """It is handed the files of devices, or has settings that are not seen."""
    is_privileged: bool = False
    named: str = ""
    """The list of the host's cards that it asks for, which may be unknown."""

    def hand_over(self, source: str) -> None:
        self.may_see_others |= _DEVICE_FILES.fullmatch(source) is not None

    def are_named_by(self, mask: str) -> bool:
        return (
            mask == self.named != ""
            and len(self.requests) == 1
            and not (self.may_see_others or self.is_privileged)
        )

    def cards(self, own_variable: str | None, image_variable: str | None) -> Cards:
        """A request beats the image's `NVIDIA_VISIBLE_DEVICES`. Against the container's, either may win."""
        if self.may_see_others or self.is_privileged or len(set(self.requests)) > 1:
            return ()
        if not self.requests:
            chosen = image_variable if own_variable is None else own_variable
            return listed(chosen) if chosen and self.has_runtime else ()
        requested = self.requests[0]
        return requested if own_variable is None or len(listed(own_variable)) == len(requested) else ()

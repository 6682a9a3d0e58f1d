import re
from collections.abc import Iterator

from devlint.rule_api import EnvWrite, NoRepair, Problem, Repair, Severity, Shape, Site, intents, rule

from ..masks import MASK, visible_cards

_DEVICE_PREFIX = re.compile(r"(?i)/?(?:device:)?(?:cuda|gpu)\s*:?\s*(?=\d)")
_NUMBERS = re.compile(r"[\s,;\uff0c\u3001]*[0-9]{1,4}(?:[\s,;\uff0c\u3001]+[0-9]{1,4})*[\s,;]*")
_RANGE = re.compile(r"([0-9]{1,2})-([0-9]{1,2})")
_STOPS_AT_A_SPACE = "ASCEND_RT_VISIBLE_DEVICES"
"""By the CANN documentation."""


@rule("DEV104", "invalid-visible-devices", Severity.ERROR)
def invalid_visible_devices(write: EnvWrite) -> Iterator[Problem]:
    """A device mask is written in a form that is misread.

    `CUDA_VISIBLE_DEVICES` takes card numbers or UUIDs with commas between them. Nothing rejects another form:
    `"cuda:0"`, `"[0, 1]"`, `"all"`, `"0,0"` and a stringified `None` hide every card, and `"0 1"`, `"0;1"` and
    `"0-3"` show only the first. `""`, `"-1"`, `"0, 1"` and a literal `"none"` or `"cpu"` do what they say.

    ## Bad

    ```python
    import os

    cards = [0, 1]
    os.environ["CUDA_VISIBLE_DEVICES"] = str(cards)
    ```

    ## Good

    ```python
    import os

    cards = [0, 1]
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, cards))
    ```

    ## Fix

    Safe where the value has one reading and is spelled at the write. Unsafe where it is spelled elsewhere,
    since other code may rely on that form.
    """
    if write.restores or all(fact.role != "mask" for fact in write.facts):
        return
    for value in write.values:
        source = value.source.type if value.source else None
        text = _as_text(value)
        if source == "NoneType" and write.name == MASK:
            message = f'{write.name} becomes "None", which hides every card'
            help_ = "write the variable only if the value is not None"
            yield Problem(
                write.site, message, help_, write.trace, NoRepair("None could mean every card or no card")
            )
        elif source in ("list", "tuple"):
            message = f"{write.name} is given a {source} as text, brackets and all, which hides every card"
            yield Problem(
                write.site,
                message,
                'join the numbers: ",".join(map(str, ids))',
                write.trace,
                _join(write, value),
            )
        elif text is not None and _is_misread(write.name, text, meant := _meaning(text)):
            shown = repr(text) if value.known else "this value"
            cards = visible_cards(text) if write.name == MASK else None
            effect = (
                "is misread"
                if cards is None
                else f"shows only card {cards[0]}"
                if cards and value.known
                else "shows only its first card"
                if cards
                else "hides every card"
            )
            example = meant if meant and value.known else "0,1"
            help_ = (
                "leave the variable unset to show every card"
                if text.lower() == "all"
                else f'write card numbers with commas between them: "{example}"'
            )
            yield Problem(
                write.site,
                f"{shown} in {write.name} {effect}",
                help_,
                write.trace,
                _respell(write, value, meant),
            )


def _as_text(value: Shape) -> str | None:
    """The text, with a number for each unknown part. None if another value there could make it right."""
    if not value.parts or value.known:
        return value.text
    starts_wrong = re.fullmatch(r"(?i)(?:cuda|gpu):|\[", value.parts[0].text or "")
    if not starts_wrong and not all(part.known or part.root.type == "int" for part in value.parts):
        return None
    return "".join(str(part.value) if part.known else str(90 + at) for at, part in enumerate(value.parts))


def _meaning(text: str) -> str | None:
    """The cards that a person would read in a mask, if there is one way to read it."""
    bare = _DEVICE_PREFIX.sub("", re.sub(r"""["'\[\](){}]""", "", text)).strip()
    bare = _RANGE.sub(lambda ends: ",".join(map(str, range(int(ends[1]), int(ends[2]) + 1))) or ends[0], bare)
    if re.fullmatch(r"(?i)gpu-[0-9a-f-]+(?:\s*,\s*gpu-[0-9a-f-]+)*", text.strip()):
        return ",".join(f"GPU{entry.strip()[3:]}" for entry in text.split(","))
    if not _NUMBERS.fullmatch(bare):
        return None
    return ",".join(dict.fromkeys(str(int(number)) for number in re.findall("[0-9]+", bare)))


def _is_misread(name: str, text: str, meant: str | None) -> bool:
    if name != MASK:
        return meant is not None and (text[0] in "[(cC" or (name == _STOPS_AT_A_SPACE and " " in text))
    if meant is not None:
        return visible_cards(text) != meant.split(",")
    mixed = re.fullmatch(r"GPU-[\w-]+,\d+|\d+,GPU-[\w-]+", text)
    return mixed is not None or text.strip().lower() in ("all", "cuda", "gpu", "-")


def _join(write: EnvWrite, value: Shape) -> Repair | NoRepair:
    call = value.origin or write.value_site
    if call is None or len(call.children) != 2 or call.children[0].text != "str":
        return NoRepair("the conversion is not a plain str(...)")
    edits = (
        intents.Replace(call.children[0].span, '",".join'),
        intents.Wrap(call.children[1].span, "map(str, ", ")"),
    )
    only_lists = all(each.source and each.source.type in ("list", "tuple") for each in write.values)
    return Repair("join the numbers with commas", edits, only_lists and _is_at_write(write, call))


def _respell(write: EnvWrite, value: Shape, meant: str | None) -> Repair | NoRepair:
    origin = value.origin
    if meant is None:
        return NoRepair("the value has no one reading")
    if origin is None:
        return NoRepair("the value is not spelled out in the code")
    safe = _is_at_write(write, origin) and len(set(re.findall(r"\d+", value.text or ""))) == len(
        re.findall(r"\d+", value.text or "")
    )
    if origin.is_literal:
        return Repair(f'write "{meant}"', (intents.ReplaceString(origin.span, meant),), safe)
    callee = next(iter(origin.children), None)
    if callee and callee.text.endswith(".join") and callee.children[0].is_literal:
        return Repair("join with commas", (intents.ReplaceString(callee.children[0].span, ","),), safe)
    if prefix := re.match(r"""f["']((?:cuda|gpu):)\{[^{}]*\}["']$""", origin.text):
        return Repair(f'drop "{prefix[1]}"', (intents.Respell(origin.span, prefix[1], ""),), safe)
    return NoRepair("the value is computed")


def _is_at_write(write: EnvWrite, site: Site) -> bool:
    return site.statement == (write.value_site or write.site).statement

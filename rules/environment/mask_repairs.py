"""The repairs of a mask that is misread, made where its value is spelled."""

import re

from devlint.rule_api import EnvWrite, NoRepair, Repair, Shape, Site, intents

JOIN = 'join the numbers with ",".join(map(str, ...))'

_PREFIXED = re.compile(r"""f?["']((?:cuda|gpu):)(?:\{[^{}]*\}["']$|\{0?\}["']\.format\(|%[ds]["']\s*%)""")
_PREFIX_ADDED = re.compile(r"""["']((?:cuda|gpu):)["']\s*\+\s*(.+)""")


def join(write: EnvWrite, value: Shape) -> Repair | NoRepair:
    """For a list that was turned into text as a whole."""
    site = value.origin or write.value_site
    edits: tuple[intents.Intent, ...]
    if site and len(site.children) == 2 and site.children[0].text == "str":
        callee, argument = site.children
        edits = intents.Replace(callee.span, '",".join'), intents.Wrap(argument.span, "map(str, ", ")")
    elif site and (field := re.fullmatch(r"""f["']\{([\w.]+)\}["']""", site.text)):
        edits = (intents.Replace(site.span, f'",".join(map(str, {field[1]}))'),)
    else:
        return NoRepair("the conversion is not a plain str(...)")
    return Repair(JOIN, edits, safe=False)


def respell(value: Shape, meant: str | None) -> Repair | NoRepair:
    if meant is None:
        return NoRepair("the value has no one reading")
    if value.is_default:
        return NoRepair("other code may use the option in this form")
    if value.origin is None:
        return NoRepair("the value is not spelled out in the code")
    if not (found := _respelling(value.origin, meant)):
        return NoRepair("the value is computed")
    message, edit = found
    return Repair(message, (edit,), safe=False)


def _respelling(origin: Site, meant: str) -> tuple[str, intents.Intent] | None:
    if origin.is_literal:
        return f'write "{meant}"', intents.ReplaceString(origin.span, meant)
    callee = next(iter(origin.children), None)
    if callee and callee.text.endswith(".join") and callee.children[0].is_literal:
        return 'join the numbers with ","', intents.ReplaceString(callee.children[0].span, ",")
    if prefix := _PREFIXED.match(origin.text):
        return f'drop "{prefix[1]}"', intents.Respell(origin.span, prefix[1], "")
    if prefix := _PREFIX_ADDED.fullmatch(origin.text):
        return f'drop "{prefix[1]}"', intents.Replace(origin.span, prefix[2])
    return None

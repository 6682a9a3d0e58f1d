"""The inline metadata of a script (PEP 723), which holds for that script alone."""

import re

import tomli

from devlint.model.project import ScriptHeader
from devlint.sources.project.formats.tables import strings

_BLOCK = re.compile(r"^# /// script[ \t]*\r?\n((?:#(?: .*)?\r?\n)+)# ///[ \t]*\r?$", re.MULTILINE)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|\?[^\s;]*")
"""In a URL. A header is cached, and they say nothing about a release."""


def header_of(code: str) -> ScriptHeader | None:
    block = _BLOCK.search(code) if "# /// script" in code else None
    if block is None:
        return None
    try:
        data = tomli.loads(re.sub(r"^# ?", "", block[1], flags=re.MULTILINE))
    except (ValueError, RecursionError) as error:
        return ScriptHeader(fault=str(error))
    lines = (_CREDENTIALS.sub("", line) for line in strings(data, "dependencies"))
    return ScriptHeader(next(strings(data, "requires-python"), ""), tuple(lines))

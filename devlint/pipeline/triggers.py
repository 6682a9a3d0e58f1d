"""The text that makes a place worth walking to: the engine's own events, then the rules' and the models'."""

import re
from collections.abc import Iterator

from devlint.model.facts import Library
from devlint.pipeline.registry import Plugins
from devlint.rule_api import Trigger

_PROCESSES = Trigger(
    (
        "Pool",
        "Process",
        "ProcessPoolExecutor",
        "ProcessPool",
        "ProcessingPool",
        "fork",
        "set_start_method",
        "Manager",
    ),
    r"\b(?:Pool|Process|ProcessPoolExecutor|Process(?:ing)?Pool|fork|set_start_method|Manager)\b(?![\"'])",
)
_ENVIRONMENT = Trigger(
    ("environ", "putenv"),
    r"""(?x) environ \s* (?: \[ (?!\s*["'][^"'\n]*["']\s*\]) [^\n=]* \] \s* \+?=(?!=) | \.update \b | \|= | [ ]as[ ] )
    | (?:environ\.setdefault|putenv) \( (?!\s*["']) | = \s* (?:\w+\.)?environ \s*$""",
)
"""Writes whose name is not spelled out. The others are found by the variable's name."""


def all_triggers(plugins: Plugins, libraries: tuple[Library, ...]) -> tuple[Trigger, ...]:
    own = (trigger for plugin in (*plugins.rules, *plugins.models) for trigger in plugin.triggers)
    return tuple(dict.fromkeys((_PROCESSES, _ENVIRONMENT, *_of_facts(libraries), *own)))


def _of_facts(libraries: tuple[Library, ...]) -> Iterator[Trigger]:
    variables = sorted(
        {name for each in libraries for fact in each.variables if not fact.foreign for name in fact.names}
    )
    read = r"""(?<!get\(["'])(?<!getenv\(["'])"""
    yield Trigger(
        tuple(variables), rf"""\b{read}(?:{"|".join(map(re.escape, variables))})\b(?!["'] (?:not )?in )"""
    )
    for launcher in (launcher for library in libraries for launcher in library.launchers):
        if launcher.methods and launcher.count and launcher.count.keyword:
            yield Trigger((launcher.count.keyword,), rf"\b{launcher.count.keyword}(?:=|[\"'])")
        for name in launcher.names:
            # The last part that names a class or a function, and the package that makes it more than a word.
            called = name.partition("(")[0].rpartition(".")[2]
            if called.isidentifier():
                yield Trigger(
                    (called,), rf"\b{called}(?:\s*[()]| as )", (name.partition(".")[0],) * called.islower()
                )

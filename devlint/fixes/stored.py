"""Intents as text. They wait in the cache, beside their finding, until a fix is asked for."""

import json
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, NamedTuple, get_args

from devlint.model.intents import DeclaredOption, Intent
from devlint.model.shell import ShellSpan
from devlint.model.sites import Site
from devlint.model.spans import Span

_RECORDS: dict[str, Any] = {
    kind.__name__: kind for kind in (*get_args(Intent), DeclaredOption, Span, ShellSpan)
}


class StoredIntent(NamedTuple):
    kind: str
    path: Path
    """The file that it changes."""
    text: str


def store(intent: Intent) -> StoredIntent:
    return StoredIntent(type(intent).__name__, place_of(intent).path, json.dumps(_plain(intent)))


def restore(stored: StoredIntent) -> Intent:
    """In place of each site, it has the site's span."""
    intent: Intent = json.loads(stored.text, object_hook=_built)
    return intent


def place_of(intent: Intent) -> Span:
    """Every intent's first field is the place that it changes."""
    return next(value for value in vars(intent).values() if isinstance(value, Span))


def _plain(value: Any) -> object:
    if isinstance(value, Site):
        return _plain(value.span)
    if isinstance(value, Path):
        return {"Path": [str(value)]}
    if is_dataclass(value) or isinstance(value, tuple | list):
        parts = vars(value).values() if is_dataclass(value) else value
        return {type(value).__name__: list(map(_plain, parts))}
    return value


def _built(record: dict[str, list[Any]]) -> object:
    ((kind, parts),) = record.items()
    if kind == "Path":
        return Path(*parts)
    return _RECORDS[kind](*parts) if kind in _RECORDS else tuple(parts)

"""Records to JSON and back. A cache can arrive with a cloned repository, so it is never pickled."""

import os
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from msgspec import Raw, json

from devlint.pipeline.disk import digest

_path = lru_cache(maxsize=4096)(Path)
_encode = json.Encoder(enc_hook=os.fspath).encode


def encoded(value: object) -> Raw | None:
    """None if it holds text that UTF-8 cannot spell, such as a file's name in another encoding."""
    try:
        return Raw(_encode(value))
    except UnicodeEncodeError:
        return None


@cache
def reader(kind: Any) -> Callable[[bytes | Raw], Any]:
    """A function that makes a `kind` from its JSON, and raises ValueError for anything else."""
    return json.Decoder(kind, dec_hook=lambda _, text: _path(text)).decode


def key_of(*call: object) -> str:
    data = encoded(call)
    return digest(ascii(call).encode() if data is None else memoryview(data))

"""Chooses the release that a pin stands for."""

from collections.abc import Iterator
from functools import cache

from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import InvalidVersion, Version

# Stands for the last release of a series, whose real number a pin such as `<2` does not give.
_LAST = 999


@cache
def admits(specifier: str, release: Version) -> bool:
    return SpecifierSet(specifier).contains(release, prereleases=True)


def newest_admitted(specifier: str, newest: Version) -> Version | None:
    """`newest` if the pin admits it, or else the nearest release that it does. None if it admits none."""
    clauses = SpecifierSet(specifier)
    bounds = (bound for clause in clauses for bound in _bounds(clause))
    admitted = [release for release in (newest, *bounds) if admits(specifier, release)]
    if not admitted:
        return None
    known = [release for release in admitted if release <= newest]
    # `2.0.0rc1` and `2.1.0+cu118` behave as their base releases do.
    return Version((max(known) if known else min(admitted)).base_version)


def _bounds(clause: Specifier) -> Iterator[Version]:
    """The releases at the edges of one clause."""
    try:
        version = Version(clause.version.removesuffix(".*"))
    except InvalidVersion:
        return
    parts = list(version.release)
    yield version
    if clause.operator == "~=":
        yield _release(*parts[:-1], _LAST)
    elif clause.operator == "==" and clause.version.endswith(".*"):
        yield _release(*parts, _LAST)
    elif clause.operator == ">":
        yield _release(*parts, 0, 1)
    elif clause.operator in ("<", "!="):
        while parts and not parts[-1]:
            parts.pop()
        if parts:
            yield _release(*parts[:-1], parts[-1] - 1, _LAST)


def _release(*parts: int) -> Version:
    return Version(".".join(map(str, parts)))

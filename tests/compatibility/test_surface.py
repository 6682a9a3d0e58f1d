"""What was released may be added to, but not removed or changed."""

import json
import sys

import pytest

from tests.compatibility.surface import RELEASED, breaks
from tests.scratch import REPOSITORY, program


def test_the_released_surface_stands():
    # In a process of its own, because rule packages are loaded once and the probe must not reach other tests.
    run = program(REPOSITORY, sys.executable, "-m", "tests.compatibility.surface")
    assert run.status == 0, run.err
    assert breaks(RELEASED, json.loads(run.out)) == []


def test_a_removed_name_fails_and_an_added_one_passes():
    assert breaks({"a": "switch", "b": "switch"}, {"a": "switch", "c": "switch"}) == [
        "b: was switch, is gone"
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(a, b=...)", "(a, c=..., b=...)"),
        ("(a, b)", "(b, a)"),
        ("(a, b=...)", "(a)"),
        ("(a, b=...)", "(a, b)"),
        ("(a, b=...)", "(a, *, b=...)"),
        ("(a)", "(a, /)"),
        ("(a)", "(b)"),
        ("(a)", "(a, *, b)"),
        ("(*names)", "(a=..., *names)"),
        ("attribute", "()"),
        ("env-too-late, error", "env-too-late, warning"),
    ],
)
def test_a_change_fails(old, new):
    assert breaks({"f": old}, {"f": new})


@pytest.mark.parametrize("new", ["(a, b=..., *, c)", "(a, *, b=..., c)", "(a=..., *, c)"])
def test_a_new_default_passes(new):
    assert not breaks({"f": "(a, *, c)"}, {"f": new})

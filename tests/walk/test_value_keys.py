"""Values with equal keys are taken to be equal, so a key must tell apart whatever can differ."""

import pytest

from tests.walk.walking import shown

PRELUDE = """
import lib
x, y = lib.x, lib.y
class Box:
    def first(self): pass
    def second(self): pass
a, b = Box(), Box()
from functools import partial
import os
def each(n): yield n
def other(n): yield n
def around(change, made, use=lib.f):
    before = use(made)
    change(made)
    return before, use(made)
class Child(Box):
    def up(self): return super()
def pick(test, one=x, two=y): return one if test else two
"""


def are_equal(folder, left, right):
    code = f"{PRELUDE}probe.show({left}, {right})"
    first, second = shown(folder, code, lambda call, value: call.identity(value))
    return first == second


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("'a'", "'a'"),
        ("x", "lib.x"),
        ("[1, x]", "[1, x]"),
        ("str(x)", "f'{x}'"),
        ("x + 1", "x + 1"),
        ("x.name[0]", "x.name[0]"),
        ("lib.f(x, k=y)", "lib.f(x, k=y)"),
        ("a.first", "a.first"),
        ("lib.f(j=x, k=y)", "lib.f(k=y, j=x)"),
        ("lib.f(*x, 1, **y)", "lib.f(*x, 1, **y)"),
        ("lib.f(*[x], **{'k': y})", "lib.f(x, k=y)"),
        ("partial(each, n=1)", "partial(each, n=1)"),
        ("each(x)", "each(x)"),
        ("list(x)", "list(tuple(x))"),
        ("','.join(map(str, x))", "','.join([str(n) for n in list(x)])"),
        ("{**x}['k']", "dict({**x})['k']"),
        ("f'{x},{y}'", "str(x) + ',' + str(y)"),
        ("'0,1,%s' % x", "'{},{},{}'.format(0, 1, str(x))"),
        ("format(x)", "str(str(x))"),
        ("'{:>2}'.format(x)", "'{:>2}'.format(x)"),
        ("pick(lib.p)", "pick(lib.p)"),
    ],
)
def test_equal(tmp_path, left, right):
    assert are_equal(tmp_path, left, right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("1", "True"),
        ("1", "'1'"),
        ("x", "y"),
        ("x", "str(x)"),
        ("[x, y]", "[y, x]"),
        ("x - y", "y - x"),
        ("lib.f(x)", "lib.f(y)"),
        ("lib.f(x)", "lib.g(x)"),
        ("x.pop()", "x.pop()"),
        ("a", "b"),
        ("-1", "-2"),
        ("lib.f(j=x)", "lib.f(k=x)"),
        ("lib.f(x)", "lib.f(k=x)"),
        ("lib.f(*x)", "lib.f(*y)"),
        ("lib.f(*x)", "lib.f(**x)"),
        ("lib.f(**x)", "lib.f()"),
        ("lib.f(*x, 1)", "lib.f(*x, 2)"),
        ("partial(lib.f, **x)()", "partial(lib.f, **y)()"),
        ("os.path.join('a', *x)", "os.path.join('a', *y)"),
        ("max(*x)", "max(*y)"),
        ("range(*x)", "range(*y)"),
        ("Box(j=1).unseen", "Box(k=1).unseen"),
        ("a.first", "a.second"),
        ("a.first", "b.first"),
        ("partial(each, 1)", "partial(each, 2)"),
        ("each(x)", "each(y)"),
        ("each(x)", "other(x)"),
        ("Child().up()", "Child().up()"),
        ("[x]", "(x,)"),
        ("[[[[x]]]]", "[[[[y]]]]"),
        ("sorted(x)", "sorted(x, reverse=True)"),
        ("{**x, **dict(lib.z)}['k']", "{**y, **dict(lib.z)}['k']"),
        ("x.to('cuda:0')", "x.to('cuda:1')"),
        ("f'{x}1'", "f'1{x}'"),
        ("'{:>2}'.format(x)", "'{:>3}'.format(x)"),
        ("pick(lib.p)", "pick(lib.q)"),
        ("pick(x == -1, 1, 2)", "pick(x == -2, 1, 2)"),
    ],
)
def test_different(tmp_path, left, right):
    assert not are_equal(tmp_path, left, right)


@pytest.mark.parametrize(
    ("change", "made", "use", "is_same"),
    [
        ("it.append(1)", "[x]", "lib.f", False),
        ("it.append(1)", "list(x)", "lib.f", False),
        ("it.pop()", "list(x)", "len", False),
        ("it.sort()", "list(x)", "','.join", False),
        ("it.update(k=2)", "{'k': 1}", "lib.f", False),
        ("it['j'].update(k=2)", "{'j': {}}", "lib.f", False),
        ("it.update(y)", "dict(x)", "lambda it: 'k' in it", False),
        ("it.update(k=1)", "{'k': 1}", "lib.f", True),
        ("it.copy().append(1)", "list(x)", "lib.f", True),
        ("it.update(j=2)", "dict(x)", "lambda it: it['k']", True),
    ],
)
def test_a_change_between_two_uses(tmp_path, change, made, use, is_same):
    code = f"{PRELUDE}probe.show(*around(lambda it: {change}, {made}, {use}))"
    before, after = shown(tmp_path, code, lambda call, value: call.identity(value))
    assert (before == after) == is_same

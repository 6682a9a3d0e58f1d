"""Python's own parser gives the summaries and the positions that libcst does."""

import pytest

import devlint
from devlint.ir.with_ast import expressions
from tests.ir.front_ends import differences
from tests.marks import FIXTURES
from tests.robustness.programs import program
from tests.sources.fuzz import generators

ALIKE = [
    "x = (1, 2), ((3), (4)), (), ( ), (\n  # (\n  5,\n), ([6], [7])",
    "f(x for x in y); f((x for x in y), 1); f( (a) for a in (b) )",
    "x = (a) and (b ) and [c] and (d or e or f) and g",
    "x = a and (b  # )\n) and c",
    "f(a=1, *b, **c); f(*a, b, c=1)",
    "x[1, 2]; x[(1, 2)]; x[1,]; x[()]; x[1:2, ::3]",
    "del a, b[0]; del (c, d); del e; del f,; del (g,)",
    "é = 'ü' + f(\"中\uff0c\", g('ß'))  # \uff0c",
    'x = f"{a} {b!r} {c:d} {d:>{w}} {e=} {f = !s} {g=:3} {{h}} {i:}"',
    r"""x = f"\t\N{EM DASH}\x41 {a}" 'j' rf'\n{k}' """,
    "x = ('é' f'{f(1)}'\n     f'{f(1)} {f(1)} {(1, 2)}')",
    "x = b'a' b'b', 1j, ..., 0x10, 1_0.5, -1, +1, ~1, " + "9" * 1300,
    "'a' 'b'\nf'c'\nb'd'",
    "x = (a\n  .b(1)\n  .c\n  .d())",
    "if a: b\nelif c: d; e\nelse: f",
    "if (a and\n    b):  # why\n\n    # note\n    c\nelif d:\n    @e\n    def f(): pass",
    "@a.b(1)\n@c\nasync def  f(a, /, b=g(), *c, d, e=2, **f) -> h():\n    async with a as b, c: await d",
    "class A(B, *c, metaclass=M):\n    x: int\n    y: int = 1",
    "try:\n a\nexcept (b.B, (C,)) as e:\n raise D(1) from e\nexcept f()[0]:\n raise\nfinally:\n raise None",
    "def f():\n    global a\n    x = yield\n    yield from (y := lambda a=g(): (yield))",
    "x = {a: b for a, b in c if d if e for f in g}, {**a, 1: 2}, {1}, [*a], 1 < a < 2",
    "a **= 1; a @= b ^ c << d >> e; assert a, b",
    "from ...a.b import (c as d, e)\nfrom . import *\nimport a.b as c, d",
    "for a in b:\n\tcontinue\nelse:\n\tpass\n\x0cwhile a: break",
]
LEFT_TO_LIBCST = [
    "match a:\n    case 1: pass",
    "print 'a'",
    "\N{MICRO SIGN} = 1",
    "x = " + "1 + " * 20_000 + "1",
]


@pytest.mark.parametrize("code", ALIKE, ids=range(len(ALIKE)))
def test_hard_cases(code):
    assert differences(code) == []


@pytest.mark.parametrize("code", LEFT_TO_LIBCST, ids=range(len(LEFT_TO_LIBCST)))
def test_what_is_left_to_libcst(code):
    assert differences(code) is None


def test_the_fields_of_a_long_format_string_are_never_misplaced():
    assert not differences('x = f"""a\n  {f(1)} {g(\n2)}"""\ny = f"a\\\n {f(1)}"')


def test_a_finding_in_text_that_only_python_accepts():
    code = 'import os\n(x): int = 1\nNOTE = f"""{x}"""\nos.environ["CUDA_VISIBLE_DEVICES"] = 1\n'
    assert [(f.code, f.line) for f in devlint.lint_source(code)] == [("DEV105", 4)]


def test_random_programs():
    found = [differences(program(chance)) for chance in generators(25)]
    assert [] in found
    assert not any(found)


def test_the_fixtures():
    texts = (path.read_bytes() for path in sorted(FIXTURES.rglob("*.py"))[::8])
    found = [differences(text.decode()) for text in texts if text.isascii()]
    assert [] in found
    assert not any(found)


def test_a_difference_is_noticed(monkeypatch):
    monkeypatch.setitem(expressions.OPERATORS, expressions.ast.Add, "-")
    assert len(differences("a + b")) == 1

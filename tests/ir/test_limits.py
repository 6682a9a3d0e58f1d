import pytest

from devlint.ir.limits import (
    MAX_ADJACENT_STRINGS,
    MAX_BRANCHES,
    MAX_CHAIN,
    MAX_ITEMS,
    MAX_NESTING,
    exceeded_limit,
)

HALF = MAX_CHAIN // 2 + 10
BRANCHES = "if a: pass\n" + "elif a: pass\n" * (MAX_BRANCHES // 2 + 10)

PAST = {
    "terms": ("x = " + "1 + " * (MAX_CHAIN + 1) + "1", "operators"),
    "terms on many lines": ("x = (" + "1 +\n" * (MAX_CHAIN + 1) + "1)", "operators"),
    "calls": ("x = a" + ".b()" * HALF, "operators"),
    "chains inside chains": ("x = (a" + " + 1" * HALF + ")" + " + 1" * HALF, "operators"),
    "lambdas": ("x = " + "lambda a, b: " * (MAX_CHAIN + 1) + "1", "operators"),
    "terms in an f-string": ('x = f"{' + "1 + " * (MAX_CHAIN + 1) + '1}"', "operators"),
    "brackets": ("x = " + "[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1), "nested"),
    "items": ("x = [" + "(1, 2), " * (MAX_ITEMS // 2 + 1) + "]", "items"),
    "strings": ("x = (" + " r'a'" * (MAX_ADJACENT_STRINGS + 1) + ")", "strings"),
}
WITHIN = {
    "terms": "x = " + "1 + " * (MAX_CHAIN - 1) + "1",
    "many statements": "x = f(1 + 1)\n" * MAX_CHAIN,
    "many short items": "x = [" + "-1.5, " * MAX_CHAIN + "]",
    "many ifs": BRANCHES * 3,
    "brackets": "x = " + "[" * MAX_NESTING + "]" * MAX_NESTING,
    "text": 'x = f"{a} {{' + "(1 + " * MAX_CHAIN * 2 + '}}"',
    "listed strings": "x = [" + "'a',\n" * MAX_ADJACENT_STRINGS * 2 + "]",
    "strings": "x = (" + "'a'\n" * MAX_ADJACENT_STRINGS + ")",
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit(name):
    statement, word = PAST[name]
    code = f"first()\n{statement}\n"
    offset, cause = exceeded_limit(code)
    assert (code.count("\n", 0, offset), word in cause) == (1, True)


def test_the_branches_of_an_if_count_with_those_around_it():
    inner = "".join(f"    {line}\n" for line in BRANCHES.splitlines())
    assert "branches" in exceeded_limit(f"{BRANCHES}else:\n{inner}")[1]


@pytest.mark.parametrize("name", WITHIN)
def test_within_the_limits(name):
    assert exceeded_limit(WITHIN[name] + "\n") is None

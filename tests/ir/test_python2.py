import ast

import pytest

from devlint.ir.outline import quick_mask
from devlint.ir.python2 import as_python3, may_be_python2


@pytest.mark.parametrize(
    "old",
    [
        'print "a", b',
        "if a: print b",
        'print"a" % b,',
        'print >>sys.stderr, "a"',
        'print """a\nb"""',
        "print [a], b",
        'exec "a = 1"',
        "x.cuda(async=True)",
        "a <> 10L",
        "a = 0xFFL",
        "os.chmod(a, 0755)",
        'a = ur"b"',
        'raise ValueError, "why"',
    ],
)
def test_old_syntax_comes_to_parse_with_nothing_moved(old):
    new = as_python3(f"{old}; last()\n")
    assert new.index("last()") == len(old) + 2
    assert ast.parse(new).body


def test_strings_and_comments_are_left_alone():
    code = 'a = "print b <> 010"  # async=1L\n'
    assert as_python3(code) == code


@pytest.mark.parametrize(
    ("code", "is_suspect"),
    [
        ('print "a"', True),
        ("print a", True),
        ("x.cuda(async=True)", True),
        ("from pprint import pprint", False),
        ("from .pipeline_sprint import Sprint", False),
        ("from rich import print as show", False),
        ("log = print if loud else None", False),
        ("run(is_async=True)", False),
    ],
)
def test_the_quick_test(code, is_suspect):
    assert may_be_python2(quick_mask(code)) == is_suspect

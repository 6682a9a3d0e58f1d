import ast
import io
import tokenize
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devlint.linter.add_noqa import noqa_edits
from devlint.linter.directives import Suppressions
from devlint.linter.line_ends import line_ends
from devlint.sources.text.source import load_source
from tests.scratch import finding, fuzz, notebook

SCRIPT, NOTEBOOK = Path("/p/a.py"), Path("/p/a.ipynb")


def is_suppressed(text, found):
    return bool(Suppressions(load_source(found.path, text.encode())).hits(found))


@pytest.mark.parametrize(
    "comment",
    [
        "# noqa",
        "#NOQA",
        "# noqa:DEV101",
        "# noqa: E402, DEV101 because",
        "# noqa: E402 DEV101",
        "# noqa: DEV1",
        "# type: ignore  # noqa: DEV101",
        "# devlint: ignore",
        "# devlint: ignore[DEV101]",
        "# devlint:ignore [DEV102, env-after-import] because",
    ],
)
def test_comments_that_suppress(comment):
    assert is_suppressed(f"x = 1  {comment}\n", finding(SCRIPT))


@pytest.mark.parametrize(
    "text",
    [
        "x = 1  # noqa: E402",
        "x = 1  # noqa: DEV102",
        "x = 1  # noqa: DEV1011",
        "x = 1  # noqas",
        "x = 1  # devlint: ignored",
        "x = 1  # devlint: ignore[]",
        "x = 1  # devlint: ignore[DEV102",
        "x = 1  # flake8: noqa",
        "x = 1\n# noqa",
        "x = '# noqa'",
        'x = f"{d["# noqa"]}"',
        "x = '''\n# devlint: ignore-file\n'''",
        "x = 1\n# devlint: ignore-file[DEV102]",
    ],
)
def test_text_that_does_not(text):
    assert not is_suppressed(text, finding(SCRIPT))


@pytest.mark.parametrize("line", range(5))
def test_any_line_of_the_statement_and_no_other(line):
    lines = ["a", "f(", "  1,", ")", "b"]
    lines[line] += "  # noqa: DEV101"
    assert is_suppressed("\r\n".join(lines), finding(SCRIPT, 3, statement_lines=(2, 4))) == (1 <= line <= 3)


@pytest.mark.parametrize("comment", ["# devlint: ignore-file", "# devlint: ignore-file[DEV101]"])
def test_whole_files(comment):
    assert is_suppressed(f"x = 1\n\n{comment}\n", finding(SCRIPT))
    assert is_suppressed(notebook("x = 1", comment), finding(NOTEBOOK, cell=2))


def test_notebooks_count_lines_in_their_cell():
    text = notebook(
        "x = '''", "y = 1  # noqa", "z = 1", "%env A=1  # noqa", "# noqa\n%env A=1", "# noqa\nz = 1"
    )
    places = [(3, 1), (4, 1), (5, 1), (6, 2), (7, 2)]
    verdicts = [is_suppressed(text, finding(NOTEBOOK, line, cell=cell)) for cell, line in places]
    assert verdicts == [True, False, True, True, False]


STATEMENTS = (
    "x = 1",
    "x = '# noqa'",
    "x = \"it's\"  # isn't",
    "x = 1  # noqa: E501 why",
    "x = 1  # devlint: ignore[DEV102]\t",
    "x = '''\n# noqa\n'''",
    "x = 1 + \\\n  2",
    "x = 'a\\\n#b'",
    "f(\n  1,  # one\n)",
    'x = f"{y:#x} {{ {z!r:>{w}}"',
    "x = r'\\\\' 'é😀'",
)


@fuzz
@given(
    statements=st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=6),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_comments_are_pythons_and_adding_noqa_changes_no_code(statements, line_end):
    text = "\n".join(statements)
    source = load_source(SCRIPT, text.replace("\n", line_end).encode())
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    assert line_ends(source).comments == dict(
        token.start for token in tokens if token.type == tokenize.COMMENT
    )

    tree = ast.parse(text)
    findings = [finding(SCRIPT, s.lineno, statement_lines=(s.lineno, s.end_lineno)) for s in tree.body]
    assert not any(is_suppressed(text, each) for each in findings)
    edited = source.edited(noqa_edits(source, findings)[0]).decode()
    assert all(is_suppressed(edited, each) for each in findings)
    assert ast.dump(ast.parse(edited)) == ast.dump(tree)


PIECES = ("#", " ", "noqa", ":", "DEV1", ",", "devlint", "ignore", "-file", "[", "]", "'", '"""', "\\", "\n")


@fuzz
@given(st.lists(st.sampled_from([*PIECES, "# noqa: ", "# devlint: ignore[", "f'{", "%", "!", "\r", "é"])))
def test_any_text_gives_suppressions_that_point_at_themselves(pieces):
    text = "".join(pieces)
    for source in (load_source(SCRIPT, text.encode()), load_source(NOTEBOOK, notebook(text).encode())):
        for suppression in Suppressions(source).all:
            line = source.lines[suppression.span.line - 1]
            assert line[suppression.span.column] == "#"
            assert all(line.startswith(each.text, each.column) for each in suppression.selectors or ())

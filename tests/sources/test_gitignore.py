"""A walk leaves out exactly what git does."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from devlint.sources.project.discovery import list_folder
from devlint.sources.project.projects import Reason, Root
from tests.scratch import fuzz, git, write

FOLDERS = ("", "a/", "b/", "a/a/", "a/b/", "a/b/a/")
PATTERNS = (
    *("a", "b/", "/a", "/b/", "a/b", "a/b/", "a/*", "*", "*/", "*.py", "x.py", "/x.py", "a/x.py", "*/x.py"),
    *("**/b", "**/b/x.py", "a/**/y.py", "[xy].py", "?.py", "x.py  ", "#x.py", "[", "\\", ""),
)
ignore_file = st.lists(
    st.tuples(st.sampled_from(["", "!"]), st.sampled_from(PATTERNS)).map("".join), max_size=4
)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("tree"), {f"{f}{n}.py": "" for f in FOLDERS for n in "xy"})
    git(folder, "init")
    return folder


@fuzz
@given(outer=ignore_file, inner=ignore_file, line_end=st.sampled_from(["\n", "\r\n"]))
@example(outer=["*", "!*/", "!x.py"], inner=[], line_end="\n")
@example(outer=["*.py", "!**/b"], inner=["!y.py"], line_end="\n")
def test_agrees_with_git(tree, outer, inner, line_end):
    write(tree, {".gitignore": line_end.join(outer), "a/.gitignore": line_end.join(inner)})
    listed = git(tree, "ls-files", "--others", "--exclude-standard", "*.py").out.split()
    walked = list_folder(tree, Root(tree, Reason.MARKED), lambda _: False).files
    assert sorted(path.relative_to(tree).as_posix() for path in walked) == sorted(listed)

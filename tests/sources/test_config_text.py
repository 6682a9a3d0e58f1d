"""The text of a settings, pins or baseline file."""

import pytest

from devlint.sources.project.config_text import decode_config

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["", "six\n", "# “für” 5 €\nexclude = ['données']\n", "été/\n"])
def test_saved_forms(text, line_end, encoding):
    assert decode_config(text.replace("\n", line_end).encode(encoding)) == text


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("comment", ["Reshape层", "███████╗╚██████╔╝██║ ╚████║"])
def test_unicode_is_read_however_odd_it_looks(comment, encoding):
    text = f"# {comment}\ntorch==1.4\n"
    assert decode_config(text.encode(encoding)) == text


@pytest.mark.parametrize(("comment", "encoding"), [("安装依赖", "gbk"), ("依存、パッケージ", "shift_jis")])
def test_a_comment_in_another_encoding_costs_no_pin(comment, encoding):
    assert decode_config(f"# {comment}\ntorch==1.4\n".encode(encoding)).endswith("\ntorch==1.4\n")

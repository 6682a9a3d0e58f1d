"""Scripts: decoding, positions and edits."""

import pickle
from pathlib import Path

import pytest

from devlint.model.spans import Location, Span
from devlint.sources.text import source as source_module
from devlint.sources.text.lexing import exact_mask
from devlint.sources.text.source import UnreadableFile, load_source

PATH = Path("/project/a.py")


def unreadable(data):
    with pytest.raises(UnreadableFile) as caught:
        load_source(PATH, data)
    return caught.value


@pytest.mark.parametrize(
    "head, encoding",
    [
        ("", "utf-8"),
        ("", "utf-8-sig"),
        ("# coding: utf-8-unix\n", "utf-8-sig"),
        ("# -*- coding: latin-1 -*-\n", "latin-1"),
        ("#!/bin/python\n# vim: fileencoding=gbk\n", "gbk"),
        ("x = 1\n# coding: gbk\n", "utf-8"),
        ("# Jörg, coding: latin-1\n", "latin-1"),
        ("# Jörg\n# coding: iso-latin-1-dos\n", "latin-1"),
        ("# coding: utf8\n", "utf-8-sig"),
        ("#\n#\n# coding: gbk\n", "utf-8"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", ["", "\n"])
def test_saved_forms(head, encoding, newline, last):
    def saved(body):
        return (head + body + last).replace("\n", newline).encode(encoding)

    source = load_source(PATH, saved("\f\né = 1"))
    line = head.count("\n") + 2
    assert source.code == head + "\f\né = 1\n"
    assert (source.blocks, source.line_text(None, line)) == (((1, line),), "é = 1")
    span = Span(PATH, line, 4, line, 5)
    assert source.locate(span) == Location(None, line, 5, line, 6)
    assert source.edited([source.edit(span, "2\nb")]) == saved("\f\né = 2\nb")
    assert source.edited([source.edit(Span(PATH, line, 0, line + 1, 0), "")]) == saved("\f")
    assert source.edited([source.edit(Span(PATH, line + 1, 0, line + 1, 0), "c\n")]) == saved("\f\né = 1\nc")


def test_mixed_line_ends_and_unicode_separators():
    source = load_source(PATH, "a\r\nb # \u2028\x85\rc\n".encode())
    assert source.lines == ["a", "b # \u2028\x85", "c"]
    assert source.edited([source.edit(Span(PATH, 3, 0, 3, 1), "d")]) == "a\r\nb # \u2028\x85\rd\n".encode()


def test_a_character_with_two_spellings_keeps_its_own():
    source = load_source(PATH, b"# coding: cp932\nx = '\x87\x90', 1\n")
    assert (
        source.edited([source.edit(Span(PATH, 2, 9, 2, 10), "2")]) == b"# coding: cp932\nx = '\x87\x90', 2\n"
    )


def test_overlapping_edits_are_an_error():
    source = load_source(PATH, b"abc\n")
    with pytest.raises(ValueError, match="overlap"):
        source.edited([source.edit(Span(PATH, 1, column, 1, column + 2), "") for column in (0, 1)])


@pytest.mark.parametrize(
    "data, cause, place, salvaged",
    [
        (b"x = 1\r\ny = 2  # \xd6\xd0\xce\xc4\n", "0xd6 is not valid UTF-8", (2, 10), True),
        (b'x = """\n\xe9"""\n', "no encoding is declared", (2, 1), True),
        (b"caf\xe9 = 1\n", "0xe9", (1, 4), False),
        (b"# coding: ascii\n# \xc3\xa9\n", "not valid ASCII", (2, 3), True),
        (b"# coding: uft-8\n", "unknown encoding 'uft-8'", (1, 11), True),
        (b"# coding: rot13\n", "'rot13'", (1, 11), True),
        (b"# coding: utf-16\n", "'utf-16'", (1, 11), True),
        (b"\xef\xbb\xbf# coding: gbk\n", "byte order mark", (1, 11), True),
        (b"x\n\x7fELF\0", "binary", (2, 5), False),
        ("x = 1".encode("utf-16"), "UTF-16", (1, 1), False),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS", (1, 1), False),
    ],
)
def test_unreadable(data, cause, place, salvaged):
    error = pickle.loads(pickle.dumps(unreadable(data)))
    assert cause in error.cause
    assert (error.location.line, error.location.column) == place
    assert (error.salvaged is not None) == salvaged


def test_a_salvaged_file_is_edited_around_its_bad_bytes():
    source = unreadable(b"x = '\xe9', 1\n").salvaged
    assert source.code == "x = '\ufffd', 1\n"
    assert source.edited([source.edit(Span(PATH, 1, 9, 1, 10), "2")]) == b"x = '\xe9', 2\n"


def test_size_limit(monkeypatch):
    monkeypatch.setattr(source_module, "MAX_CODE_BYTES", 2**20)
    assert "limit of 1 MiB" in unreadable(b"#" * (2**20 + 1)).cause


@pytest.mark.parametrize(
    "string", ["'#'", r"'\''", "'''a\n'b'''", "'{d['#']:#x}{{'", r"'\{a}\N{DASH}'", "'{a:{w}}'"]
)
def test_mask_finds_the_end_of_a_string(string):
    assert exact_mask(f"f{string} + x # 'c") == "f" + '"' * len(string) + " + x ####"

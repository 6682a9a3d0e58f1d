import json
import tracemalloc
from pathlib import Path

import pytest

from devlint.model.spans import Location, Span
from devlint.sources.text.source import UnreadableFile, load_source
from tests.sources.fuzz import generators

PATH = Path("/project/study.ipynb")
OUTPUT = {"data": {"text/html": ['<a href="x">\\', '"source": ["]}'], "n": -1.5e3}, "ok": True}


def cell(text, kind="code", as_list=True, **metadata):
    source = text.splitlines(keepends=True) if as_list else text
    return {"source": source, "outputs": [OUTPUT], "cell_type": kind, "metadata": metadata}


def book(*cells, **metadata):
    return {"cells": list(cells), "metadata": metadata, "nbformat": 4}


def load(document):
    return load_source(PATH, json.dumps(document).encode())


STYLES = {
    "jupyter": lambda d: json.dumps(d, indent=1, ensure_ascii=False).encode() + b"\n",
    "kaggle": lambda d: json.dumps(d, separators=(",", ":")).encode(),
    "escaped": lambda d: json.dumps(d, indent=2).replace("<", "\\u003c").replace("/", "\\/").encode(),
    "windows": lambda d: (
        json.dumps(d, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig")
    ),
}


def test_every_cell_counts():
    source = load(
        book(cell("# T", "markdown"), cell("a\n  !ls \\\n x"), cell(""), cell("b\r\nc", as_list=False))
    )
    assert source.lines == ["a", "  !ls \\", " x", "", "b", "c"]
    assert (source.blocks, source.magic_lines) == (((1, 3), (4, 4), (5, 6)), {2, 3})
    assert source.locate(Span(PATH, 6, 0, 6, 1)) == Location(4, 2, 1, 2, 2)
    assert source.locate(Span(PATH, 2, 20, 2, 25)) == Location(2, 2, 3, 3, 3)
    assert [source.line_text(4, 2), source.line_text(4, 3), source.line_text(1, 1)] == ["c", "", ""]


@pytest.mark.parametrize(
    "metadata", [{"kernelspec": {"language": "R"}}, {"language_info": {"name": "julia"}}]
)
def test_another_language(metadata):
    source = load(book(cell("x <- 1"), **metadata))
    assert (source.code.strip(), source.blocks) == ("", ())


def test_a_cell_in_another_language_is_blank():
    assert load(book(cell("SELECT 1", vscode={"languageId": "sql"}), cell("x"))).code == "\nx\n"


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("as_list", [True, False])
def test_an_edit_keeps_the_layout(style, as_list):
    def saved(text):
        return style(book(cell("é", "markdown"), cell(text, as_list=as_list), cell("z")))

    source = load_source(PATH, saved('é = "</😀>" + a'))
    assert source.edited([source.edit(Span(PATH, 1, 13, 1, 14), "b\né < c")]) == saved(
        'é = "</😀>" + b\né < c'
    )


@pytest.mark.parametrize(
    "data, cause, line",
    [
        (b'{"cells": [\n{"outputs": ["abc', "cut short", 2),
        (b'{"cells": [\n<<<<<<< HEAD\n', "merge conflict", 2),
        (b"<!DOCTYPE html>", "not a valid notebook", 1),
        (b'{"nbformat": 3, "worksheets": []}', "nbformat 3", 1),
        (b"{}", "no cells", 1),
        (b'{"cells": []}\n}', "follows the end", 2),
        (b'{"cells": [{"cell_type": "code",\n"source": [1]}]}', "cell 1 is not text", 2),
        (b'{"cells": [{"cell_type": "code",\n"source": "\xe9"}]}', "not UTF-8", 2),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS", 1),
    ],
)
def test_unreadable(data, cause, line):
    with pytest.raises(UnreadableFile, match=cause) as caught:
        load_source(PATH, data)
    assert caught.value.location.line == line


def test_every_cut_is_noticed():
    data = json.dumps(book(cell("a\nb"))).encode()
    for length in range(1, len(data)):
        with pytest.raises(UnreadableFile):
            load_source(PATH, data[:length])


def test_outputs_cost_no_memory():
    outputs = ["A" * 4_000_000, ["epoch 1: loss 0.5\n"] * 200_000, '<td class="x">' * 200_000 + '"']
    data = json.dumps(book({**cell("x = 1"), "outputs": outputs}, widgets=outputs)).encode()
    tracemalloc.start()
    try:
        assert load_source(PATH, data).code == "x = 1\n"
        assert tracemalloc.get_traced_memory()[1] < len(data) / 20
    finally:
        tracemalloc.stop()


def test_generated_edits_change_only_their_text():
    pieces = ["a", " ", "\n", "\n", '"', "\\", "\\n", "é", "😀", "</", "\t", "%env A=1", "\u2028"]
    for rng in generators(300):
        texts = ["".join(rng.choices(pieces, k=rng.randint(0, 12))) for _ in range(3)]
        document = book(*(cell(text, as_list=rng.random() < 0.5) for text in texts))
        source = load_source(PATH, rng.choice(list(STYLES.values()))(document))
        index = rng.randrange(3)
        text, content = texts[index], "".join(rng.choices(pieces, k=rng.randint(0, 4)))
        start, end = sorted(rng.randint(0, len(text)) for _ in range(2))
        first = source.blocks[index][0]
        points = [(first + text.count("\n", 0, n), n - text.rfind("\n", 0, n) - 1) for n in (start, end)]
        result = json.loads(source.edited([source.edit(Span(PATH, *points[0], *points[1]), content)]))
        assert "".join(result["cells"][index].pop("source")) == text[:start] + content + text[end:]
        del document["cells"][index]["source"]
        assert result == document


def test_damaged_json_loads_or_is_unreadable():
    for rng in generators(500):
        data = bytearray(
            rng.choice(list(STYLES.values()))(book(cell("a\n!b"), kernelspec={"language": "python"}))
        )
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 9)] = rng.choices(b'"\\[]{},:1n\xff\0', k=rng.randint(0, 2))
        try:
            source = load_source(PATH, bytes(data))
        except UnreadableFile as error:
            assert error.location.line <= data.count(b"\n") + data.count(b"\r") + 1
        else:
            assert source.edited([]) == data

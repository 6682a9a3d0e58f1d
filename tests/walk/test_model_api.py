"""What a model can make, call and read."""

import pytest

from tests.walk.walking import shown, walk


def made(folder, make, code, **options):
    return shown(folder, f"value = probe.make()\n{code}", models={"probe.make": make}, **options)


def test_nested_constants(tmp_path):
    data = {"gpus": [0, 1], "pair": ("a", None)}
    code = "probe.show(value['gpus'][1], value['pair'], value.get('other', 7))"
    assert made(tmp_path, lambda call: call.new.constant(data), code) == [1, ("a", None), 7]


def test_containers_that_are_not_complete(tmp_path):
    def make(call):
        one = call.new.constant(1)
        return call.new.constant(
            [call.new.mapping({"a": one}, complete=False), call.new.sequence([one], complete=False)]
        )

    code = "probe.show(value[0]['a'], value[0].get('b', 7), len(value[1]))"
    assert made(tmp_path, make, code) == [1, None, None]


def test_an_option_is_unknown_but_runs_with_its_default(tmp_path):
    def make(call):
        return call.new.namespace(
            {"gpu": call.new.option("gpu", call.new.constant(2), type="int", may_be_none=False)}
        )

    def read(call, value):
        return call.constant(value), call.usual(value), call.type_of(value)

    assert made(tmp_path, make, "probe.show(value.gpu + 1)", read=read) == [(None, 3, "int")]


def test_calling_back_with_keywords_keeps_the_other_defaults(tmp_path):
    def run(call):
        return call.call_with(call.get(0), [call.new.constant(1)], {"c": call.new.constant(30)})

    code = "probe.show(probe.run(lambda a, b=2, c=3: [a, b, c]))"
    assert shown(tmp_path, code, models={"probe.run": run}) == [[1, 2, 30]]


def test_a_table_follows_branches(tmp_path):
    models = {
        "probe.put": lambda call: call.store("t", "k", call.get(1), on=call.get(0)),
        "probe.get": lambda call: call.stored("t", call.get(0)).get("k") or call.new.constant("none"),
    }
    show = "probe.show(probe.get(o))"
    code = f"o = probe.o()\nif probe.flag: probe.put(o, 1)\nif probe.flag: {show}\nelse: {show}"
    assert shown(tmp_path, code, models=models) == [1, "none"]


def test_a_thrown_exception_reaches_its_handler(tmp_path):
    code = "try:\n    probe.fail()\n    probe.show(1)\nexcept KeyError:\n    probe.show(2)"
    assert shown(tmp_path, code, models={"probe.fail": lambda call: call.throw("KeyError")}) == [2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("conf/a.txt", "é\n"),
        ("missing.txt", None),
        ("conf", None),
        ("../outside.txt", None),
        ("big.txt", None),
        ("\0", None),
    ],
)
def test_reading_a_text_file(tmp_path, name, text):
    files = {"conf/a.txt": "é\r\n".encode("utf-16"), "../outside.txt": "x", "big.txt": "x" * (2**20 + 1)}
    folder = tmp_path / "project"
    assert made(
        folder, lambda call: call.new.constant(call.read_text(name)), "probe.show(value)", files=files
    ) == [text]


def test_a_result_depends_on_a_text_file_even_while_it_is_missing(tmp_path):
    def state(files):
        models = {"probe.read": lambda call: call.new.constant(call.read_text("a.txt"))}
        return walk(tmp_path, "import probe\nprobe.read()", models, files)[1][str(tmp_path / "a.txt")]

    assert len({state({}), state({"a.txt": "1"}), state({"a.txt": "2"})}) == 3


def test_an_entry_gives_its_arguments_and_environment(tmp_path):
    code = "import os, sys\nprobe.show(sys.argv[1:], os.environ['RANK'])"
    assert shown(tmp_path, code, argv=("--gpu", "1"), environment=(("RANK", "3"),)) == [["--gpu", "1"], "3"]

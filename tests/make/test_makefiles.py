"""Makefiles as the command sees them."""

import pytest

from tests.scratch import devlint, write
from tests.shell.scripts import MASK
from tests.shell.test_launch_files import TRAIN

RUN = "python train.py"
HIDDEN = "train.py:8 DEV401"
CONCISE = ("--jobs", "1", "--output-format", "concise")


def run_on(folder, text, *arguments, **others):
    files = {"Makefile": text, "train.py": TRAIN, "devlint.toml": "", **others}
    return devlint(write(folder, files), *CONCISE, *arguments)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"GPU = 2\na:\n\t{MASK}=$(GPU) {RUN} --gpu $(GPU)\n", HIDDEN),
        (f"GPU ?= 0\na:\n\t@{MASK}=$(GPU) {RUN} --gpu $(GPU)\n", HIDDEN),
        (f"gpu-%:\n\t{MASK}=$* {RUN} --gpu $*\n", HIDDEN),
        (f"a: export {MASK} = 2\na: b\nb:\n\t{RUN} --gpu 1\n", HIDDEN),
        (f"export\n{MASK} := 2\na: train.py\n\t$(Q)$(shell which python3) $(CURDIR)/$< --gpu 1\n", HIDDEN),
        (f"a:\n\t$(MAKE) b GPU=1\nGPU = 0\nb:\n\t{MASK}=3 {RUN} --gpu $(GPU)\n", HIDDEN),
        (f"a: ./b\nb: export {MASK} = 2\n./b:\n\t{RUN} --gpu 1\n", HIDDEN),
        (f"a:\n\t{MASK}=2 python $(wildcard tr*.py) --gpu 1\n", HIDDEN),
        (f"a:\n\t{MASK}=2 python $(addsuffix .py,train $(shell ls)) --gpu 1\n", HIDDEN),
        (f"%.log: %.py\n\t{MASK}=2 {RUN} --gpu 1\n%.log: %.sh\n\tsh $<\n", HIDDEN),
        (f"a: export {MASK} = 2\na: b.log\n%.log: %.pt ; @:\n%.pt:\n\t{RUN} --gpu 1\n", HIDDEN),
        (f"a: export {MASK} = 0,1\na: b\nb: {MASK} = 2\nb:\n\t{RUN} --gpu 1\n", HIDDEN),
        (f"%: %.in\n\t{RUN}\n%.in: %.in.in\n\t{RUN}\n", ""),
        (f"ifdef FAST\na:\n\t{MASK}=3 {RUN} --gpu 1\nendif\n", HIDDEN),
        (f".RECIPEPREFIX = >\na:\n> {MASK}=3 {RUN} --gpu 1\n", HIDDEN),
        (f'export {MASK} = "0,1"\na:\n\t{RUN}\n', "Makefile:1 DEV104"),
        (f"export CUDA_DEVICE_ORDER = PCI_BUS_ID  # why\na:\n\t{RUN}\n", "Makefile:1 DEV103"),
        (f"export CUDA_VISIBLE_DEVICE = 1\na:\n\t{RUN}\n", "Makefile:1 DEV106"),
        (f"{MASK} = 1\na:\n\t{RUN}\n", "Makefile:1 DEV108"),
        (f"export PYTORCH_ALLOC_CONF := expandable_segments=True\na:\n\t{RUN}\n", "Makefile:1 DEV109"),
        (f"N = 4\na:\n\t{MASK}=0,1 torchrun --nproc_per_node=$(N) /opt/fit.py\n", "Makefile:3 DEV806"),
        (f"define GO\nexport {MASK}=$(1)\n{RUN}\nendef\na:\n\t$(call GO,1)\n", "Makefile:6 DEV107"),
        (f"{MASK} ?= 1\na:\n\t{MASK}=$({MASK}) {RUN}\n", ""),
        (f"include site.mk\n{MASK} = 1\na:\n\t{RUN}\n", ""),
        (f"a: private export {MASK} = 2\na: b\nb:\n\t{RUN} --gpu 1\n", ""),
        (f"a:\n\t{MASK}=$(GPU) {RUN} --gpu 0 $(ARGS)\n", ""),
        (f"a:\n\t$(eval export {MASK}=1)\n\t{RUN}\n", ""),
        (f"ifeq ($(OS),Windows_NT)\na:\n\tset {MASK}=1 && {RUN}\nendif\n", ""),
        (f"P = $(shell which python >/dev/null && echo 0)\na:\n\t{MASK}=$(P) {RUN}\n", ""),
        (f"SHELL = cmd.exe\na:\n\tset {MASK}=1 && {RUN}\n", ""),
        (f"M = 0\nifneq ($(wildcard big),)\nM = 0,1\nG = 1\nendif\na:\n\t{MASK}=$(M) {RUN} --gpu $(G)\n", ""),
        (f"A = $(A) $(B)\nB = $(A)\ninclude Makefile\na: a\n\t$(MAKE) a X=1\n\t{RUN} $(A)\n", ""),
    ],
)
def test_what_is_found(text, expected, tmp_path):
    run = run_on(tmp_path, text, "--no-cache")
    assert (" ".join(run.found), "cut short" in run.err) == (expected, False)


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: text.rstrip().encode(),
        lambda text: (
            text.replace(" --gpu", " \\\n\t\t--gpu").replace("a: b", "a: \\\n  b # c\n\n# d").encode()
        ),
    ],
)
def test_as_people_save_it(save, tmp_path):
    text = f"export {MASK}=0-1\n# Zürich\na: b\n\t{RUN}\n\t{MASK}=2 {RUN} --gpu 2\n"
    assert run_on(tmp_path, save(text)).found == ["Makefile:1 DEV104", HIDDEN]
    devlint(tmp_path, "--fix", "--unsafe-fixes", "--select", "DEV104")
    assert (tmp_path / "Makefile").read_bytes() == save(text.replace("0-1", "0,1"))


def test_a_script_gives_make_its_variables(tmp_path):
    script = {
        "run.sh": f"{MASK}=3 make -j4 -C jobs fit GPU=1\n",
        "jobs/Makefile": f"GPU = 0\nfit:\n\tcd .. && {RUN} --gpu $(GPU)\n",
    }
    assert run_on(tmp_path, "", **script).found == [HIDDEN]


def test_an_included_file_counts_and_its_secrets_stay_there(tmp_path):
    text = f"include .env\nexport\na:\n\t{RUN} --gpu 1 --token $(TOKEN)\n"
    run = run_on(tmp_path, text, "--output-format", "json", **{".env": f"TOKEN=hf_kTq93LmZp\r\n{MASK}=2\r\n"})
    stored = b"".join(
        each.read_bytes() for each in tmp_path.rglob("*") if each.is_file() and each.name != ".env"
    )
    assert "DEV401" in run.out
    assert "kTq93" not in run.out + stored.decode("latin-1")
    assert run_on(tmp_path, text, **{".env": f"{MASK}=2,3\n"}).found == []


def test_a_new_file_outdates_a_wildcard(tmp_path):
    text = f"ifneq ($(wildcard *.big),)\nM = 2\nendif\na:\n\t{MASK}=$(M) {RUN} --gpu 1\n"
    assert run_on(tmp_path, text).found == []
    assert run_on(tmp_path, text, **{"a.big": ""}).found == [HIDDEN]


def test_a_comment_suppresses_without_changing_a_value(tmp_path):
    run_on(tmp_path, f"export {MASK}=0-1\na:\n\texport CUDA_DEVICE_ORDER=PCI_BUS_ID\n\t{RUN}\n", "--add-noqa")
    assert f"export {MASK}=0-1\n" in (tmp_path / "Makefile").read_text()
    assert devlint(tmp_path).status == 0


def test_nothing_is_run(tmp_path):
    run_on(
        tmp_path, f"A := $(shell touch ran)\nB != touch ran\n$(file >ran,x)\nMakefile:\n\t+touch ran; {RUN}\n"
    )
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "text",
    [
        f"a:\n    {RUN}\n",
        "A0 = x\n"
        + "".join(f"A{n + 1} = $(if $(A{n}),$(A{n}))\n" for n in range(40))
        + f"a:\n\t{RUN} $(A40)\n",
        f"F = $(call F,$(1))\na:\n\t{RUN} $(call F,1)\n",
    ],
    ids=["spaces", "doubling", "endless"],
)
def test_what_cannot_be_followed_is_named(text, tmp_path):
    run = run_on(tmp_path, text, "--no-cache")
    assert (run.status, "Makefile" in run.err) == (0, True)


@pytest.mark.parametrize(
    ("line", "is_lost"),
    [("include ../common.mk", False), ("-include local.mk", True), ("include .env", True)],
)
def test_a_missing_makefile_may_join_the_lines_of_a_recipe(line, is_lost, tmp_path):
    done = run_on(tmp_path, f"{line}\na:\n\texport {MASK}=0\n\t{RUN}\n")
    assert done.found == ["Makefile:3 DEV107"] * is_lost


def test_references_that_never_close_use_up_the_budget(tmp_path):
    assert "try --thorough" in run_on(tmp_path, "a:\n\tpython " + "$(" * 20_000).err

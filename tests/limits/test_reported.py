"""Past a limit, a fault is found or the run says that it was cut short. Ordinary code gets no warning."""

import pytest

from devlint.pipeline.survey import launches
from devlint.shell import branching, interpreter, state
from devlint.sources.text import source
from devlint.summaries.collectives import entering
from devlint.summaries.machines import watching
from devlint.summaries.python import applying
from devlint.summaries.tracking import tracker
from devlint.walk.core import budget, walker
from tests.cutting import cut_before
from tests.scratch import LATE, WRITE, devlint, notebook, write

TRAIN = """\
import argparse
import torch
parser = argparse.ArgumentParser()
parser.add_argument("--gpu", type=int, default=0)
torch.cuda.set_device(parser.parse_args().gpu)
"""
RUN = "CUDA_VISIBLE_DEVICES=2 python train.py"
GOOD, BAD = f"{RUN} --gpu 0", f"{RUN} --gpu 2"
TOO_MANY = "CUDA_VISIBLE_DEVICES=0 vllm serve m -tp 2"
FOUND = ["train.py:5 DEV401"]


def check(folder, shell, *flags, **files):
    files = {"train.py": TRAIN, "run.sh": shell + "\n"} | {f"{name}.py": text for name, text in files.items()}
    return devlint(write(folder, files), "--jobs", "1", "--no-cache", *flags)


def nested_functions(depth):
    return "".join(f"f{n}() {{ f{n + 1}; }}\n" for n in range(depth)) + f"f{depth}() {{ {BAD}; }}\nf0"


def assert_cut(run, reason, *, offers_thorough):
    assert f"was cut short here, because {reason}" in run.err
    assert "All checks passed" not in run.err
    assert ("--thorough" in run.err) == offers_thorough


@pytest.mark.parametrize(
    "shell",
    [
        nested_functions(40),
        f"for card in {'0 ' * 300}2; do {RUN} --gpu $card; done",
        f"for n in $(seq 400); do {RUN} --gpu $((n / 400 * 2)); done",
        f"n=0; while true; do n=$((n + 1)); [ $n = 50 ] && break; done; {RUN} --gpu $((n - 48))",
        f"for card in $(cat cards) 0 2; do {RUN} --gpu $card || break; done",
        f"# {'x' * 2**21}\n{BAD}",
    ],
    ids=range(6),
)
def test_a_fault_far_into_a_script_is_found(shell, tmp_path):
    run = check(tmp_path, shell)
    assert (run.found, "cut short" in run.err) == (FOUND, False)


def test_a_script_that_repeats_nothing_has_no_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(interpreter, "_MAX_STEPS", 10)
    assert check(tmp_path, "echo\n" * 100 + BAD).found == FOUND


@pytest.mark.parametrize(
    "shell",
    [
        f"while true; do n=$((n + 1)); {GOOD}; done",
        f"n=0; while :; do n=$((n + 1)); {GOOD} && break; done",
        f"until {GOOD}; do sleep 1; done",
        f"retry() {{ {GOOD} || retry; }}; retry",
        f"for ((i = 0; i < 1000000; i++)); do sleep 1; done; {GOOD}",
        f"for seed in {{1..100}}; do {GOOD} --seed $seed --name run$seed; done",
        f'[ -z "$INNER" ] && exec env INNER=1 bash "$0"; {GOOD}',
    ],
    ids=range(7),
)
def test_ordinary_shell_is_not_cut_short(shell, tmp_path):
    assert check(tmp_path, shell).err.endswith("All checks passed!\n")


@pytest.mark.parametrize(
    ("module", "limit", "shell", "reason"),
    [
        (interpreter, "_MAX_STEPS", "f() { :; }\n" + "f\n" * 30 + BAD, "the budget of shell statements"),
        (interpreter, "_MAX_SCRIPT", BAD, "this shell file is too large"),
        (branching, "_STEPS_FOR_TURNS", f"for n in {'0 ' * 30}2; do {RUN} --gpu $n; done", "this loop"),
        (
            branching,
            "_ENDLESS_TURNS",
            f"n=0; while :; do n=$((n + 1)); {RUN} --gpu $((n / 30)); [ $n = 30 ] && break; done",
            "this loop",
        ),
    ],
    ids=range(4),
)
def test_a_shell_budget(module, limit, shell, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(module, limit, 10)
    assert_cut(check(tmp_path, shell), reason, offers_thorough=True)
    assert check(tmp_path, shell, "--thorough").found == FOUND
    monkeypatch.setattr(interpreter, "_THOROUGH", 1)
    assert_cut(check(tmp_path, shell, "--thorough"), reason, offers_thorough=False)


def test_shell_with_too_many_unknowns(tmp_path, monkeypatch):
    monkeypatch.setattr(state, "LAST_UNKNOWN", state.FIRST_UNKNOWN + 5)
    assert_cut(check(tmp_path, "a=$(date)\n" * 9 + BAD), "this shell has too many", offers_thorough=False)


DATASETS = (
    f"import os\nimport torch\n{WRITE}\nclass Data(torch.utils.data.Dataset):\n"
    "    def __getitem__(self, at):\n        return at\ndata = Data()\n"
    + "data = torch.utils.data.Subset(data, [0])\n" * 45
    + "data[0]\n"
)
PROCESSES = (
    f"import multiprocessing\nimport os\nimport torch\ndef f5():\n    {WRITE}\n"
    + "".join(f"def f{n}():\n    multiprocessing.Process(target=f{n + 1}).start()\n" for n in range(5))
    + "f0()\n"
)


@pytest.mark.parametrize(
    ("shell", "python", "reason"),
    [
        (nested_functions(110), "", "shell functions and scripts are nested"),
        (f"if then\n{BAD}", "", "this shell cannot be read"),
        (f"for x in a; {{ {BAD}; }}", "", "this shell cannot be read"),
        (f"bash -c 'if then; {BAD}'", "", "this shell cannot be read"),
        (f"env -C . {BAD}", "", "an option of `env`"),
        ("", f"import os\nos.system('if then; {BAD}')\n", "this shell cannot be read"),
        ("", f"import os\n{cut_before()}{WRITE}\n", "calls are nested"),
        ("", DATASETS, "wrapped data is nested"),
        ("", PROCESSES, "processes are nested"),
    ],
    ids=range(9),
)
def test_what_thorough_cannot_mend(shell, python, reason, tmp_path):
    assert_cut(check(tmp_path, shell, main=python), reason, offers_thorough=False)


@pytest.mark.parametrize(
    "rejected",
    [
        "for a in 1 2\n  for b in 3\n  do\n    BAD\n  done\ndone",
        'if true; then\n  BAD\n  for a in "$b" c\n    d; do\n    BAD\n  done\nfi',
        "for a in 1 2; BAD; done",
    ],
)
def test_a_loop_that_bash_rejects_ends_the_script_and_leaves_nothing_out(rejected, tmp_path):
    run = check(tmp_path, f"BAD\n{rejected}\nBAD".replace("BAD", TOO_MANY))
    assert "cut short" not in run.err
    assert [line.split(":")[1] for line in run.out.splitlines()] == ["1"]


def test_a_budget_of_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(walker.Walker, "_granted", lambda *_: budget.Allowance(0, 0, 0, 1))
    calls = "".join(f"def f{n}():\n    f{n + 1}()\n" for n in range(20))
    run = check(tmp_path, "", main=f"import os\nimport torch\n{calls}def f20():\n    {WRITE}\nf0()\n")
    assert_cut(run, "the budget of steps ran out", offers_thorough=True)


@pytest.mark.parametrize(
    ("module", "limit", "reason"),
    [
        (applying, "_MOST_REPLAYED", "its calls lead to too many steps"),
        (entering, "_MOST_COLLECTIVES", "it enters more collectives than can be compared"),
    ],
)
def test_the_limits_of_a_summary(module, limit, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    main = (
        "import torch.distributed as dist\ndef wait():\n    dist.barrier()\ndef run():\n" + "    wait()\n" * 3
    )
    assert_cut(check(tmp_path, "", main=main), reason, offers_thorough=False)


def test_the_limit_of_tracking(tmp_path, monkeypatch):
    monkeypatch.setattr(tracker, "_MOST_STATEMENTS", 2)
    main = (
        "import torch\ndef run(model):\n    model = torch.nn.DataParallel(model)\n"
        + "    model.train()\n" * 3
    )
    assert_cut(
        check(tmp_path, "", main=main),
        "its models and loaders are used in too many places",
        offers_thorough=False,
    )


def test_the_uses_of_a_device(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_MOST_NOTES", 2)
    main = "import torch\ndef run(x, device='cpu'):\n    x.to(device)\n" + "    x = x.cuda()\n" * 3
    assert_cut(check(tmp_path, "", main=main), "it leads to too many uses of a device", offers_thorough=False)


def test_a_file_past_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_CODE_BYTES", 300)
    monkeypatch.setattr(source, "_MAX_NOTEBOOK_BYTES", 300)
    write(tmp_path, {"big.ipynb": notebook(LATE * 9)})
    run = check(tmp_path, f"{BAD}\n" * 9, big=LATE * 9)
    assert run.found == ["big.ipynb:1 DEV001", "big.py:1 DEV001"]
    assert_cut(run, "this launch file cannot be read", offers_thorough=False)


TASKS = """\
import argparse
import torch
import helper
parser = argparse.ArgumentParser()
parser.add_argument("--task", type={kind})
args = parser.parse_args()
{code}
"""
HIDDEN = 'torch.ones(1).to("cuda:1")'


@pytest.mark.parametrize(
    ("kind", "code", "last"),
    [
        ("int", f"if args.task == 7:\n    {HIDDEN}", "7"),
        ("str", f'if args.task in ("last", "other"):\n    {HIDDEN}', "last"),
        ("str", "helper.run(args.task)", "far"),
    ],
)
def test_lines_that_the_program_tells_apart_are_each_walked(kind, code, last, tmp_path):
    shell = (
        "".join(f"{RUN} --task {task} --flag{task}\n" for task in range(5)) + f"{RUN} --task {last} --flag0"
    )
    helper = f'import torch\ndef run(task):\n    if task == "far":\n        {HIDDEN}\n'
    run = check(tmp_path, shell, train=TASKS.format(kind=kind, code=code), helper=helper)
    assert [each.split()[1] for each in run.found] == ["DEV401"]


def test_too_many_launch_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(launches, "_MOST_WALKS", 2)
    shell = f"{GOOD} --one\n{GOOD} --two\n{BAD}"
    run = check(tmp_path, shell)
    assert_cut(run, "more than 2 different launch lines", offers_thorough=True)
    assert "run.sh:3: the analysis of train.py" in run.err
    assert check(tmp_path, shell, "--thorough").found == FOUND


def test_every_variable_of_a_dotenv_file_is_set(tmp_path):
    write(tmp_path, {".env": "".join(f"A{n}=1\n" for n in range(1100)) + "CUDA_DEVICE_ORDER=1\n"})
    run = check(tmp_path, "", main="from dotenv import load_dotenv\nload_dotenv()\nimport torch\n")
    assert [each.split()[1] for each in run.found] == ["DEV103"]

"""Launch files as the command sees them."""

import json
import sys

import pytest

from devlint.model.shell import is_known
from devlint.pipeline.pool.tasks import Tasks
from tests.scratch import TWO_FILES, devlint, notebook, program, write
from tests.shell.scripts import MASK, read

TRAIN = """import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--gpu", type=int, default=0)
parser.add_argument("--seed", type=int)
torch.cuda.set_device(parser.parse_args().gpu)
"""
RANGE = f"#!/bin/bash\n# Zürich\nexport {MASK}=0-1\npython train.py \\\n    --gpu 0\n"
HIDDEN = f"{MASK}=2 python train.py --gpu 2\n"
LIKE_LINE = MASK + "={card} python train.py --gpu 0 --seed {seed}\n"
CONCISE = ("--output-format", "concise")


def project(folder, script, **others):
    return write(folder, {"run.sh": script, "train.py": TRAIN, "devlint.toml": "", **others})


def findings(folder, *arguments):
    report = json.loads(devlint(folder, "--output-format", "json", *arguments).out)
    return report["findings"] if isinstance(report, dict) else report


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: text.rstrip().encode(),
    ],
)
def test_a_fix_keeps_every_other_byte(save, tmp_path):
    assert devlint(project(tmp_path, save(RANGE)), *CONCISE).found == ["run.sh:3 DEV104"]
    assert devlint(tmp_path, "--fix", "--unsafe-fixes").status == 0
    assert (tmp_path / "run.sh").read_bytes() == save(RANGE.replace("0-1", "0,1"))


def test_a_file_that_bash_cannot_read_is_named_but_is_no_finding(tmp_path):
    run = devlint(project(tmp_path, RANGE.encode("utf-16")))
    assert run.status == 0
    assert "this launch file cannot be read" in run.err
    assert "All checks passed" not in run.err


@pytest.mark.parametrize("name", ["vars.sh", "vars.bash", "vars", "job.pbs", ".env", ".bashrc"])
def test_python_is_never_written_into_a_script(name, tmp_path):
    text = "#!/bin/bash\n" * (name == "vars") + f'{MASK}="0"\n'
    assert devlint(write(tmp_path, {name: text}), name, "--fix", "--unsafe-fixes").status == 0
    assert (tmp_path / name).read_text() == text


def test_the_trace_runs_from_the_shell_into_python(tmp_path):
    project(tmp_path, f"export {MASK}=2\nbash inner.sh 2\n", **{"inner.sh": "python train.py --gpu $1\n"})
    (finding,) = findings(tmp_path)
    assert [(step["line"], step["message"]) for step in finding["trace"]] == [
        (1, f"sets {MASK}"),
        (2, "runs inner.sh"),
        (1, "runs train.py"),
    ]


def test_a_comment_suppresses_and_is_added_where_the_command_ends(tmp_path):
    script = f"echo '# noqa: DEV101' $#\n{MASK}=0-1 python train.py \\\n    --gpu 0\n"
    devlint(project(tmp_path, script), "--add-noqa")
    assert (tmp_path / "run.sh").read_text() == script[:-1] + "  # noqa: DEV104\n"
    assert devlint(tmp_path).status == 0
    project(tmp_path, "python train.py  # noqa: DEV104\n")
    assert devlint(tmp_path, *CONCISE).found == ["run.sh:1 DEV002"]


def test_a_baseline_outlasts_a_moved_line(tmp_path):
    devlint(project(tmp_path, RANGE), "--write-baseline", "known.json")
    project(tmp_path, f"\n\n{RANGE}{MASK}=all python train.py\n")
    assert devlint(tmp_path, "--baseline", "known.json", *CONCISE).found == ["run.sh:8 DEV104"]


@pytest.mark.parametrize("form", ["full", "concise", "json", "sarif", "github", "gitlab", "junit"])
def test_every_format_names_the_script(form, tmp_path):
    run = devlint(project(tmp_path, RANGE + HIDDEN), "--output-format", form)
    assert run.status == 1
    assert all(word in run.out for word in ("run.sh", "DEV104", "DEV401"))


def test_an_edit_of_a_sourced_file_renews_the_result_and_affects_the_program(tmp_path):
    project(
        tmp_path, f"source card.sh\n{MASK}=$CARD python train.py --gpu $CARD\n", **{"card.sh": "CARD=0\n"}
    )
    assert devlint(tmp_path).status == 0
    write(tmp_path, {"card.sh": "CARD=2\n"})
    assert devlint(tmp_path, *CONCISE).found == ["train.py:8 DEV401"]
    assert devlint(tmp_path, "train.py", *CONCISE).found == ["train.py:8 DEV401"]
    assert devlint(tmp_path, "card.sh", "--affected", *CONCISE).found == ["train.py:8 DEV401"]
    assert devlint(tmp_path, "run.sh", *CONCISE).found == []


def test_a_launch_from_python_is_seen_from_the_launched_file(tmp_path):
    project(tmp_path, "", **{"sweep.py": f"import os\n\nos.system({HIDDEN!r})\n"})
    assert devlint(tmp_path, "train.py", *CONCISE).found == ["train.py:8 DEV401"]


def test_mending_a_name_is_unsafe_if_the_mask_then_hides_the_card(tmp_path):
    script = HIDDEN.replace("DEVICES", "DEVICE")
    assert devlint(project(tmp_path, script), "--fix", *CONCISE).found == ["run.sh:1 DEV106"]
    assert (tmp_path / "run.sh").read_text() == script


def test_a_cell_of_shell_is_mended_on_its_own_line(tmp_path):
    cell = f"%%bash\nexport {MASK}=0-1\npython train.py\nexport {MASK}=0-1\npython train.py"
    project(tmp_path, "", **{"runs.ipynb": notebook(cell)})
    assert [(each["cell"], each["line"]) for each in findings(tmp_path)] == [(2, 2), (2, 4)]
    devlint(tmp_path, "--fix", "--unsafe-fixes")
    assert (tmp_path / "runs.ipynb").read_text() == notebook(cell.replace("0-1", "0,1"))


@pytest.mark.parametrize(("line", "walks"), [(LIKE_LINE, 1), ("python train.py --num_gpus {card}\n", 0)])
def test_many_like_lines_cost_one_walk_at_most(line, walks, tmp_path, monkeypatch):
    walked, walk = [], Tasks.walk
    monkeypatch.setattr(Tasks, "walk", lambda self, *given: walked.append(given[1]) or walk(self, *given))
    lines = (line.format(card=seed % 8, seed=seed) for seed in range(200))
    assert devlint(project(tmp_path, "".join(lines)), "--jobs", "1").status == 0
    assert sum(job.is_launched for job in walked) == walks


def test_one_faulty_line_among_many_is_found(tmp_path):
    lines = (f"{MASK}=2 python train.py --gpu 0 --seed {seed}\n" for seed in range(200))
    assert devlint(project(tmp_path, "".join(lines) + HIDDEN), *CONCISE).found == ["train.py:8 DEV401"]


def test_the_parser_is_imported_only_to_read_shell(tmp_path):
    def imports_it():
        script = "import sys, devlint; assert devlint.lint('.'); print('tree_sitter' in sys.modules)"
        return program(tmp_path, sys.executable, "-c", script).out.strip()

    write(tmp_path, TWO_FILES | {"devlint.toml": ""})
    assert imports_it() == "False"
    write(tmp_path, {"run.sh": f"{MASK}=all python train.py\n"})
    assert [imports_it(), imports_it()] == ["True", "False"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("torchrun train.py", (1, "one", False)),
        ("torchrun --nnodes 2 --nproc_per_node 8 train.py", (8, "several", False)),
        ("torchrun --nnodes=$N --nproc_per_node=gpu train.py", (None, "unknown", False)),
        ("torchrun $OPTIONS --nproc_per_node=2 train.py", (None, "unknown", False)),
        ("accelerate launch --num_machines 2 --num_processes 8 train.py", (4, "several", False)),
        (f"{MASK}=0 accelerate launch --num_processes 2 train.py", (None, "one", False)),
        ("deepspeed --num_gpus=4 train.py", (4, "one", False)),
        ("mpirun -np 4 -mca btl self --bind-to none python train.py", (4, "one", False)),
        ("#SBATCH -N 2\n#SBATCH --ntasks-per-node=4\nsrun python train.py", (4, "several", False)),
        ("srun -N1 -n4 --gpus-per-task=1 python train.py", (4, "one", True)),
        (f"mpirun -np 2 bash -c '{MASK}=$OMPI_COMM_WORLD_RANK python train.py'", (2, "one", True)),
        (f"{MASK}=$1 mpirun -np 2 bash -c 'python train.py'", (2, "one", False)),
    ],
)
def test_what_a_launcher_says_of_its_ranks(line, expected, tmp_path):
    (start,) = read(project(tmp_path, line)).starts
    assert start.path == tmp_path / "train.py"
    assert (start.ranks.each_machine, start.ranks.machines, start.ranks.has_own_masks) == expected


def test_a_loop_that_waits_is_not_followed_turn_by_turn(tmp_path):
    script = "left=500\nwhile ((left--)); do curl server && break; done\n"
    assert len(read(project(tmp_path, script)).commands) == 2


def test_a_helper_that_only_costs_is_passed_over_until_it_is_handed_a_program(tmp_path):
    helper = 'log() { for n in {1..300}; do date; done; LAST=$1; "$@"; }\n'
    reading = read(project(tmp_path, helper + "log ls\n" * 40 + "log pwd\nlog python train.py $LAST\n"))
    assert len(reading.commands) < 2000
    assert [is_known(each.arguments[0]) for each in reading.starts] == [False]

"""Slurm jobs: the numbers that the reader finds, and what the rules make of them."""

import pytest

from devlint.model.masks import JobMask, visible_cards
from devlint.model.shell import is_known
from tests.oracle.slurm.jobs import VARIABLES, outcomes, script
from tests.scratch import devlint, write
from tests.shell.scripts import MASK, read

RANKS = """import os

import torch
import torch.distributed as dist

torch.cuda.set_device(int(os.environ.get("LOCAL_RANK") or os.environ["SLURM_LOCALID"]))
dist.init_process_group("nccl")
"""
PROGRAMS = {
    "train.py": RANKS.replace(
        'os.environ.get("LOCAL_RANK") or os.environ["SLURM_LOCALID"]', 'os.environ["LOCAL_RANK"]'
    ),
    "tasks.py": RANKS.replace('os.environ.get("LOCAL_RANK") or ', ""),
    "gloo.py": 'import torch.distributed as dist\n\ndist.init_process_group("gloo")\n',
    "second.py": 'import torch\n\ntorch.ones(1).to("cuda:1")\n',
    "counts.py": 'import torch\n\nif torch.cuda.device_count() > 1:\n    torch.ones(1).to("cuda:1")\n',
    "tune.py": "import transformers as t\n\nt.Trainer(args=t.TrainingArguments('out')).train()\n",
    "over_gloo.py": "import transformers as t\n\n"
    "t.Trainer(args=t.TrainingArguments(ddp_backend='gloo')).train()\n",
    "serve.py": 'import vllm\n\nvllm.LLM("m", tensor_parallel_size=4)\n',
    "by_rank.py": RANKS.split("torch.cuda")[0]
    + 'dist.init_process_group("nccl")\ntorch.cuda.set_device(dist.get_rank())\n',
    "shared.py": RANKS.split("torch.cuda")[0]
    + 'dist.init_process_group("nccl")\ndist.all_reduce(torch.ones(1).cuda())\n',
}
FOUR = "-N1 --ntasks-per-node=4 --gres=gpu:4"
TWO_NODES = "-N2 --ntasks-per-node=1 --gpus-per-node=4"


def found_in(folder, header, lines, files):
    used = {name: text for name, text in files.items() if f" {name}" in lines}
    write(folder, {"job.sbatch": f"#!/bin/bash\n#SBATCH {header}\n{lines}\n", "devlint.toml": "", **used})
    return " ".join(devlint(folder, "--no-cache", "--jobs", "1", "--output-format", "concise").found)


def test_what_the_reader_knows_is_what_a_real_slurm_did(tmp_path):
    wrong, known = [], 0
    for header, step, tasks in outcomes():
        if "tasks-per-node" in header and step.startswith("srun --ntasks-per-node"):
            continue  # The manual lets the step's number win, but 22.05 keeps the total of the job.
        (start,) = read(write(tmp_path, {"run.sh": script(header, step)})).starts
        said = {name: each.content for name, each in start.environment.items() if is_known(each.content)}
        ran = {name: {task[at] for task in tasks} for at, name in enumerate(VARIABLES, 2)}
        checks = [ran[name] == {said[name]} for name in VARIABLES if name in said]
        if "SLURM_NTASKS" in said and "SLURM_NTASKS_PER_NODE" not in start.environment:
            checks.append(ran["SLURM_NTASKS_PER_NODE"] == {"-"})
        if isinstance(mask := said.get(MASK), JobMask):
            counts = [int(task[1]) for task in tasks]
            checks.append(min(counts) <= len(visible_cards(mask)) <= max(counts))
            known += 1
        if step and (given := start.ranks.allocation) and given.each_node:
            nodes = [task[0] for task in tasks]
            checks.append(given.each_node <= max(map(nodes.count, nodes)))
        if not all(checks):
            wrong.append((header, step, said, tasks))
    assert not wrong
    assert known > 150


@pytest.mark.parametrize(
    ("header", "lines", "expected"),
    [
        ("--gpus=4", "torchrun --nproc_per_node=8 train.py", "job.sbatch:3 DEV807"),
        (
            "--gres=gpu:a100:4",
            "srun python -m torch.distributed.run --nproc_per_node 8 train.py",
            "job.sbatch:3 DEV807",
        ),
        ("-n1 --gpus-per-task=4", "srun torchrun --nproc_per_node=8 train.py", "job.sbatch:3 DEV807"),
        ("--gres=gpu", "torchrun --nproc_per_node=2 /opt/other/fit.py", "job.sbatch:3 DEV807"),
        ("-G2", "torchrun --nproc_per_node=4 tune.py $@", "job.sbatch:3 DEV807"),
        ("-G2", "torchrun --nproc_per_node=4 tune.py --ddp_backend gloo", ""),
        ("-G2", "torchrun --nproc_per_node=4 over_gloo.py", ""),
        ("-G 2", "deepspeed --num_gpus=4 train.py", "job.sbatch:3 DEV807"),
        ("--ntasks=8 --gres=gpu:8", "srun torchrun --nproc_per_node=8 train.py", "job.sbatch:3 DEV807"),
        (FOUR, "srun torchrun --nproc_per_node=gpu gloo.py", "job.sbatch:3 DEV807"),
        (FOUR, "srun accelerate launch train.py", "job.sbatch:3 DEV807"),
        (
            FOUR,
            "srun bash -c 'torchrun --nproc_per_node=$SLURM_GPUS_ON_NODE train.py'",
            "job.sbatch:3 DEV807",
        ),
        (TWO_NODES, "srun torchrun --nnodes=4 --nproc_per_node=4 train.py", "job.sbatch:3 DEV807"),
        (TWO_NODES, "srun torchrun --standalone --nproc_per_node=4 train.py", ""),
        (TWO_NODES, "srun torchrun --nnodes=1 --rdzv_endpoint=localhost:0 train.py", ""),
        (TWO_NODES, "srun torchrun --rdzv_endpoint=$HEAD:29500 train.py", "job.sbatch:3 DEV807"),
        (TWO_NODES, "srun torchrun --nnodes=1 --master_addr node07 train.py", "job.sbatch:3 DEV807"),
        (TWO_NODES, "torchrun --nnodes=$SLURM_NNODES --nproc_per_node=4 train.py", "job.sbatch:3 DEV807"),
        (
            TWO_NODES,
            "srun accelerate launch --num_machines 2 --num_processes 16 train.py",
            "job.sbatch:3 DEV807",
        ),
        ("-N1 --ntasks-per-node=8 --gres=gpu:4", "srun python tasks.py", "job.sbatch:3 DEV806"),
        ("-N1 -n4 --gpus-per-task=1", "srun python tasks.py", "job.sbatch:3 DEV806"),
        ("--gres=gpu:2", "python serve.py", "serve.py:3 DEV806"),
        ("--gres=gpu:2", "vllm serve m -tp 4", "job.sbatch:3 DEV806"),
        ("--gres=gpu:1", "python second.py", "second.py:3 DEV401"),
        (FOUR, "srun -n1 --gres=gpu:1 python second.py", "second.py:3 DEV401"),
        (
            TWO_NODES,
            "srun torchrun --nnodes=$SLURM_NNODES --nproc_per_node=4 by_rank.py",
            "by_rank.py:7 DEV804",
        ),
        ("-n1 --gpus-per-task=4", "srun torchrun --nproc_per_node=4 shared.py", "shared.py:7 DEV801"),
        ("-N1 -n1 --gres=gpu:4", "srun torchrun --nnodes=$SLURM_NNODES --nproc_per_node=4 by_rank.py", ""),
        ("--gres=gpu:1", "python counts.py", ""),
        ("--gres=gpu:1", "torchrun --nproc_per_node=2 gloo.py", ""),
        ("--gres=gpu:1 --exclusive", "torchrun --nproc_per_node=8 train.py", ""),
        ("--gres=gpu:{cards}", "torchrun --nproc_per_node=8 train.py", ""),
        ("--gres=gpu:1 --gpus-per-n=8", "torchrun --nproc_per_node=8 train.py", ""),
        ("--gres=gpu:1\n#SBATCH hetjob\n#SBATCH --gres=gpu:2", "torchrun --nproc_per_node=8 train.py", ""),
        ("-J run.sh --gres=gpu:1 -o out.py --gres=gpu:8", "torchrun --nproc_per_node=8 train.py", ""),
        ("--time=1", "cd .\n#SBATCH --gres=gpu:1\ntorchrun --nproc_per_node=8 train.py", ""),
        ("--gres=gpu:1", "[ $(nvidia-smi -L | wc -l) -ge 8 ] && torchrun --nproc_per_node=8 train.py", ""),
        ("--gres=gpu:1", 'if [ -z "$SLURM_JOB_ID" ]; then torchrun --nproc_per_node=8 train.py; fi', ""),
        (FOUR, "srun $OPTIONS torchrun --nproc_per_node=4 train.py", ""),
        (FOUR, "srun -l ./pick_card torchrun --nproc_per_node=4 train.py", ""),
        (FOUR, "srun -n4 : -n1 torchrun --nproc_per_node=4 train.py", ""),
        (FOUR, "srun apptainer exec --nv $IMAGE torchrun --nproc_per_node=4 train.py", "job.sbatch:3 DEV807"),
        ("-G1", "singularity run -B /a:/b a.sif bash -c 'python second.py'", "second.py:3 DEV401"),
        ("-G1", "apptainer exec --cleanenv a.sif python second.py", ""),
        ("-G2", f"APPTAINERENV_{MASK}=1 apptainer exec -e a.sif python second.py", "second.py:3 DEV401"),
        ("-G1", "$LAUNCHER python second.py", ""),
        ("-G2", f"{MASK}=1 $PROFILER $FLAGS python second.py", "second.py:3 DEV401"),
        ("-N1 -G4", r"torchrun --nproc_per_node=$(expr $SLURM_NNODES \* 8) train.py", "job.sbatch:3 DEV807"),
        (FOUR, "srun -n1 torchrun --nproc_per_node=4 train.py", ""),
        (FOUR, "srun bash -c '[ $SLURM_LOCALID = 0 ] && torchrun --nproc_per_node=4 train.py'", ""),
        (FOUR, f"srun bash -c '{MASK}=$SLURM_LOCALID accelerate launch train.py'", ""),
        ("-N2 --ntasks-per-node=4 --gpus-per-task=1", "srun torchrun --nnodes=$SLURM_NTASKS train.py", ""),
        (TWO_NODES, "srun torchrun --nnodes=1:4 --nproc_per_node=4 train.py", ""),
        (TWO_NODES, "for n in 0 1; do srun -N1 -n1 torchrun --nnodes=2 --node_rank=$n train.py & done", ""),
        (TWO_NODES, "ssh $other bash rank1.sh &\ntorchrun --nnodes=2 --node_rank=0 train.py", ""),
        ("-N1 --gres=gpu:4", "torchrun --nnodes=2 --node_rank=$1 --nproc_per_node=4 train.py", ""),
    ],
)
def test_launchers(header, lines, expected, tmp_path):
    assert found_in(tmp_path, header, lines, PROGRAMS) == expected


@pytest.mark.parametrize(
    ("submit", "expected"),
    [
        ("sbatch job.sbatch", "job.sbatch:3 DEV807"),
        ("sbatch --gres=gpu:8 job.sbatch", ""),
        ("sbatch -p long $MORE job.sbatch", ""),
        ("bash job.sbatch", ""),
        (
            "sbatch --gres=gpu:8 job.sbatch; sbatch -G1 --wrap 'torchrun --nproc 2 train.py'",
            "submit.sh:1 DEV807",
        ),
    ],
)
def test_the_line_that_submits_a_job_overrides_its_header(submit, expected, tmp_path):
    write(tmp_path, {"submit.sh": submit})
    assert found_in(tmp_path, "--gres=gpu:4", "torchrun --nproc_per_node=8 train.py", PROGRAMS) == expected


@pytest.mark.parametrize(
    ("header", "start", "before", "arguments", "is_reported"),
    [
        ("-N1 --ntasks-per-node=1 --gres=gpu:4", "srun python", "", "devices=4", True),
        ("--gres=gpu:4", "srun python", "", "devices=[0, 1]", True),
        ("-N1 --ntasks-per-node=2 --gres=gpu:4", "srun python", "", "", True),
        ("-N2 --ntasks-per-node=4 --gres=gpu:4", "srun python", "", "devices=4", True),
        ("-N1 --ntasks=4 --gres=gpu:4", "srun python", "", "devices=4", True),
        ("-N1 --ntasks-per-node=4 --gpus-per-task=1", "srun python", "", "devices=4", True),
        (FOUR, "python", "", "devices=4", True),
        (FOUR, "srun python", "", "devices=1, strategy='ddp'", True),
        (
            FOUR,
            "srun python",
            "",
            "devices=2, strategy=DDPStrategy(), plugins=[SLURMEnvironment(False)]",
            True,
        ),
        (FOUR, "srun python", "", "devices=4", False),
        (FOUR, "srun python", "", "devices=-1, strategy='ddp'", False),
        (FOUR, "srun python", "", "devices=1", False),
        (FOUR, "srun python", "", "devices=int(os.environ['SLURM_NTASKS_PER_NODE'])", False),
        (FOUR, "srun python", "", "devices=2, plugins=[LightningEnvironment()]", False),
        (FOUR, "srun python", "", "devices=2, strategy=DDPStrategy(cluster_environment=Own())", False),
        (FOUR, "srun python", "", "devices=2, **settings()", False),
        (FOUR, "srun python", "os.environ['SLURM_JOB_NAME'] = 'bash'", "devices=2", False),
        (FOUR, "python", "os.environ.pop('SLURM_NTASKS', None)", "devices=2", False),
        (
            FOUR,
            "python",
            "for k in list(os.environ):\n    if 'SLURM' in k: del os.environ[k]",
            "devices=2",
            False,
        ),
        (FOUR, "python", "SLURMEnvironment.detect = lambda: False", "devices=2", False),
        (FOUR, "unset SLURM_NTASKS; python", "", "devices=2", False),
        (f"{FOUR} -J interactive", "python", "", "devices=2", False),
        ("-N1 -n1 --gres=gpu:4", "srun torchrun --nproc_per_node=4", "", "devices=4", False),
        ("--gres=gpu:4", "python", "", "devices=4", False),
        ("--ntasks-per-node=4 --gres=gpu:4", "srun python", "", "devices=4, num_nodes=2", False),
    ],
)
def test_lightning(header, start, before, arguments, is_reported, tmp_path):
    imports = (
        "import os\nimport lightning\nfrom lightning.pytorch.strategies import DDPStrategy\n"
        "from lightning.pytorch.plugins.environments import LightningEnvironment, SLURMEnvironment\n"
    )
    code = f"{imports}{before}\nlightning.Trainer({arguments})\n"
    found = found_in(tmp_path, header, f"{start} fit.py", {"fit.py": code})
    assert found == f"fit.py:{code.count(chr(10))} DEV807" * is_reported


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("gpu:4", '"gpu:4"  # für uns').replace("=4", "\t4").encode("cp1252"),
        lambda text: text.replace("srun", "\n##SBATCH -n1\n# SBATCH -n1\nsrun \\\n").encode(),
    ],
)
def test_a_job_as_people_save_it(save, tmp_path):
    text = f"#!/bin/bash\n#SBATCH {FOUR}\nsrun torchrun --nproc_per_node=4 train.py\n"
    found = devlint(write(tmp_path, {"job.slurm": save(text)}), "--output-format", "concise").found
    assert [each.split()[1] for each in found] == ["DEV807"]


HIDES = "for name in $(compgen -v SLURM_); do unset $name; done"
OVER_NODES = "accelerate launch --num_processes 8"


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        (FOUR, "export SLURM_NTASKS=1 SLURM_NTASKS_PER_NODE=1\nsrun torchrun --nproc_per_node 4 train.py"),
        ("-N1 -n4 --gpus-per-task=1", "SLURM_GPU_BIND=none srun python second.py"),
        (
            "-N1 -n4 --gres=gpu:4",
            "unset SLURM_NTASKS SLURM_NPROCS\nsrun torchrun --nproc_per_node 4 train.py",
        ),
        ("-N1 -n4 --gres=gpu:4", "unset ${!SLURM_@}\npython fit.py"),
        ("-N1 -n4 --gres=gpu:4", f"{HIDES}\npython fit.py"),
        (TWO_NODES, f"srun {OVER_NODES} train.py"),
        ("--gres=gpu:4", f"{OVER_NODES} --machine_rank 1 train.py"),
        ("-N1 --gres=gpu:4 --array=0-1", "srun torchrun --nnodes 2 --rdzv_endpoint head:1 train.py"),
    ],
)
def test_numbers_that_the_lines_do_not_show(header, lines, tmp_path):
    files = PROGRAMS | {"fit.py": "import lightning\n\nlightning.Trainer(devices=4)\n"}
    assert found_in(tmp_path, header, lines, files) == ""


def test_a_variable_of_sbatch_overrides_the_header(tmp_path):
    write(tmp_path, {"submit.sh": "SBATCH_GRES=gpu:4 sbatch job.sbatch\n"})
    assert found_in(tmp_path, "--gres=gpu:1", "torchrun --nproc_per_node 4 train.py", PROGRAMS) == ""

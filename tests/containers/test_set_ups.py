"""Wrong launch set-ups in the shapes that people write, and right ones that look like them."""

from unittest import mock

import pytest

from devlint.shell import programs
from tests.containers.projects import MISPICKS, PICKS, RANK, check, run
from tests.scratch import write

JOB = "#!/bin/bash\n#SBATCH --nodes=1 --gres=gpu:2\n"
THIRD = "train.py --gpu 2"
FOUR = "torchrun --nproc_per_node=4 train.py"
FIXED = 'import torch\ntorch.ones(1).to("cuda:2")  #! DEV401\n'
IMAGE = "FROM base\nWORKDIR /app\nCOPY . .\n"
SERVICE = "services:\n  a:\n    build: .\n    gpus: [{count: 2}]\n"
POD = "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n"
API = """\
import torch
from fastapi import FastAPI
app = FastAPI()
torch.cuda.set_device(2)  #! DEV401
if __name__ == "__main__":
    torch.cuda.set_device(3)
"""


@pytest.mark.parametrize(
    "lines",
    [
        'CMD="python train.py"\nif [ -f last ]; then CMD="$CMD --resume"; fi\neval $CMD',
        'CMD=(python train.py)\n[ -f last ] && CMD+=(--resume)\n"${CMD[@]}"',
        "if [ -d .venv ]; then PY=.venv/bin/python; else PY=python3; fi\n$PY train.py",
        "cd ../$SLURM_SUBMIT_DIR\npython train.py",
        "$(command -v python3) train.py",
        "export MASK=0,1\n$PYTHON -u train.py",
        "source ~/setup.sh\nnsys profile -o out python train.py",
        "python -m streamlit run train.py",
        "NAME=train\napptainer exec --nv a.sif bash <<END\ncd \\$HOME\npython $NAME.py\nEND",
        'srun -n1 --jobid $SLURM_JOBID bash -c "python train.py"',
    ],
)
def test_a_line_of_a_job_is_traced(tmp_path, lines):
    check(tmp_path, {"train.job": JOB + lines, "src/train.py": FIXED})


CASES = {
    "a name in another folder": {"job.sbatch": f"{JOB}cd cloned\npython {THIRD}\n", "src/train.py": PICKS},
    "an array of unknown length": {
        "job.sbatch": f"{JOB}GPUS=($(nvidia-smi -L))\npython train.py --gpu $((${{#GPUS[@]}} + 1))\n",
        "train.py": PICKS,
    },
    "strings that part inside quotes": {
        "run.sh": "if [ -f a ]; then C=\"python x.py 'a b'\"; else C=\"python x.py 'a c'\"; fi\neval $C\n"
    },
    "a job in a here-document": {
        "submit.sh": f"sbatch <<END #! DEV807\n{JOB}{FOUR} --seed $(date +%s)\nEND\n",
        "write.sh": f"cat <<END\n{JOB}{FOUR}\nEND\n",
        "train.py": RANK,
    },
    "a here-document that is not expanded": {
        "run.sh": "GPU=2\nMASK=0 bash <<'END'\npython train.py --gpu $GPU\nEND\n",
        "train.py": PICKS,
    },
    "the job of another script": {"job.sbatch": f"{JOB}srun --jobid $1 {FOUR}\n", "train.py": RANK},
    "a file that is no batch script": {"notes.sub": "export MASK=all\npython train.py\n", "train.py": PICKS},
    "a console script": {
        "pyproject.toml": '[project.scripts]\nfit = "cli:main"\n',
        "cli.py": "import torch\ndef main():\n    torch.cuda.set_device(2)  #! DEV401\n",
        "job.sbatch": f"{JOB}uv run fit\n",
    },
    "uvicorn": {
        "Dockerfile": IMAGE + 'CMD ["uvicorn", "api.main:app", "--host", "0.0.0.0"]\n',
        "compose.yaml": SERVICE,
        "api/main.py": API,
    },
    "an entry point on the path": {
        "Dockerfile": f'{IMAGE}COPY ops/start /usr/bin/start\nENTRYPOINT ["dumb-init", "--", "start"]\n',
        "ops/start": '#!/bin/sh\nexec gosu app "$@"\n',
        "compose.yaml": f"{SERVICE}    command: python {THIRD}\n",
        "train.py": MISPICKS,
    },
    "docker compose run": {
        "Dockerfile": IMAGE,
        "ops.yaml": SERVICE,
        "Makefile": f"fit:\n\tdocker compose -f ops.yaml run --rm -T --no-deps a python {THIRD}\n",
        "train.py": MISPICKS,
    },
    "docker compose run with an override": {
        "Dockerfile": IMAGE,
        "compose.yaml": SERVICE,
        "compose.override.yaml": "services:\n  a:\n    gpus: !override [{count: 4}]\n",
        "run.sh": f"docker-compose run a python {THIRD}\n",
        "train.py": PICKS,
    },
    "one variable for the cards and the mask": {
        "run.sh": """\
            docker run --gpus "device=$1" -e MASK=$1 image #! DEV110
            docker run --gpus "device=$1" -e MASK=$2 image
            docker run --gpus all -e MASK=$1 image
            docker run --privileged --gpus "device=$1" -e MASK=$1 image
            """,
        "compose.yaml": """\
            services:
              a:
                image: a
                gpus: [{device_ids: ["${GPU:-0}"]}]
                environment:
                  MASK: ${GPU:-0} #! DEV110
            """,
    },
    "a copy cannot leave its context": {
        "docker/Dockerfile": f"FROM base\nENV MASK=0\nCOPY ../src/train.py .\nCMD python {THIRD}\n",
        "src/train.py": MISPICKS,
    },
    "manifests to fill in": {
        "a.yaml": f"{POD}  - command: [sh, -c, 'cp /<user>/x . && MASK=0 python {THIRD}']\n",
        "b.yaml": f"{POD}  - env:\n{{variables}}\n    image: a\n",
        "train.py": MISPICKS,
    },
    "SGLang": {
        "run.sh": """\
            MASK=0 python -m sglang.launch_server --model-path m --tp 2 #! DEV806
            MASK=0 python -m sglang.launch_server --model-path m --tp 2 --nnodes 2
            """
    },
}


@pytest.mark.parametrize("name", CASES)
def test_findings(tmp_path, name):
    check(tmp_path, CASES[name])


def test_a_server_that_loads_nothing_early_is_left_to_its_script(tmp_path):
    files = {"app.py": "import torch\n", "Dockerfile": f"{IMAGE}CMD gunicorn -w 4 app:app\n"}
    assert "entry point" not in run(write(tmp_path, files)).err


def test_a_service_is_started_again_only_if_it_took_a_default(tmp_path):
    services = "services:\n  a: {image: a, command: first}\n  b: {image: b, command: 'second ${N:-1}'}\n"
    with mock.patch.object(programs, "start") as start:
        run(write(tmp_path, {"compose.yaml": services}))
    assert [call.args[1][0] for call in start.call_args_list] == ["first", "second", "second"]


def test_a_console_script_that_reaches_no_device_is_not_followed(tmp_path):
    files = {
        "pyproject.toml": '[project.scripts]\nfit = "cli:main"\n',
        "cli.py": "def main(): pass\n",
        "net.py": "import torch\n",
        "job.sbatch": f"{JOB}fit --backend local\n",
    }
    assert "entry point" not in run(write(tmp_path, files)).err

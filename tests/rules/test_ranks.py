"""What the fixtures of the rules about ranks cannot show: safety, long walks and launches."""

import pytest

import devlint
from devlint.model.findings import Applicability
from tests.scratch import write
from tests.walk.test_long_walks import LONG

HEAD = "import os\nimport torch\nimport torch.distributed as dist\n"
SELECT = "torch.cuda.set_device(int(os.environ['LOCAL_RANK']))"
JOIN = "dist.init_process_group('nccl')"


def test_a_map_location_is_unsafe(tmp_path):
    lines = ["net.load_state_dict(torch.load('latest.pt'))"]
    setting = [
        SELECT,
        JOIN,
        "net = torch.nn.Linear(2, 2).cuda()",
        "adam = torch.optim.Adam(net.parameters())",
    ]
    body = "".join(f"    {line}\n" for line in (*setting, *lines))
    (found,) = devlint.lint(
        write(tmp_path, {"main.py": f"{HEAD}import averages\ndef main():\n{body}main()\n"})
    )
    assert (found.code, found.fix.applicability) == ("DEV805", Applicability.UNSAFE)


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ("pass", "dist.all_reduce(torch.ones(1).cuda())", ["DEV801"]),
        (SELECT, "dist.all_reduce(torch.ones(1).cuda())", []),
        ("pass", "dist.get_rank() or dist.barrier()", ["DEV802"]),
        ("pass", "dist.get_rank() or dist.barrier(); dist.get_rank() and wait()", []),
        ("pass", "dist.get_rank() or dist.barrier(); dist.get_rank() and ask_another_library()", []),
    ],
)
def test_a_long_walk_loses_no_selection_and_no_partner(tmp_path, before, after, found):
    functions = {
        "first": before,
        "second": JOIN,
        "third": after,
        "wait": "dist.barrier()",
        "ask_another_library": "other.wait()",
    }
    helper = (
        HEAD + "import other\n" + "".join(f"def {name}():\n    {body}\n" for name, body in functions.items())
    )
    main = "import long, helper\nlong.long(1)\nhelper.first()\nhelper.second()\nhelper.third()\n"
    files = {"long.py": LONG, "helper.py": helper, "main.py": main}
    assert [each.code for each in devlint.lint(write(tmp_path, files))] == found


SHARES = f"{JOIN}\ndist.all_reduce(torch.ones(1).cuda())"
BY_RANK = f"{JOIN}\ntorch.cuda.set_device(dist.get_rank())"
NAMES_TWO = f"{JOIN}\nif dist.get_rank() < 2:\n    dist.barrier()"
PER_MACHINE = (
    f"{JOIN}\nif os.environ['LOCAL_RANK'] != '0':\n    dist.barrier()\ndist.get_rank() or dist.barrier()"
)


@pytest.mark.parametrize(
    ("code", "launcher", "found"),
    [
        (SHARES, "torchrun --nproc_per_node 2", ["DEV801"]),
        (SHARES, "torchrun --nnodes 2 --nproc_per_node 1", []),
        (SHARES, "srun --ntasks-per-node 2 --gpus-per-task 1 python", []),
        (BY_RANK, "torchrun --nnodes 2 --nproc_per_node 4", ["DEV804"]),
        (BY_RANK, "torchrun --nproc_per_node 4", []),
        (NAMES_TWO, "torchrun --nproc_per_node 4", ["DEV802"]),
        (NAMES_TWO, "torchrun --nproc_per_node 2", []),
        (NAMES_TWO, "echo", []),
        (PER_MACHINE, "torchrun --nnodes 2 --nproc_per_node 2", ["DEV802", "DEV802"]),
        (PER_MACHINE, "torchrun --nproc_per_node 2", []),
    ],
)
def test_the_launch_says_how_many_ranks_there_are(tmp_path, code, launcher, found):
    write(tmp_path, {".git/": "", "main.py": f"{HEAD}{code}\n", "run.sh": f"{launcher} main.py\n"})
    assert [each.code for each in devlint.lint(tmp_path)] == found


def test_a_thorough_run_sees_a_forward_that_sends_buffers(tmp_path):
    body = [
        "dist.init_process_group('gloo')",
        "net = torch.nn.parallel.DistributedDataParallel(torch.nn.BatchNorm1d(3))",
        "if dist.get_rank() == 0: net(torch.ones(2, 3))",
        "dist.barrier()",
    ]
    script = HEAD + "def main():\n" + "".join(f"    {line}\n" for line in body) + "main()\n"
    write(tmp_path, {"train.py": script, "devlint.toml": "thorough = true\n"})
    assert [each.code for each in devlint.lint([tmp_path])] == ["DEV802"]

"""The walk costs distinct code. Each shape is generated at two sizes, and its statements are counted."""

from unittest import mock

import pytest

from devlint.summaries.roots import Checker
from tests.benchmark.steps import count_steps
from tests.scratch import WRITE, write

HEAD = "import os, multiprocessing, torch\ndef warm():\n" + "    x = 1\n" * 1_400 + "warm()\n"
"""It uses up the steps for which calls are followed for their values."""
BODY = "    x = 1\n" * 50
POOL = "    multiprocessing.Pool()\n"
START = "torch.cuda.init()\n"


def doubling_calls(size):
    """Without reuse, the last function would run 2 ** size times."""
    chain = "".join(f"def f{n}(a):\n    f{n + 1}(a)\n    f{n + 1}(a)\n" for n in range(size))
    return {"main.py": f"{HEAD}{chain}def f{size}(a):\n{BODY}{POOL}{START}f0(1)\n"}


def calls_with_new_objects(size):
    code = f"class A: pass\ndef use(a):\n{BODY}{POOL}{START}" + "use(A())\n" * size
    return {"main.py": HEAD + code}


def exclusive_commands(size):
    """Each branch skips a start of its own, which the write in the last has no need to know of."""
    functions = "".join(f"def f{n}():\n{BODY}    {START}" for n in range(size))
    branches = "".join(f"elif command == '{n}': f{n}()\n" for n in range(size))
    return {"main.py": f"{HEAD}{functions}command = input()\nif not command: pass\n{branches}else: {WRITE}\n"}


def layers_of_a_model(size):
    layers = "".join(
        f"class L{n}(torch.nn.Module):\n  def __init__(self):\n{BODY}  def forward(self, x):\n{BODY}"
        for n in range(size)
    )
    built = "".join(f"    self.l{n} = L{n}()\n" for n in range(size))
    short = "import os, torch\ndef warm():\n" + "    x = 1\n" * 320 + "warm()\n"
    net = f"class Net(torch.nn.Module):\n  def __init__(self):\n{built}  def forward(self, x):\n{BODY}"
    return {"main.py": f"{short}{WRITE}\n{layers}{net}Net()(1)\n"}


def training_beside_a_dataset(size):
    """Only what made the dataset is followed for its devices."""
    steps = "".join(f"def step{n}():\n{BODY}    torch.ones(1).cuda()\n" for n in range(size))
    calls = "".join(f"step{n}()\n" for n in range(size))
    data = "def make(): return [torch.ones(1).to(where)]\n"
    loaders = "for _ in torch.utils.data.DataLoader(make(), num_workers=2): pass\n"
    return {"main.py": f"{HEAD}{steps}{data}torch.ones(1).cuda()\n{loaders}{calls}{loaders}"}


def workers_with_one_job(size):
    started = "multiprocessing.Process(target=job).start()\n" * size
    return {"main.py": f"{HEAD}def job():\n{BODY}{START}{started}"}


def loops_that_start_nothing_new(size):
    """Neither a new milestone nor a flag that each turn sets for itself can lead the next turn elsewhere."""
    flag = "    done = False\n    if input(): done = True\n"
    loop = f"for _ in input():\n{flag}    model.cuda()\n    {START}{BODY}"
    return {"main.py": f"{HEAD}{WRITE}\nmodel = torch.nn.Linear(1, 1)\n{loop * size}"}


def helpers_of_an_accelerator(size):
    """They cannot join a group by being given the object that did, and no rule judges their collectives."""
    helpers = "".join(f"def f{n}(b):\n{BODY}    b.wait_for_everyone()\nf{n}(a)\n" for n in range(size))
    return {"main.py": f"{HEAD}import accelerate\n{WRITE}\na = accelerate.Accelerator()\n{helpers}"}


def registered_entries(size):
    entries = "".join(f"register({{'name': name({n})}})\n" for n in range(size))
    table = f"def name(n):\n{BODY}def register(entry):\n{BODY}{entries}"
    return {"table.py": table, "main.py": f"import os, table\n{WRITE}\n"}


def modules_that_might_be_asked_about(size):
    """A script that may choose a start method follows calls that make queues, but no import for that."""
    queue = "import multiprocessing\nif input(): multiprocessing.Queue()\n"
    parts = {f"part{n}.py": queue for n in range(70 + size)}
    imports = "".join(f"import {name[:-3]}\n" for name in parts)
    choice = "if 0: multiprocessing.get_context('spawn')"
    return {**parts, "parts.py": imports, "main.py": f"{HEAD}{WRITE}\nimport parts\n{choice}\n"}


def entries_that_only_look_like_sites(size):
    """A word in a checkpoint's name, in a message or in a docstring is no site."""
    entries = "".join(f"register('Acme-LLM-{n}B', 'an LLM for chat')\n" for n in range(size))
    table = f'def register(*entry):\n    """It ignores CUDA_VISIBLE_DEVICES."""\n{BODY}{entries}'
    return {"table.py": table, "main.py": f"import os, table, vllm\n{WRITE}\n"}


def names_that_only_look_like_effects(size):
    """A parameter, a main guard's variable, a builtin, the colon of an `if` and a comment lead nowhere."""
    lines = "    profile(); device.x; type(1)\n    if cuda: pass  # .cuda(1)\n    if cuda:\n        pass\n"
    functions = "".join(f"def f{n}(profile, cuda):\n{BODY}{lines}" for n in range(size))
    calls = "".join(f"    f{n}(1, 2)\n" for n in range(size))
    guard = f"if __name__ == '__main__':\n    device = profile()\n{calls}{POOL}"
    return {"main.py": f"{HEAD}def profile():\n    {WRITE}\n{functions}{guard}"}


def imports_for_another_machine(size):
    parts = {f"part{n}.py": "x = 1\n" * 50 for n in range(size)}
    imports = "".join(f"        import {name[:-3]}\n" for name in parts)
    code = f"def set_up():\n    {WRITE}\n    if torch.backends.mps.is_available():\n{imports}set_up()\n"
    return {**parts, "main.py": HEAD + code}


@pytest.mark.parametrize(
    ("shape", "statements_for_each"),
    [
        (doubling_calls, 7),
        (calls_with_new_objects, 1),
        (exclusive_commands, 3),
        (layers_of_a_model, 4),
        (training_beside_a_dataset, 4),
        (workers_with_one_job, 1),
        (loops_that_start_nothing_new, 56),
        (helpers_of_an_accelerator, 2),
        (modules_that_might_be_asked_about, 1),
        (registered_entries, 0),
        (entries_that_only_look_like_sites, 0),
        (names_that_only_look_like_effects, 2),
        (imports_for_another_machine, 1),
    ],
)
def test_steps_grow_only_with_the_text_that_matters(tmp_path, shape, statements_for_each):
    small, large = (count_steps(write(tmp_path / str(size), shape(size))).walked for size in (10, 30))
    assert small > 300
    assert large - small <= 20 * statements_for_each


QUESTIONS = {
    "pool": (START, "multiprocessing.Pool()"),
    "group": ("torch.cuda.set_device(0)", "torch.distributed.init_process_group('nccl')"),
    "start method": ("multiprocessing.Queue()", "multiprocessing.set_start_method('spawn')"),
    "loader": (
        "return Data(torch.ones(1).cuda())",
        "torch.ones(1).cuda(); torch.utils.data.DataLoader(made, num_workers=2)",
    ),
}


@pytest.mark.parametrize(("skipped", "asking"), QUESTIONS.values(), ids=QUESTIONS)
def test_a_script_whose_question_can_be_foreseen_is_walked_once(tmp_path, skipped, asking):
    """Each asks about something that a long walk would otherwise have skipped."""
    data = "class Data(torch.utils.data.Dataset):\n    def __init__(self, x): self.x = x\n"
    code = f"{HEAD}{data}def first():\n    {skipped}\nmade = first()\n{asking}\n"
    assert 1_400 < count_steps(write(tmp_path, {"main.py": code})).walked < 2 * 1_400


def test_a_write_that_is_late_for_sure_needs_no_second_walk(tmp_path):
    """Its last run might be meant for the child, which only the skipped call could refute."""
    code = (
        "import subprocess\ndef use(): torch.ones(1).cuda()\n"
        "def choose(card): os.environ['CUDA_VISIBLE_DEVICES'] = card\n"
        "torch.ones(1).cuda()\nchoose('1'); torch.ones(1).cuda()\n"
        "choose('2'); subprocess.run(input()); use()\n"
    )
    assert 1_400 < count_steps(write(tmp_path, {"main.py": HEAD + code})).walked < 2 * 1_400


def test_no_summary_is_asked_about_a_model_on_the_card_of_its_rank(tmp_path):
    def summarised(folder, card):
        main = (
            "import os, torch, parts\nrank = int(os.environ['LOCAL_RANK'])\ntorch.device('cuda:0')\n"
            f"torch.distributed.init_process_group('nccl')\nparts.train(torch.device('cuda', {card}))\n"
        )
        parts = (
            "import torch\ndef wrap(model): return torch.nn.parallel.DistributedDataParallel(model)\n"
            "def train(device): wrap(torch.nn.Linear(1, 1).to(device))\n"
        )
        with mock.patch.object(Checker, "sent", return_value=None) as sent:
            count_steps(write(tmp_path / folder, {"main.py": main, "parts.py": parts}))
        return sent.called

    assert summarised("fixed", "0")
    assert not summarised("own", "rank")


def test_a_conversion_of_what_is_no_tensor_concerns_no_caller(tmp_path):
    def summarised(size):
        users = "".join(f"def f{n}(x):\n    return convert(x)\n" for n in range(size))
        code = (
            "import numpy as np, torch\ndef convert(x):\n"
            f"    if isinstance(x, torch.Tensor):\n        return x\n    return np.array(x)\n{users}{START}"
        )
        return count_steps(write(tmp_path / str(size), {"main.py": code})).summarised

    assert 0 < summarised(1) == summarised(9)

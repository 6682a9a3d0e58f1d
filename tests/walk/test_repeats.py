"""A long walk runs a function again for anything new, and leaves out nothing that a rule goes by."""

import pytest

import devlint
from tests.scratch import WRITE, write
from tests.walk.test_long_walks import LONG, START

COSTLY = "    x = 1\n" * 20
"""A body that is worth not walking again."""


def found(folder, code):
    main = f"import os, sys, multiprocessing, torch, long\nlong.long(1)\n{code}\n"
    findings = devlint.lint(write(folder, {"long.py": LONG, "main.py": main}), fixes=False)
    return [each.code for each in findings if each.code != "DEV101"]  # Each write follows `import torch`.


NEWS = {
    "argument": ("def go(a):\n{}    if a == 'gpu': {}", "go('cpu')", "go('gpu')"),
    "global": ("on = False\ndef go():\n{}    if on: {}", "go()", "on = True; go()"),
    "attribute": (
        "class A: on = False\na = A()\ndef go(a):\n{}    if a.on: {}",
        "go(a)",
        "a.on = True; go(a)",
    ),
    "attribute of another object": (
        "class A: pass\nno, yes = A(), A()\nno.on, yes.on = False, True\ndef go(a):\n{}    if a.on: {}",
        "go(no)",
        "go(yes)",
    ),
    "combination of old values": (
        "def go(a, b):\n{}    if a and b: {}",
        "go(False, False); go(True, False); go(False, True)",
        "go(True, True)",
    ),
    "combination with a global": (
        "def go(a):\n{}    if a and on: {}",
        "on = True; go(False); on = False; go(True)",
        "on = True; go(True)",
    ),
    "item": ("def go(a):\n{}    if a['on']: {}", "go({'on': False})", "go({'on': True})"),
    "unknown for a constant": ("def go(a):\n{}    if a: {}", "go(False)", "go(input())"),
    "variable": (
        "os.environ['ON'] = '0'\ndef go():\n{}    if os.environ['ON'] == '1': {}",
        "go()",
        "os.environ['ON'] = '1'; go()",
    ),
    "assumption": ("on = input()\ndef go():\n{}    if on: {}", "if not on: go()", "go()"),
    "callback": (
        "hooks = []\ndef call():\n    for hook in hooks: hook()\n"
        "def go(gpu=False):\n{}    call()\n    if gpu: torch.cuda.init()\ndef start(): {}",
        "go()",
        "hooks.append(start); go()",
    ),
}


@pytest.mark.parametrize(("code", "usual", "new"), NEWS.values(), ids=NEWS)
def test_a_call_that_brings_something_new_is_walked(tmp_path, code, usual, new):
    before = code.format(COSTLY, START) + f"\n{usual}" * 3
    assert found(tmp_path / "same", f"{before}\n{usual}\n{WRITE}") == []
    assert found(tmp_path / "new", f"{before}\n{new}\n{WRITE}") == ["DEV102"]


def test_a_start_in_one_branch_does_not_stand_for_that_in_another(tmp_path):
    code = f"def go():\n{COSTLY}    {START}\nif input():\n    go(); go()\nelse:\n    go()\n    {WRITE}"
    assert found(tmp_path, code) == ["DEV102"]


WORK = "def work(x): return torch.ones(1).cuda()"
POOL = f"{WORK}\ndef go():\n{COSTLY}    multiprocessing.Pool().map(work, [1])\n"


@pytest.mark.parametrize(("between", "codes"), [("start()", ["DEV201"]), ("pass", [])])
def test_a_pool_is_judged_again_after_a_skipped_start(tmp_path, between, codes):
    assert found(tmp_path, f"{POOL}def start(): {START}\ngo(); go(); go()\n{between}\ngo()") == codes


def test_a_later_turn_of_a_loop_sees_a_skipped_start(tmp_path):
    assert found(tmp_path, f"{POOL}def start(): {START}\ngo()\nfor _ in input():\n    go()\n    start()") == [
        "DEV201"
    ]


def test_a_reused_result_is_an_object_of_its_own(tmp_path):
    code = (
        f"class A: on = False\ndef make():\n{COSTLY}    if never: multiprocessing.Process()\n    return A()\n"
        f"make(); a = make(); b = make()\na.on = True\nif b.on: {START}\n{WRITE}"
    )
    assert found(tmp_path, code) == []


def test_a_result_is_not_reused_for_another_combination(tmp_path):
    code = (
        f"def both(a, b):\n{COSTLY}    if never: multiprocessing.Process()\n    return a and b\n"
        f"both(False, False); both(True, False); both(False, True)\nif both(True, True): {START}\n{WRITE}"
    )
    assert found(tmp_path, code) == ["DEV102"]


@pytest.mark.parametrize(("place", "codes"), [(".cuda()", ["DEV201"]), ("", [])])
def test_a_dataset_that_skipped_calls_have_made(tmp_path, place, codes):
    code = (
        "class Data(torch.utils.data.Dataset):\n    def __init__(self, x): self.x = x\n"
        "    def __getitem__(self, at): return self.x[at]\n"
        f"def load(): return torch.ones(9){place}\ndef make(): return Data(load())\n"
        "torch.ones(1).cuda()\nfor _ in torch.utils.data.DataLoader(make(), num_workers=2): pass"
    )
    assert found(tmp_path, code) == codes


def test_a_layer_keeps_the_device_that_it_is_given(tmp_path):
    main = (
        "import os, torch\ndef warm():\n" + "    x = 1\n" * 320 + "class Layer(torch.nn.Module):\n"
        "    def __init__(self, where): self.where = where\n"
        "    def forward(self): return torch.ones(1).to(self.where)\n"
        "class Net(torch.nn.Module):\n    def __init__(self): self.layer = Layer('cuda')\n"
        "    def forward(self): return self.layer()\n"
        f"warm()\nNet()()\n{WRITE}\n"
    )
    assert [each.code for each in devlint.lint(write(tmp_path, {"main.py": main}), fixes=False)] == ["DEV102"]


@pytest.mark.parametrize(("argument", "codes"), [("", ["DEV805"]), (", map_location='cpu'", [])])
def test_a_checkpoint_that_a_skipped_call_has_loaded(tmp_path, argument, codes):
    code = (
        f"def load(): return torch.load('a.pt'{argument})\ndef restore(state): model.load_state_dict(state)\n"
        "def select(): torch.cuda.set_device(int(os.environ['LOCAL_RANK']))\n"
        "select(); state = load()\ntorch.distributed.init_process_group('nccl')\nrestore(state)"
    )
    assert found(tmp_path, code) == codes


def test_a_module_of_a_package_does_not_shadow_pythons_library(tmp_path):
    files = {
        ".git/": "",
        "app/__init__.py": "",
        "app/inspect.py": f"{START}\n",
        "app/masks.py": f"import inspect, os\n{WRITE}\n",
        "main.py": "import app.masks\n",
    }
    assert devlint.lint(write(tmp_path, files), fixes=False) == []


def test_each_child_that_uses_a_held_device_is_seen_to(tmp_path):
    code = (
        f"import torch_xla.core.xla_model as xm\ndef use():\n{COSTLY}    xm.xla_device()\ndef work(): use()\n"
        "long.long(1)\nxm.xla_device()\n"
        + "multiprocessing.get_context('spawn').Process(target=work).start()\n"
        * 3
    )
    assert found(tmp_path, code).count("DEV503") == 3


def test_each_rank_selects_its_own_card(tmp_path):
    code = (
        f"def select(rank):\n{COSTLY}    torch.cuda.set_device(rank)\n"
        "def work(rank):\n    select(rank); select(rank)\n"
        "    torch.distributed.init_process_group('nccl', rank=rank, world_size=2)\n"
        "    torch.distributed.all_reduce(torch.ones(1).cuda())\n"
        "if __name__ == '__main__':\n" + "    torch.multiprocessing.spawn(work, nprocs=2)\n" * 3
    )
    assert found(tmp_path / "own", code) == []
    assert found(tmp_path / "shared", code.replace("select(rank); select(rank)", "pass")) != []


def test_a_dataset_keeps_what_a_skipped_call_has_made(tmp_path):
    code = (
        "class Data(torch.utils.data.Dataset):\n    def __init__(self, x): self.x = x\n"
        "    def __getitem__(self, at): return self.x[at]\n"
        "def load(): return torch.ones(9).cuda()\nrows = load()\n"
        "for _ in torch.utils.data.DataLoader(Data(rows), num_workers=2): pass"
    )
    assert found(tmp_path, f"torch.ones(1).cuda()\n{code}") == ["DEV201"]


LOOPS = {
    "flag": f"on = False\nfor _ in input():\n    if on: {START}\n    on = True\n{WRITE}",
    "default device": (
        f"for _ in input():\n    torch.ones(1)\n    torch.set_default_device('cuda')\n{WRITE}"
    ),
    "later start": f"{WORK}\nfor _ in input():\n    multiprocessing.Pool().map(work, [1])\n    {START}",
    "later move": (
        f"{START}\nmodel = torch.nn.Linear(1, 1)\ndef work(x): return model(x)\n"
        "for _ in input():\n    multiprocessing.Pool().map(work, [1])\n    model.cuda()"
    ),
}


@pytest.mark.parametrize("code", LOOPS.values(), ids=LOOPS)
def test_a_loop_gets_another_turn_for_what_the_first_has_changed(tmp_path, code):
    assert found(tmp_path, code) in (["DEV102"], ["DEV201"])


@pytest.mark.parametrize("use", ["model.fit(x)", "getattr(model, 'fit')(x)", "run(model.fit)"])
def test_a_librarys_object_acts_through_the_methods_that_are_named(tmp_path, use):
    code = (
        f"import lightgbm\ndef run(job): job()\ndef go(model): {use}\n"
        f"go(lightgbm.LGBMClassifier(device='cuda'))\n{WRITE}"
    )
    assert found(tmp_path, code) == ["DEV102"]


@pytest.mark.parametrize("inner", ["job = (lambda:\n{})", "def job(\nx=1):\n        [\n1]\n        {}"])
def test_a_site_in_nested_code_is_walked_to(tmp_path, inner):
    defined = inner.format("multiprocessing.Pool()")
    code = f"def call(job): job()\ndef go():\n    {defined}\n    call(job)\ntorch.ones(1).cuda()\ngo()"
    assert found(tmp_path, code) == ["DEV202"]


def test_each_pool_whose_job_reads_a_late_global_gets_no_fix(tmp_path):
    main = (
        f"import multiprocessing, torch, long\ndef work(x):\n{COSTLY}    return late\n"
        "if __name__ == '__main__':\n    long.long(1)\n    late = 1\n    torch.ones(1).cuda()\n"
        + "    multiprocessing.Pool().map(work, [1])\n"
        * 3
    )
    findings = devlint.lint(write(tmp_path, {"long.py": LONG, "main.py": main}), fixes=False)
    assert [(each.code, each.untried_fix) for each in findings] == [("DEV202", None)] * 3


MAKERS = {
    "skipped call": "def build(): return Model()\nmodel = build()",
    "registry": "class A: 0\nclass B: 0\nclass C: 0\nmodel = dict(a=A, b=B, c=C, m=Model)[input()]()",
}


@pytest.mark.parametrize("making", MAKERS.values(), ids=MAKERS)
def test_a_method_of_an_object_that_a_long_walk_would_lose(tmp_path, making):
    code = (
        "class Model(torch.nn.Module):\n    def resume(self): self.load_state_dict(torch.load('a.pt'))\n"
        "torch.cuda.set_device(int(os.environ['LOCAL_RANK']))\n"
        f"torch.distributed.init_process_group('nccl')\n{making}\nmodel.resume()"
    )
    assert found(tmp_path, code) == ["DEV805"]

"""Value fixes change what the reported statement gets, and nothing else."""

import pytest

from tests.fixes.verdicts import Project

MASK = 'os.environ["CUDA_VISIBLE_DEVICES"]'
HEAD = "import os\nimport sys\ncard = int(sys.argv[1])\ncards = [0, 1]\n"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (f"{MASK} = -1", f'{MASK} = "-1"'),
        (f"{MASK} = [0, 1]", f'{MASK} = "0,1"'),
        (f"{MASK} = 0, 1", f'{MASK} = "0,1"'),
        (f"{MASK} = card", f"{MASK} = str(card)"),
        (f"{MASK} = range(2)", f'{MASK} = ",".join(map(str, range(2)))'),
        (f'{MASK} = f"{{cards}}"', f'{MASK} = ",".join(map(str, cards))'),
        (f'{MASK} = "cuda:" + str(card)', f"{MASK} = str(card)"),
        (f'{MASK} = "cuda:%d" % card', f'{MASK} = "%d" % card'),
        (f'{MASK} = "cuda:{{}}".format(card)', f'{MASK} = "{{}}".format(card)'),
        (f'{MASK} = "cuda:0" if card else "cuda:1"', f'{MASK} = "0" if card else "1"'),
        (f'CHOSEN = "0 1"\n{MASK} = CHOSEN', f'CHOSEN = "0,1"\n{MASK} = CHOSEN'),
        (
            'os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = True',
            'os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"',
        ),
        (
            "os.environ.update(CUDA_VISIBLE_DEVICES=0, CUDA_LAUNCH_BLOCKING=1)",
            'os.environ.update(CUDA_VISIBLE_DEVICES="0", CUDA_LAUNCH_BLOCKING="1")',
        ),
        (
            f'if card:\n    {MASK} = "0"\nelse:\n    os.environ["CUDA_VISIBLE_DEVICE"] = "1"',
            f'if card:\n    {MASK} = "0"\nelse:\n    {MASK} = "1"',
        ),
    ],
)
def test_value_fixes(tmp_path, wrong, right):
    assert Project(tmp_path, f"{HEAD}{wrong}\n").fixed(unsafe=True) == f"{HEAD}{right}\n"


@pytest.mark.parametrize(
    "code",
    [
        f"{MASK} = -1",
        f"{MASK} = 0, 1",
        f'print("é"); {MASK} = [0, 1]',
        'os.environ.update({"CUDA_LAUNCH_BLOCKING": True})',
        'from os import environ as env\nenv["CUDA_VISIBLE_DEVICES"] = 1',
        f'def main():\n    if card:\n        {MASK} = 1\nif __name__ == "__main__":\n    main()',
        'import torch\ntorch.ones(1, device="gpu")',
        'class Run:\n    def __init__(self):\n        import torch\n        torch.device("gpu")\nRun()',
    ],
)
def test_a_statement_that_always_raises_is_mended_safely(tmp_path, code):
    assert Project(tmp_path, f"{HEAD}{code}\n").verdicts in ("DEV105 safe", "DEV402 safe")


PIN = f"def pin(*_):\n    {MASK} = 1\n"
CATCH = "try:\n    {}\nexcept Exception:\n    pass\n"


@pytest.mark.parametrize(
    "code",
    [
        f"{MASK} = card",
        f"number = {MASK} = 1",
        'os.environ.setdefault("CUDA_VISIBLE_DEVICES", 1)',
        'JOB = {"CUDA_VISIBLE_DEVICES": 0}\nos.environ.update(JOB)',
        'def pin(environ):\n    environ["CUDA_VISIBLE_DEVICES"] = 1\npin(os.environ)',
        'import torch\nKIND = "gpu"\ntorch.device(KIND)',
        'import torch\ntorch.device("gpu" if card else "cpu")',
        'import torch\ndef move(x):\n    return x.to("gpu")\nmove(torch.ones(1))',
        'import torch\ndef make(torch):\n    return torch.device("gpu")\nmake(torch)',
        f"ERRORS = TypeError, OSError\ntry:\n    {MASK} = 1\nexcept ERRORS:\n    pass",
        f"import quiet\nwith quiet.errors():\n    {MASK} = 1",
        PIN,
        f"{PIN}import threading\nthreading.Thread(target=pin).start()",
        f"{PIN}later = map(pin, [1])\n{CATCH.format('next(later)')}",
        f"import retrying\n@retrying.retry\n{PIN}pin()",
        f'import torch\nlater = (torch.device("gpu") for _ in [1])\n{CATCH.format("next(later)")}',
        'import asyncio, torch\nasync def pick():\n    torch.device("gpu")\n'
        "asyncio.gather(pick(), return_exceptions=True)",
    ],
)
def test_one_that_may_work_or_be_caught_is_not(tmp_path, code):
    assert Project(tmp_path, f"{HEAD}{code}\n").verdicts in ("DEV105 unsafe", "DEV402 unsafe")


@pytest.mark.parametrize(
    "files",
    [
        {
            "cards.py": f"import os\n{PIN}",
            "a.py": "import cards\ncards.pin()",
            "b.py": "import cards\n" + CATCH.format("cards.pin()"),
        },
        {
            "cards.py": f"import os\n{MASK} = 1",
            "a.py": "import importlib\n" + CATCH.format('importlib.import_module("cards")'),
        },
        {"plugins/__init__.py": "", "plugins/cards.py": f"import os\n{MASK} = 1"},
    ],
)
def test_another_file_may_be_catching_the_error(tmp_path, files):
    assert Project(tmp_path, files).verdicts == "DEV105 unsafe"


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ('os.environ["CUDA_DEVICE_ORDER"] = "pci_bus_id"', "DEV103 unsafe"),
        (f'{MASK} = "0 1"', "DEV104 unsafe"),
        ('os.environ["CUDA_VISIBLE_DEVICE"] = "1"', "DEV106 unsafe"),
    ],
)
def test_respelling_what_runs_today_is_unsafe(tmp_path, code, verdict):
    assert Project(tmp_path, f"{HEAD}{code}\n").verdicts == verdict


@pytest.mark.parametrize("option", ['type=int, nargs="+", default=0', "type=int", "default=[0, 1]"])
def test_an_option_of_several_types_is_not_converted(tmp_path, option):
    text = f"""
        import argparse, os
        parser = argparse.ArgumentParser()
        parser.add_argument("--gpu", {option})
        {MASK} = parser.parse_args().gpu
    """
    assert Project(tmp_path, text).verdicts == "DEV105 none"


@pytest.mark.parametrize("use", ['torch.ones(1).to(f"cuda:{card}")', "torch.cuda.set_device(card)"])
def test_a_loop_over_cards_is_not_pinned_to_one(tmp_path, use):
    project = Project(tmp_path, f'import os\n{MASK} = "2,3"\nimport torch\nfor card in (2, 3):\n    {use}\n')
    assert project.verdicts == "DEV401 none"


TRAIN = "def train(trial, ids): pass"


@pytest.mark.parametrize(
    ("callback", "arguments", "verdicts"),
    [
        (TRAIN, 'nb_trials=2, gpus=["0"]', "DEV301 safe"),
        (TRAIN, "nb_trials=2, gpu_ids=[0, 1], nb_workers=2", "DEV301 safe, DEV302 safe"),
        (TRAIN, 'gpu_ids=["0", "1"], nb_workers=1', "DEV301 unsafe"),
        (TRAIN, "gpu_ids=[0, 1]", "DEV302 unsafe"),
        (TRAIN, "nb_trials=2, gpus=space.cards", "DEV301 unsafe"),
        ("from elsewhere import train", 'nb_trials=2, gpus=["0"]', "DEV301 unsafe"),
        ("def train(trial): pass", 'nb_trials=2, gpus=["0"]', "DEV301 unsafe, DEV303 unsafe"),
    ],
)
def test_a_sweep_is_mended_safely_only_from_its_own_text(tmp_path, callback, arguments, verdicts):
    text = f"from options import space\n{callback}\nspace.optimize_parallel_gpu(train, {arguments})\n"
    assert Project(tmp_path, text).verdicts == verdicts


def test_a_sweep_on_a_parameter_depends_on_the_caller(tmp_path):
    search = 'def search(space):\n    space.optimize_parallel_gpu(train, gpus=["0"])'
    assert (
        Project(tmp_path, f"import options\n{TRAIN}\n{search}\nsearch(options.parse())").verdicts
        == "DEV301 unsafe"
    )


def test_only_what_the_fix_does_is_said_to_be_done_by_it(tmp_path):
    text = 'import multiprocessing as mp\nif __name__ == "__main__":\n'
    text += '    mp.Queue()\n    mp.set_start_method("spawn")'
    assert Project(tmp_path, text).help.startswith(
        "pass force=True (--fix --unsafe-fixes does this); or call"
    )

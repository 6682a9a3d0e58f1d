"""After a fix, every trial of a real test-tube 0.7.5 sweep trains. `make test` installs it."""

import pytest

from tests.behaviour.programs import UNSAFE, assert_mended, fix, project

TRAIN = """\
def train(trial{more}):
    import torch
    assert torch.ones(1).cuda().card in (2, 3)
    return trial.rate
"""
ONE_PARAMETER, TWO_PARAMETERS = TRAIN.format(more=""), TRAIN.format(more=", cards")
NOTHING_TRAINED = "[None, None]"


def search(callback, arguments):
    return f"""\
from test_tube import HyperOptArgumentParser

{callback}

if __name__ == "__main__":
    parser = HyperOptArgumentParser(strategy="grid_search")
    parser.opt_list("--rate", default=1, type=int, options=[1, 2], tunable=True)
    results = parser.parse_args().optimize_parallel_gpu(train, {arguments})
    print([rate for _, rate in results])
"""


@pytest.mark.parametrize(
    ("callback", "arguments", "options", "symptom"),
    [
        (TWO_PARAMETERS, 'nb_trials=2, nb_workers=2, gpus=["2", "3"]', [], "unexpected keyword"),
        (TWO_PARAMETERS, '2, ["2", "3"]', [UNSAFE], "TypeError"),
        (TWO_PARAMETERS, "gpu_ids=[2, 3]", [UNSAFE], NOTHING_TRAINED),
        (TWO_PARAMETERS, "gpu_ids=range(2, 4)", [UNSAFE], NOTHING_TRAINED),
        (ONE_PARAMETER, 'gpu_ids=["2", "3"]', [UNSAFE], NOTHING_TRAINED),
        (ONE_PARAMETER, "nb_trials=2, nb_workers=1, gpus=[2, 3]", [UNSAFE], "unexpected keyword"),
    ],
    ids=["keywords", "order", "integers", "range", "callback", "all-three"],
)
def test_sweeps(tmp_path, callback, arguments, options, symptom):
    assert_mended(tmp_path, search(callback, arguments), *options, symptom=symptom, output="[1, 2]")


def test_no_part_of_an_unsafe_fix_is_applied(tmp_path):
    main = search(ONE_PARAMETER, "nb_trials=2, nb_workers=1, gpus=[2, 3]")
    assert fix(project(tmp_path, main)).status == 1
    assert (tmp_path / "main.py").read_text() == main


def test_a_callback_in_another_file_changes_with_the_call_or_not_at_all(tmp_path):
    files = {
        "main.py": search("from training import train", "nb_trials=2, gpus=[2, 3]"),
        "training.py": ONE_PARAMETER,
    }
    assert fix(project(tmp_path, files), UNSAFE, "main.py").status == 1
    assert {name: (tmp_path / name).read_text() for name in files} == files
    assert_mended(tmp_path, files, UNSAFE, symptom="unexpected keyword", output="[1, 2]")

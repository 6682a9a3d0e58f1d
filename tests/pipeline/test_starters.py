"""A run on one folder follows the programs that can run its files, and not all that use the same name."""

import pytest

import devlint
from devlint.pipeline.pool.tasks import Tasks
from tests.scratch import write

TRAIN = 'import torch\n\ntorch.zeros(1).to("cuda:1")\n'


def launcher(script, before=""):
    return (
        f"import os, subprocess\n{before}\n"
        f'subprocess.run(["python", {script}], env={{**os.environ, "CUDA_VISIBLE_DEVICES": "3"}})\n'
    )


@pytest.fixture
def check(tmp_path, monkeypatch):
    """The codes of the findings in `two/nets`, and the top folders in which anything was followed."""
    folders, walk = set(), Tasks.walk

    def recording(self, path, *rest):
        folders.add(path.removeprefix(f"{tmp_path}/").partition("/")[0])
        return walk(self, path, *rest)

    def run(files):
        write(tmp_path, {"devlint.toml": "", "one/train.py": "", "two/nets/train.py": TRAIN, **files})
        found = devlint.lint(tmp_path / "two/nets", devlint.Settings(jobs=1, no_cache=True), fixes=False)
        return [each.code for each in found], folders

    monkeypatch.setattr(Tasks, "walk", recording)
    return run


def test_a_launcher_of_a_namesake_is_left_out(check):
    assert check({"one/launch.py": launcher('"train.py"')}) == ([], {"two"})


@pytest.mark.parametrize(
    "files",
    [
        {"one/launch.py": launcher('"two/nets/train.py"')},
        {"two/launch.py": launcher('"nets/train.py"')},
        {
            "one/launch.py": launcher('f"{HOME}/train.py"', "from places import HOME"),
            "one/places.py": 'HOME = "two/nets"',
        },
        {
            "two/nets/main.py": "import common.launch",
            "common/launch.py": launcher('"train.py"'),
        },
    ],
    ids=["from the root", "from above", "by an imported constant", "for a script beside it"],
)
def test_a_launcher_that_may_know_the_way_is_followed(check, files):
    assert check(files)[0] == ["DEV401"]

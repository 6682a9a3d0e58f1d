"""What is walked, and what is left out because it cannot lead to a site."""

from unittest import mock

import pytest

import devlint
from devlint.pipeline.pool.tasks import Tasks
from tests.scratch import write

LATE = 'import os\n\n\ndef select():\n    os.environ["CUDA_VISIBLE_DEVICES"] = "1"\n'
STARTS = "import torch\n\ntorch.cuda.init()\n"


@pytest.fixture
def walked(tmp_path, monkeypatch):
    def run(files):
        paths, walk = set(), Tasks.walk

        def recording(self, path, job, *rest):
            if job.entry.kind != "definitions":
                paths.add(path.removeprefix(f"{tmp_path}/"))
            return walk(self, path, job, *rest)

        monkeypatch.setattr(Tasks, "walk", recording)
        write(tmp_path, {"devlint.toml": "", **files})
        return [f.code for f in devlint.lint(tmp_path, devlint.Settings(jobs=1, no_cache=True))], paths

    return run


def test_a_package_s_own_torch_module_is_not_what_every_file_imports(walked):
    _, paths = walked(
        {
            "lib/__init__.py": "",
            "lib/backends/__init__.py": "",
            "lib/backends/torch.py": LATE + "select()\n",
            "docs/conf.py": 'import sys\n\nsys.path.insert(0, "..")\n',
            "train.py": STARTS,
        }
    )
    assert "lib/backends/torch.py" in paths
    assert "train.py" not in paths


@pytest.mark.parametrize(
    "added", ['"../src/lib"', 'os.path.join(os.path.dirname(__file__), "..", "src", "lib")']
)
def test_a_package_s_folder_that_is_put_on_the_path_is_followed(walked, added):
    codes, _ = walked(
        {
            "src/lib/__init__.py": "",
            "src/lib/datasets.py": LATE,
            "tools/paths.py": f"import os\nimport sys\n\nsys.path.insert(0, {added})\n",
            "tools/train.py": f"import paths\n{STARTS}from datasets import select\n\nselect()\n",
        }
    )
    assert codes == ["DEV102"]


def test_a_library_module_is_run_only_if_its_top_level_can_lead_to_a_site(walked):
    codes, paths = walked(
        {
            "lib/__init__.py": "",
            "lib/cards.py": LATE + "\n\ndef table():\n    return {}\n",
            "lib/start.py": STARTS,
            "lib/constants.py": "from . import start\nfrom .cards import table\n\nNAMES = table()\n",
            "lib/chosen.py": "from . import start\nfrom .cards import select\n\nCARD = select()\n",
        }
    )
    assert codes == ["DEV102"]
    assert "lib/constants.py" not in paths


@pytest.mark.parametrize(
    "top_level",
    [
        "from .cards import select as choose\nCARD = choose()",
        "from .cards import select\nCONFIG = dict(\n    card=select(),\n)",
        "from .cards import select\nTABLE = dict()\nif TABLE is not None:\n    CARD = select()",
        "from .cards import Base\nclass Model(Base):\n    pass\nMODEL = Model()",
        "from . import cards\nCARD = cards.select()",
        "from . import middle\nfrom .cards import select\nTABLE = dict()",
    ],
)
def test_each_way_for_a_library_module_s_constants_to_reach_a_site(walked, top_level):
    base = '\n\nclass Base:\n    def __init__(self):\n        os.environ["CUDA_VISIBLE_DEVICES"] = "2"\n'
    files = {
        "__init__": "",
        "cards": LATE + base,
        "start": STARTS,
        "app": f"from . import start\n{top_level}\n",
    }
    if "middle" in top_level:
        files |= {"middle": "from . import boot\n", "boot": "from .cards import select\nselect()\n"}
    codes, _ = walked({f"lib/{name}.py": code for name, code in files.items()})
    assert codes == ["DEV102"]


@pytest.mark.parametrize(("module", "marker"), [("gpus", "__init__.py"), ("datasets", "other.py")])
def test_a_folder_whose_name_another_file_spells_is_followed(walked, module, marker):
    codes, _ = walked(
        {
            f"lib/{marker}": "",
            f"lib/{module}.py": LATE,
            "tools/paths.py": "import sys\n\n\ndef add(folder):\n    sys.path.insert(0, folder)\n",
            "tools/train.py": f'import paths\npaths.add("../lib")\n{STARTS}import {module} as m\nm.select()',
        }
    )
    assert codes == ["DEV102"]


@pytest.mark.parametrize("gap", ["", "\n        ", "\n\n        "])
def test_a_screened_trigger_is_found_when_its_context_is_on_an_earlier_line(walked, gap):
    codes, _ = walked({"a.py": f'import torch\n\n\ndef f(x):\n    return x.to(device={gap}"gpu")\n'})
    assert codes == ["DEV402"]


def test_an_excluded_module_with_a_standard_name_leads_to_a_site(walked):
    codes, _ = walked(
        {
            "devlint.toml": 'exclude = ["profile.py"]',
            "train.py": STARTS + "import profile\n\nprofile.go()\n",
            "profile.py": "from pick import select\n\n\ndef go():\n    select()\n",
            "pick.py": LATE,
        }
    )
    assert codes == ["DEV102"]


@pytest.mark.parametrize(("text", "is_walked"), [("barracuda", False), ("cuda:0", True)])
def test_a_pool_needs_no_walk_where_no_device_is_named(walked, text, is_walked):
    main = f"import multiprocessing, model\nmodel.net.to({text!r})\nmultiprocessing.Pool(2)\n"
    assert bool(walked({"main.py": main})[1]) == is_walked


def test_a_site_that_needs_a_program_makes_no_function_an_entry_point(walked):
    both = "import jax.numpy as jnp\nimport torch\ndef both():\n    torch.ones(1).cuda()\n    jnp.ones(1)\n"
    assert walked({"library.py": both}) == ([], set())
    assert walked({"main.py": "import library\nlibrary.both()\n"})[0] == ["DEV513"]


def test_nor_does_it_have_a_file_parsed(walked):
    assert walked({"old.py": "import tensorflow as tf\nprint tf.constant(1)\n"}) == ([], set())


def test_nor_is_a_script_walked_for_it_that_lacks_the_library(walked):
    files = {"a.py": "import jax.numpy as jnp\njnp.ones(1)\n", "b.py": "import torch\n"}
    asked = mock.patch.object(Tasks, "prospects", side_effect=AssertionError)
    with asked:
        assert walked(files) == ([], set())


POOL = "import multiprocessing\n{}\nwith multiprocessing.Pool(2) as pool:\n    pool.map(abs, [1])\n"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (
            {
                "main.py": POOL.format(""),
                "other.py": "import multiprocessing\nmultiprocessing.get_context('spawn')",
            },
            [],
        ),
        ({"main.py": POOL.format("multiprocessing.get_context()"), "multiprocessing/__init__.py": ""}, []),
        (
            {
                "main.py": POOL.format("import other"),
                "other.py": "import multiprocessing as mp\nmp.set_start_method('spawn', force=True)",
            },
            ["DEV204"],
        ),
    ],
)
def test_without_a_device_the_index_is_asked_only_near_a_choice_of_start_method(
    tmp_path, monkeypatch, files, found
):
    asked, prospects = [], Tasks.prospects
    monkeypatch.setattr(Tasks, "prospects", lambda *call: asked.append(call) or prospects(*call))
    findings = devlint.lint(write(tmp_path, files), devlint.Settings(jobs=1, no_cache=True))
    assert ([each.code for each in findings], bool(asked)) == (found, bool(found))

"""A hoist is safe only where nothing that the write passes could tell."""

import json

import pytest

from tests.fixes.verdicts import Project
from tests.scratch import WRITE, notebook

MASK = '"CUDA_VISIBLE_DEVICES"'
SETDEFAULT = f'os.environ.setdefault({MASK}, "1")'
DOTENV = "from dotenv import load_dotenv\n"


def late(between, write=WRITE):
    return f"import os\nimport subprocess\nimport sys\n\nimport torch\n\n{between}\n{write}\n"


@pytest.mark.parametrize(
    "between",
    [
        f"asked = os.environ.get({MASK})",
        f"masked = {MASK} in os.environ",
        f"os.environ.pop({MASK}, None)",
        f"del os.environ[{MASK}]",
        f"def asked():\n    return os.getenv({MASK})\nprint(asked())",
        "clean = os.environ.copy()",
        "clean = dict(os.environ)",
        "os.environ.update(load_settings())",
        f"{DOTENV}load_dotenv(override=True)",
        'subprocess.run([sys.executable, "prepare.py"])',
        'os.system("bash prepare.sh")',
        'def prepare():\n    subprocess.run(["python", "-m", "prepare"])\nprepare()',
        f"{DOTENV}load_dotenv()",
        "import telemetry\ntelemetry.start()",
        'print(os.path.expandvars("$CUDA_VISIBLE_DEVICES"))',
        "print(torch.cuda.device_count())",
        "print(os.environ.get(sys.argv[1]))",
        "print(sorted(sys.argv, key=os.getenv))",
        f"try:\n    open('a')\nexcept OSError:\n    print(os.getenv({MASK}))",
        f"class Card:\n    def __str__(self):\n        return os.getenv({MASK}, '')\nprint(Card())",
        f"print(sorted([1], key=lambda _: os.getenv({MASK})))",
    ],
)
def test_passing_code_that_uses_the_variable_is_unsafe(tmp_path, between):
    project = Project(tmp_path, late(between))
    assert project.verdicts == "DEV101 unsafe"
    assert project.fixed() == late(between)


@pytest.mark.parametrize(
    "between",
    [
        'home = os.environ.get("HOME")',
        f"# {WRITE}",
        f"def report():\n    print(os.environ[{MASK}])",
        'os.system("nvidia-smi")',
        'import json\nwith open("a.json") as file:\n    size = json.load(file).get("size")',
        "class Net(torch.nn.Module):\n    def __init__(self):\n        super().__init__()\nNet().eval()",
        "from helpers import *",
    ],
)
def test_passing_other_code_is_safe(tmp_path, between):
    assert Project(tmp_path, late(between)).verdicts == "DEV101 safe"


@pytest.mark.parametrize(
    "between",
    [
        "try:\n    import apex\nexcept ImportError:\n    pass",
        "import contextlib\nwith contextlib.suppress(ImportError):\n    import apex",
        "if len(sys.argv) > 1:\n    print(1)",
        "for each in sys.argv:\n    print(each)",
        "while len(sys.argv) > 3:\n    sys.argv.pop()",
        "match sys.argv:\n    case [_]:\n        print(1)",
        "def check():\n    if len(sys.argv) > 1:\n        print(1)\ncheck()",
        "len(sys.argv) > 1 or sys.exit()",
        "def stop():\n    raise SystemExit\nlen(sys.argv) > 1 or stop()",
    ],
)
def test_crossing_a_try_a_condition_a_loop_or_an_exit_is_unsafe(tmp_path, between):
    assert Project(tmp_path, late(between)).verdicts == "DEV101 unsafe"


def test_an_import_in_a_try_is_not_relied_on(tmp_path):
    head = "try:\n    import mlflow\n    import os\nexcept ImportError:\n    pass\n"
    fixed = Project(tmp_path, f"{head}import torch\nimport os\n{WRITE}\n").fixed(unsafe=True)
    assert fixed == f"{head}\nimport os\n\n{WRITE}\n\nimport torch\n"


@pytest.mark.parametrize(
    "code",
    [
        f'os.environ[{MASK}] = os.environ["LOCAL_RANK"]',
        f'n = int(os.environ["SLURM_LOCALID"])\ntorch.cuda.init()\nos.environ[{MASK}] = str(n + 4)',
        f'n = int(os.environ["LOCAL_RANK"])\nos.environ[{MASK}] = ["2", "3"][n]',
        f'n = int(os.environ["LOCAL_RANK"])\nos.environ[{MASK}] = sys.argv[1].split(",")[n]',
        f'n = int(os.environ["RANK"])\nos.environ[{MASK}] = f"{{2 * n}},{{2 * n + 1}}"',
        f'n = int(os.environ["RANK"])\nos.environ[{MASK}] = "0" if n == 0 else "1"',
        f'if os.environ["LOCAL_RANK"] == "0":\n    {WRITE}',
        f"from mpi4py import MPI\nn = MPI.COMM_WORLD.Get_rank()\nos.environ[{MASK}] = str(n % 4)",
        f"def setup(rank):\n    os.environ[{MASK}] = str(rank)",
    ],
)
def test_ranks_are_not_told_to_share_a_mask_from_the_shell(tmp_path, code):
    advice = Project(tmp_path, late(code, "")).help
    assert "each rank" in advice
    assert "shell" not in advice


def test_a_mask_that_all_ranks_share_can_come_from_the_shell(tmp_path):
    code = f'rank = int(os.environ["LOCAL_RANK"])\ncards = sys.argv[1]\nos.environ[{MASK}] = cards'
    assert "set it in the shell" in Project(tmp_path, late(code, "")).help


def test_a_default_does_not_pass_a_dotenv_file(tmp_path):
    project = Project(tmp_path, late(f"{DOTENV}load_dotenv()", SETDEFAULT))
    assert project.verdicts == "DEV101 unsafe"
    assert "Check first: main.py:8 calls `load_dotenv`, which is not known to ignore" in project.help


@pytest.mark.parametrize(
    ("helper", "use"),
    [
        (f"{DOTENV}load_dotenv(override=True)", "import helper"),
        (f"{DOTENV}def setup():\n    load_dotenv(override=True)", "from helper import setup\nsetup()"),
        (f"import os\nMASKED = {MASK} in os.environ", "import helper"),
        (f"import os\nCARDS = os.getenv({MASK})", "from helper import CARDS"),
        ("from package import deeper", "import helper"),
    ],
)
def test_a_helper_that_uses_the_variable_makes_it_unsafe(tmp_path, helper, use):
    files = {
        "main.py": late(use),
        "helper.py": helper,
        "package/__init__.py": "",
        "package/deeper.py": "from . import deepest",
        "package/deepest.py": "import os\nSAVED = os.environ.copy()",
    }
    assert Project(tmp_path, files).verdicts == "DEV101 unsafe"


def test_a_helpers_main_guard_does_not_run(tmp_path):
    helper = 'import os\nif __name__ == "__main__":\n    print(os.environ.copy())'
    assert (
        Project(tmp_path, {"main.py": late("import helper"), "helper.py": helper}).verdicts == "DEV101 safe"
    )


def test_a_write_is_not_hoisted_over_a_helpers_own(tmp_path):
    helper = f'import os\nos.environ[{MASK}] = "0"\nimport torch\n'
    project = Project(tmp_path, {"main.py": f"import os\nimport helper\n{WRITE}\n", "helper.py": helper})
    assert project.verdicts == "DEV101 none"
    assert "the write at helper.py:2 would then replace this one" in project.help


def test_a_helpers_default_gives_way(tmp_path):
    helper = f'import os\nos.environ.setdefault({MASK}, "0")\nimport torch\n'
    project = Project(tmp_path, {"main.py": f"import os\nimport helper\n{WRITE}\n", "helper.py": helper})
    assert project.verdicts == "DEV101 unsafe"


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ('CARD = "0"\nimport torch\nCARD = "1"', "none"),
        ('import torch\nCARD = "0"\nprint(CARD)\nCARD = "1"', "none"),
        ('CARD = "0"\nimport torch\nCARD += ",1"', "none"),
        ('CARD = "0"\nimport torch\ndef pick():\n    global CARD\n    CARD = "1"\npick()', "none"),
        ('CARD = "0"\nimport torch\nfrom local_settings import *', "unsafe"),
        ('import torch\nfrom local_settings import *\nCARD = "1"', "unsafe"),
        ('import torch\nCARD = "1"\nprint(CARD)', "safe"),
    ],
)
def test_a_constant_must_mean_the_same_above_the_import(tmp_path, code, verdict):
    project = Project(tmp_path, f"import os\n{code}\nos.environ[{MASK}] = CARD\n")
    assert project.verdicts == f"DEV101 {verdict}"


@pytest.mark.parametrize(
    "change", ["def add(to):\n    to.append(1)\nadd(CARDS)", "more = CARDS\nmore.append(1)"]
)
def test_a_list_that_is_changed_on_the_way_is_no_constant(tmp_path, change):
    text = late(f"CARDS = [0]\n{change}", f'os.environ[{MASK}] = ",".join(map(str, CARDS))')
    assert Project(tmp_path, text).fixed() == text


def test_hiding_every_card_from_a_program_that_uses_one_is_unsafe(tmp_path):
    hide = f'os.environ[{MASK}] = ""'
    assert Project(tmp_path / "a", late("torch.ones(1).cuda()", hide)).verdicts == "DEV102 unsafe"
    assert Project(tmp_path / "b", late("torch.cuda.is_available()", hide)).verdicts == "DEV102 unsafe"
    assert Project(tmp_path / "c", late("torch.cuda.is_available()")).verdicts == "DEV102 safe"


def test_a_hoist_that_hides_a_used_index_is_not_safe(tmp_path):
    project = Project(tmp_path, late('torch.ones(1).to("cuda:1")'))
    assert project.verdicts == "DEV102 unsafe"


def test_writes_of_one_variable_keep_their_order(tmp_path):
    first = f'os.environ[{MASK}] = "0"'
    fixed = Project(tmp_path, f"import os\nimport torch\n{first}\n{WRITE}\n").fixed(unsafe=True)
    assert fixed == f"import os\n\n{first}\n{WRITE}\n\nimport torch\n"


def test_writes_for_different_frameworks_land_together_and_in_order(tmp_path):
    writes = f'os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"\n{WRITE}\n'
    imports = "import torch\nimport tensorflow\n"
    assert (
        Project(tmp_path, f"import os\n\n{imports}\n{writes}").fixed() == f"import os\n\n{writes}\n{imports}"
    )


def test_writes_through_an_alias_that_is_updated_in_place_keep_their_order(tmp_path):
    writes = f'env[{MASK}] = "1"\nenv |= {{"CUDA_MODULE_LOADING": "EAGER"}}\n'
    head = "from os import environ as env\n\n"
    assert Project(tmp_path, f"{head}import torch\n\n{writes}").fixed() == f"{head}{writes}\nimport torch\n"


@pytest.mark.parametrize(
    ("write", "mended"),
    [
        (f"os.environ[{MASK}] = 1", WRITE),
        (f"os.environ[{MASK}] = [1]", WRITE),
        (f'os.environ[{MASK}] = "cuda:1"', WRITE),
        ('os.environ["CUDA_VISIBLE_DEVICE"] = 1', WRITE),
        ('os.environ["CUDA_VISIBLE_DEVICE"] = "cuda:1"', WRITE),
    ],
)
def test_a_write_that_is_late_and_wrong_is_mended_in_one_run(tmp_path, write, mended):
    fixed = Project(tmp_path, f"import os\n\nimport torch\n\n{write}\n").fixed(
        unsafe="cuda" in write or MASK not in write
    )
    assert fixed == f"import os\n\n{mended}\n\nimport torch\n"


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        (
            f'import torch\nif __name__ == "__main__":\n    card = 1\n    os.environ[{MASK}] = str(card)',
            "unsafe",
        ),
        (f"import config\nimport torch\nos.environ[{MASK}] = config.CARD", "unsafe"),
        (f"import torch\nimport config\nos.environ[{MASK}] = config.CARD", "none"),
        (f'import torch\ndef use(card):\n    os.environ[{MASK}] = card\nuse("1")', "none"),
    ],
)
def test_a_name_that_holds_a_constant(tmp_path, code, verdict):
    files = {"main.py": f"import os\n{code}\n", "config.py": 'CARD = "1"'}
    assert Project(tmp_path, files).verdicts == f"DEV101 {verdict}"


def test_the_help_for_a_computed_value_names_no_line_to_go_above(tmp_path):
    text = f"import os\nimport torch\nimport cards\ntorch.cuda.init()\nos.environ[{MASK}] = cards.free()\n"
    project = Project(tmp_path, text)
    assert project.verdicts == "DEV102 none"
    assert "above line 2" not in project.help
    assert "`CUDA_VISIBLE_DEVICES=... python main.py`" in project.help


def test_the_help_warns_of_renumbering(tmp_path):
    project = Project(tmp_path, late('torch.ones(1).to("cuda:1")'))
    assert "renumber the `cuda:N` at line 7" in project.help


def test_a_parameters_cell_is_never_emptied(tmp_path):
    book = json.loads(notebook("import os\nimport torch", 'CARD = "1"', f"os.environ[{MASK}] = CARD"))
    book["cells"][2]["metadata"]["tags"] = ["parameters"]
    assert Project(tmp_path, {"study.ipynb": json.dumps(book)}).verdicts == "DEV101 none"


def test_an_option_may_pass_the_starting_call_in_its_function(tmp_path):
    body = ["import torch", "print(torch.cuda.is_available())", f"os.environ[{MASK}] = card"]
    script = "import os, sys\ndef main(card):\n    {}\n    {}\n    {}\nmain(sys.argv[1])\n"
    project = Project(tmp_path, script.format(*body))
    assert project.help.startswith("set it above line 3 (--fix --unsafe-fixes does this)")
    assert project.fixed(unsafe=True) == script.format(body[2], *body[:2])


@pytest.mark.parametrize(
    ("between", "verdict"),
    [
        ("!nvidia-smi", "safe"),
        ("%pip install timm", "safe"),
        ("%matplotlib inline", "safe"),
        ("!python prepare.py", "unsafe"),
        ("%dotenv -o", "unsafe"),
        ("%%cython\nx = 1", "unsafe"),
    ],
)
def test_a_notebooks_shell_commands(tmp_path, between, verdict):
    cells = notebook("import torch", between, "%env CUDA_VISIBLE_DEVICES=1")
    assert Project(tmp_path, {"study.ipynb": cells}).verdicts == f"DEV101 {verdict}"

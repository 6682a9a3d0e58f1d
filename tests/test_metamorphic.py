"""Findings survive changes that keep a program's meaning, and so does the silence on a correct program."""

import re
from dataclasses import dataclass, replace
from itertools import cycle, product

import pytest

import devlint
from tests.scratch import write

MODULES = ("os", "torch", "multiprocessing", "test_tube")
MARK = "  # here"


@dataclass(frozen=True)
class Program:
    """Each of `steps` is one statement under the main guard. Variables are spelled `the_name`."""

    code: str | None
    steps: tuple[str, ...]
    definitions: str = ""
    helpers: str = ""
    """The functions that steps were moved into."""


MASK = f'os.environ["CUDA_VISIBLE_DEVICES"] = the_card{MARK}'
PROBE = "torch.cuda.is_available()"
WORK = "def the_work(n):\n    return torch.ones(n).cuda()\n"
POOL = f"the_pool = multiprocessing.Pool(2){MARK}"
MAP = "the_pool.map(the_work, [1, 2])"
MODEL = "the_model = torch.nn.Linear(1, 1).cuda()"
LOADER = (
    MODEL,
    f"the_loader = torch.utils.data.DataLoader(the_data(), num_workers=2){MARK}",
    "list(the_loader)",
)
DATA = "class the_data:\n    def __getitem__(self, n):\n        return torch.ones(n){}\n"
TRIAL = "def the_trial(options, ids):\n    pass\n"
OPTIONS = "the_options = test_tube.HyperOptArgumentParser().parse_args()"


def sweep(code, ids, keyword="gpu_ids", trial=TRIAL):
    call = f"the_options.optimize_parallel_gpu(the_trial, {keyword}=the_ids){MARK}"
    return Program(code, (OPTIONS, f"the_ids = {ids}", call), trial)


PROGRAMS = {
    "write after import": Program("DEV101", ('the_card = "1"', MASK)),
    "write after start": Program("DEV102", ('the_card = "1"', PROBE, MASK)),
    "misread mask": Program("DEV101 DEV104", ('the_card = "cuda:0"', MASK)),
    "number as mask": Program("DEV101 DEV105", ("the_card = 1", MASK)),
    "fork after start": Program("DEV201", (PROBE, POOL, MAP), WORK),
    "fork beside a model": Program("DEV202", (MODEL, POOL, MAP), WORK.replace(".cuda()", "")),
    "fork before start": Program(None, (POOL, PROBE, MAP), WORK),
    "loader on the device": Program("DEV201", LOADER, DATA.format(".cuda()")),
    "loader on the host": Program(None, LOADER, DATA.format("")),
    "sweep with an old keyword": sweep("DEV301", '["0"]', keyword="gpus"),
    "sweep with numbers": sweep("DEV302", "[0, 1]"),
    "sweep with a short callback": sweep("DEV303", '["0"]', trial=TRIAL.replace(", ids", "")),
    "correct sweep": sweep(None, '["0", "1"]'),
}


def extracted(program, *positions):
    """Those steps move into functions, which take what they read and return what they assign."""
    steps, helpers = list(program.steps), ""
    for at in positions:
        target = re.match(r"(the_\w+) = ", steps[at])
        read = ", ".join(sorted(set(re.findall(r"\bthe_\w+", steps[at][target.end() if target else 0 :]))))
        helpers += f"def step_{at}({read}):\n    {steps[at]}\n    return {target[1] if target else None}\n"
        steps[at] = f"{target[0] if target else ''}step_{at}({read})"
    return replace(program, steps=tuple(steps), helpers=helpers)


def files_of(program, home):
    imports = "".join(f"import {module}\n" for module in MODULES)
    steps = "".join(f"    {step}\n" for step in program.steps)
    main = f'{program.definitions}if __name__ == "__main__":\n{steps}'
    if home == "same file":
        return {"main.py": imports + program.helpers + main}
    if home == "other module":
        return {"main.py": imports + "import steps\n" + main.replace("step_", "steps.step_")} | {
            "steps.py": imports + program.helpers
        }
    return {
        "main.py": imports + "from package import *\n" + main,
        "package/__init__.py": "from .steps import *\n",
        "package/steps.py": imports + program.helpers,
    }


def aliased_modules(text):
    for module in MODULES:
        text = re.sub(rf"\b{module}\.", f"m{len(module)}_{module[0]}.", text)
        text = text.replace(f"import {module}\n", f"import {module} as m{len(module)}_{module[0]}\n")
    return text


def aliased_names(text):
    for module, name in re.findall(rf"\b({'|'.join(MODULES)})\.(\w+)", text):
        alias = name[::-1].title()
        text = f"from {module} import {name} as {alias}\n" + text.replace(f"{module}.{name}", alias)
    return text


def renamed(text):
    return re.sub(r"\bthe_(\w+)", lambda name: f"ü_{name[1][::-1]}", text)


def variants(program):
    every_step = range(len(program.steps))
    moved = [extracted(program, *positions) for positions in (*zip(every_step), every_step)]
    layouts = [files_of(program, "same file")]
    layouts += [files_of(*each) for each in product(moved, ("same file", "other module", "package"))]
    respellings = (str, aliased_modules, renamed, lambda text: renamed(aliased_names(text)))
    for files, respell in (*product(layouts[-1:], respellings), *zip(layouts, cycle(respellings))):
        yield {name: respell(text) for name, text in files.items()}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_findings_stay_on_their_statement(name, tmp_path):
    program = PROGRAMS[name]
    for number, files in enumerate(variants(program)):
        folder = write(tmp_path / str(number), {".git/": "", **files})
        findings = devlint.lint(folder, devlint.Settings(no_cache=True))
        assert sorted(finding.code for finding in findings) == (program.code or "").split(), files
        for finding in findings:
            assert finding.path.read_text("utf-8").splitlines()[finding.line - 1].endswith(MARK), files

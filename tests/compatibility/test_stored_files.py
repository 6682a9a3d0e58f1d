"""Files that were written for 0.1.0 (3b53dda) keep their meaning. Never update the data in `stored/`."""

import json
import shutil
from pathlib import Path

import pytest
import tomli

from tests.compatibility.surface import RELEASED, register
from tests.scratch import SCRIPTS, notebook, program, write

STORED = Path(__file__).with_name("stored")
MASK = 'os.environ["CUDA_VISIBLE_DEVICES"] = "1"'
LATE = f"import os\nimport torch\n{MASK}\n"
ORDER = 'import os\nos.environ["CUDA_DEVICE_ORDER"] = "1"\n'
FORK = """\
import multiprocessing, torch
def work(): torch.zeros(1).cuda()
if __name__ == "__main__":
    work()
    multiprocessing.Process(target=work).start()
"""

# `stored/baseline.json` and `stored/baseline-2.json` are what `--write-baseline` wrote for these.
BASELINED = {
    "twice.py": f"{ORDER}{ORDER}",
    "jobs/größe.py": "import os, torch\nos.environ[\n    'CUDA_VISIBLE_DEVICES'  # card\n] = '0,1'\n",
    "jobs/fork.py": FORK,
    "study.ipynb": notebook("import os, torch", "%env CUDA_VISIBLE_DEVICES=1", ORDER),
}


def check(folder, *arguments, **environment):
    return program(folder, SCRIPTS / "devlint", *arguments, PYTHONDONTWRITEBYTECODE="1", **environment)


def copy(folder, *names):
    return write(folder, {name: (STORED / name).read_bytes() for name in names})


def places(findings):
    return [f"{each['path']}:{each['line']} {each['code']}" for each in findings]


@pytest.mark.parametrize("name", ["baseline.json", "baseline-2.json"])
def test_a_baseline_hides_its_findings_and_no_others(tmp_path, name):
    write(copy(tmp_path, name), BASELINED | {"twice.py": ORDER * 3})
    entries = json.loads((STORED / name).read_bytes())["findings"]
    codes = ("--select", ",".join(entry["code"] for entry in entries))
    assert len(check(tmp_path, *codes).found) == sum(entry["count"] for entry in entries) + 1
    assert check(tmp_path, *codes, "--baseline", name).found == ["twice.py:6 DEV103"]


def test_a_baseline_of_version_1_is_converted_whole_by_a_run_on_one_file(tmp_path):
    write(copy(tmp_path, "baseline.json"), BASELINED | {"clean.py": ""})
    assert check(tmp_path, "--write-baseline", "baseline.json", "clean.py").status == 0
    assert (tmp_path / "baseline.json").read_text() == (STORED / "baseline-2.json").read_text()


def test_a_settings_file_with_every_key(tmp_path):
    settings = (STORED / "settings.toml").read_text(encoding="utf-8")
    assert {f"setting {key}" for key in tomli.loads(settings)} <= RELEASED.keys()
    quiet = {
        "ignored.py": LATE,
        "vendor/late.py": LATE,
        "late_pb2.py": LATE,
        "order.py": ORDER,
        "typo.py": 'import os\nos.environ["CUDA_VISIBLE_DEVICE"] = "1"\n',
        "spawned.py": FORK,
        "jobs/größe.py": BASELINED["jobs/größe.py"],
        "libs/a/python/cards.py": "import torch\ntorch.cuda.init()\n",
    }
    reported = {
        "noqa.py": f"import os\nimport torch\n{MASK}  # noqa: DEV101\n",
        "old.py": f"import os, acme\nacme.old_start()\n{MASK}\n",
        "rooted.py": f"import os\nimport cards\n{MASK}\n",
    }
    write(copy(tmp_path, "baseline.json", "facts.toml"), {"devlint.toml": settings} | quiet | reported)
    run = check(tmp_path)
    assert (run.status, run.out, run.err) == (0, "", "")
    found = places(json.loads((tmp_path / "report.json").read_bytes()))
    assert found == ["noqa.py:3 DEV101", "old.py:3 DEV102", "rooted.py:3 DEV102"]
    assert (tmp_path / "cache").is_dir()


def test_a_fact_file_with_every_key(tmp_path):
    bodies = {
        "alias": f"import acme_classic\nacme_classic.warm_up()\n{MASK}",
        "calls": f"def main(): acme.warm_up()\nacme.run()\n{MASK}",
        "device": 'import torch\nacme.place({"device": "gpu0"})',
        "dry": f'acme.warm_up("dry")\n{MASK}',
        "eager": f"import acme.eager\n{MASK}",
        "enters": f"with acme.session():\n    {MASK}",
        "launch": "def job(rank): acme.warm_up()\nacme.warm_up()\nacme.launch(job)",
        "lazy": f'os.environ["ACME_LAZY"] = "1"\nimport acme.eager\n{MASK}',
        "old": f"acme.old_start()\n{MASK}",
        "returns": f"if not acme.has_gpu(): acme.warm_up()\n{MASK}",
        "variable": 'acme.warm_up()\nos.environ["ACME_OPTIONS"] = "pool"',
    }
    files = {f"{name}.py": f"import os, acme\n{body}\n" for name, body in bodies.items()}
    write(copy(tmp_path, "facts.toml"), files | {"devlint.toml": 'extend-facts = ["facts.toml"]\n'})
    run = check(tmp_path)
    assert run.found == [
        "alias.py:4 DEV102",
        "calls.py:4 DEV102",
        "device.py:3 DEV402",
        "eager.py:3 DEV102",
        "enters.py:3 DEV102",
        "launch.py:4 DEV201",
        "variable.py:3 DEV102",
    ], run.err


def test_a_fact_file_with_the_roles_of_a_spawn(tmp_path):
    namings = (
        f'[[naming]]\nrole = "{role}"\nnames = ["acme.a"]\n' for role in ("makes_class", "manages_workers")
    )
    files = {
        "facts.toml": "format = 1\n" + "".join(namings),
        "devlint.toml": 'extend-facts = ["facts.toml"]\n',
    }
    assert check(write(tmp_path, files | {"late.py": LATE})).found == ["late.py:3 DEV101"]


ENGINE = """\
import os, acme
os.environ["CUDA_VISIBLE_DEVICES"] = "2"
engine = acme.Engine(size=4)
engine.options.level = 3
engine.close()
engine.run_once()
engine.open()
engine.run_again()
def done(result): ...
engine.acme_describe([1, 2], {"a": 1}, then=done)
"""
WORKERS = """\
import acme, torch
def work(device="cuda"): torch.zeros(1).to(device)
acme.task(work).submit("cuda")
acme.task(work).submit("cpu")
work()
acme.sweep(lambda: None)
"""
NO_FIX = "There is no automatic fix"
CHECKED = {
    "computed.py": 'import os\nos.environ["ACME_DEBUG"] = str(1)\n',
    "debug.py": 'import os\nos.environ["ACME_DEBUG"] = "1"\n',
    "engine.py": ENGINE,
    "hidden.py": 'import os, torch\nos.environ["CUDA_VISIBLE_DEVICES"] = "-1"\n',
    "traced.py": 'import os\nos.environ["ACME_TRACE"] = "1"\n',
    "warm.py": f"import os, acme\nacme.warm_up()\n{MASK}\n",
    "workers.py": WORKERS,
}


def test_a_rule_package(tmp_path):
    site = register(tmp_path / "site", "devlint_acme")
    shutil.copytree(STORED / "devlint_acme", site / "devlint_acme")
    folder = write(tmp_path / "project", CHECKED)
    run = check(folder, "--output-format", "json", PYTHONPATH=str(site))
    assert run.status == 1, run.err
    findings = json.loads(run.out)
    found = dict(zip(places(findings), findings, strict=True))
    assert {place: each["message"] for place, each in found.items() if "ACME" in place} == {
        "computed.py:2 ACME001": "ACME_DEBUG is on",
        "debug.py:2 ACME001": "ACME_DEBUG is on",
        "engine.py:6 ACME003": "run_once of size 4, level 3, closed at engine.py:5",
        "engine.py:10 ACME003": "[1, 2] ['a'] ['result'] ['2'] True",
        "hidden.py:2 ACME002": "no card is left",
        "traced.py:2 ACME001": "ACME_TRACE is on",
        "workers.py:3 ACME003": "acme.Task needs a card",
    }
    assert [place for place in found if "DEV" in place] == ["warm.py:3 DEV102", "workers.py:6 DEV202"]
    assert "Acme only forks" in found["workers.py:6 DEV202"]["help"]
    assert {place: each["help"] for place, each in found.items() if "ACME001" in place} == {
        "computed.py:2 ACME001": f"turn it off, or set it in the shell. {NO_FIX}: the value is not a literal",
        "debug.py:2 ACME001": "turn it off (--fix does this), or set it in the shell",
        "traced.py:2 ACME001": f"turn it off, or set it in the shell. {NO_FIX}: the profiler needs it",
    }
    fix = found["debug.py:2 ACME001"]["fix"]
    assert (fix["applicability"], fix["message"]) == ("safe", "turn it off")

    check(folder, "--fix", "--select", "ACME", PYTHONPATH=str(site))
    fixed = CHECKED | {"debug.py": 'import os\nos.environ["ACME_DEBUG"] = "0"\n'}
    assert {name: (folder / name).read_text() for name in CHECKED} == fixed

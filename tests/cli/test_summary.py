"""The summary says what was checked, hidden and skipped."""

from tests.scratch import LATE, WRITE, commit_all, devlint, write

MODEL = """import torch

class Net(torch.nn.Module):
    def forward(self, x):
        return x.to(x.device) + torch.ones(3, device=x.device).cuda()

def greet():
    print("hello")
"""
TRAIN = f"import os\n\ndef choose():\n    {WRITE}\n\nchoose()\nimport torch\n"


def test_the_counts_are_the_same_cold_cached_and_after_an_edit(tmp_path):
    lines = "for seed in 1 2 3; do\n  python train.py $seed\ndone\npython train.py\nls\n"
    write(tmp_path, {"model.py": MODEL, "train.py": TRAIN, "run.sh": lines, "devlint.toml": ""})
    cold, cached = devlint(tmp_path), devlint(tmp_path)
    write(tmp_path, {"model.py": MODEL.replace("hello", "bye")})
    assert cold == cached == devlint(tmp_path) == devlint(tmp_path, "--no-cache")
    assert cold.err.startswith(
        "Checked 3 files, and followed 2 functions, 1 entry point and 2 launch lines.\n"
    )
    assert devlint(tmp_path, "model.py").err.startswith("Checked 1 file, and followed 1 function.\n")


def test_a_run_that_follows_nothing_says_so(tmp_path):
    said = "Checked 1 file, and followed no function, entry point or launch line.\nAll checks passed!\n"
    assert devlint(write(tmp_path, {"a.py": "print(1)\n"})).err == said


def test_a_top_level_that_is_checked_by_itself_counts(tmp_path):
    run = devlint(write(tmp_path, {"a.py": "import torch\ntorch.ones(3).cuda() + torch.ones(3)\n"}))
    assert "DEV701" in run.out
    assert run.err.startswith("Checked 1 file, and followed 1 entry point.\n")


def test_hidden_findings_count_only_if_their_rule_is_selected(tmp_path):
    write(tmp_path, {"a.py": LATE, "b.py": LATE, "c.py": f"{LATE[:-1]}  # noqa: DEV101\n"})
    devlint(tmp_path, "--write-baseline", "known.json")
    write(tmp_path, {"idle.py": "x = 1  # noqa: DEV101\n"})
    run = devlint(tmp_path, "--baseline", "known.json")
    assert run.err.splitlines()[1] == "The baseline hid 2 findings. Suppressions hid 1 finding."
    assert "hid" not in devlint(tmp_path, "--baseline", "known.json", "--select", "DEV5").err
    assert "hid" not in devlint(tmp_path, "--ignore-noqa").err


def test_what_is_skipped_is_counted(tmp_path):
    chart = "apiVersion: v1\nkind: Pod\n{{- if .Values.gpu }}\nspec:\n  containers: []\n{{- end }}\n"
    files = {"pod.yaml": chart, "bad.ipynb": "{", "old/a.py": "", "old/b.py": "", "out/c.py": ""}
    commit_all(write(tmp_path, files | {".gitignore": "out\nkept\n"}))
    (tmp_path / "empty").mkdir()
    flags = ("--exclude", "old", "--cache-dir", "kept")
    run = devlint(tmp_path, *flags)
    assert "Checked 1 file," in run.err
    assert "Skipped 1 template, 1 unreadable file and 2 excluded or git-ignored paths.\n" in run.err
    assert devlint(tmp_path, *flags) == run


def test_a_gate_counts_the_old_findings_that_it_passes_over(tmp_path):
    commit_all(write(tmp_path, {"old.py": LATE, "new.py": ""}))
    run = devlint(write(tmp_path, {"new.py": "x = 1\n"}), "--affected", "new.py")
    assert run.err.splitlines()[1:] == ["Passed over 1 old finding in other files.", "All checks passed!"]

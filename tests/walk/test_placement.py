from pathlib import Path

import devlint


def test_an_index_too_long_for_int_does_not_stop_the_walk(tmp_path: Path) -> None:
    lines = [
        "import os, torch",
        f'torch.ones(1).to("cuda:{"9" * 5000}")',
        'os.environ["CUDA_VISIBLE_DEVICES"] = "1"',
    ]
    (tmp_path / "main.py").write_text("\n".join(lines))
    assert [(finding.code, finding.line) for finding in devlint.lint([tmp_path])] == [("DEV102", 3)]

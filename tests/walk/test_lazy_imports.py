"""A walk that has loaded many modules puts definitions off. That must invent no fault."""

import pytest

import devlint
from tests.scratch import write

FILLER = "".join(f'    "key_number_{n}": {n},\n' for n in range(30))
WRITE = 'os.environ["CUDA_VISIBLE_DEVICES"] = config.SETTINGS["gpu"]'


def codes(folder, config, body, *, is_distant):
    """`select` is called by nothing, so its walk has room for few modules."""
    others = [f"m{n}" for n in range(30 if is_distant else 4)]
    main = f"import os, {', '.join(others)}\nimport config\n\n\ndef select(flag):\n{body}\n"
    write(
        folder, {"devlint.toml": "", "main.py": main, "config.py": config, **{f"{m}.py": "" for m in others}}
    )
    return [finding.code for finding in devlint.lint(folder)]


@pytest.mark.parametrize("is_distant", [False, True])
def test_a_write_to_a_table_stays_in_its_branch(tmp_path, is_distant):
    config = f'SETTINGS = {{\n    "gpu": "0",\n{FILLER}}}\n'
    body = f'    if flag:\n        config.SETTINGS["gpu"] = 0\n    else:\n        {WRITE}'
    assert codes(tmp_path, config, body, is_distant=is_distant) == []


@pytest.mark.parametrize("is_distant", [False, True])
@pytest.mark.parametrize(("first", "then", "expected"), [('"0"', "0", []), ("0", '"0"', ["DEV105"])])
def test_a_table_holds_what_its_names_meant_where_it_stands(tmp_path, is_distant, first, then, expected):
    config = f'gpu = {first}\nSETTINGS = {{\n    "gpu": gpu,\n{FILLER}}}\ngpu = {then}\n'
    assert codes(tmp_path, config, f"    {WRITE}", is_distant=is_distant) == expected

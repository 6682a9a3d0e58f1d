import pytest

from devlint.fixes import CannotFix
from devlint.model.intents import Hoist
from tests.fixes.support import File, notebook, text

W = 'os.environ["A"] = "1"'
ALL = ("flake8", "pylint", "isort")


def hoisted(code, write='"A"', above="torch", checkers=()):
    file = code if isinstance(code, File) else File(code)
    return file.fixed(Hoist(file.at(write), file.at(above)), checkers=checkers)


LAYOUTS = {
    "plain": (f"import os\nimport torch\n{W}\nrun()\n", f"import os\n\n{W}\n\nimport torch\nrun()\n"),
    "comments travel": (
        f"import os\n\n# the framework\nimport torch\n\n# why\n{W}  # card\n\nrun()\n",
        f"import os\n\n# why\n{W}  # card\n\n# the framework\nimport torch\n\nrun()\n",
    ),
    "os moves": (
        f"import torch\nimport os  # needed\n\n{W}\n",
        f"import os  # needed\n\n{W}\n\nimport torch\n",
    ),
    "os is sorted in": (
        f"import argparse\nimport sys\n\nimport torch\nimport os\n\n{W}\n",
        f"import argparse\nimport os\nimport sys\n\n{W}\n\nimport torch\n",
    ),
    "os goes above third parties": (
        f"import numpy\nimport torch\nimport os\n{W}\n",
        f"import os\n\nimport numpy\n\n{W}\n\nimport torch\n",
    ),
    "os leaves a list": (f"import os, torch, sys\n{W}\n", f"import os\n\n{W}\n\nimport torch, sys\n"),
    "os.path stays": (
        f"import torch\nimport os.path\n{W}\n",
        f"import os\n\n{W}\n\nimport torch\nimport os.path\n",
    ),
    "os came by a star": (
        f"from torch_utils import *\n{W}\n",
        f"import os\n\n{W}\n\nfrom torch_utils import *\n",
    ),
    "alias": (
        'import torch\nfrom os import environ as env, path\nenv["A"] = "1"\n',
        'from os import environ as env\n\nenv["A"] = "1"\n\nimport torch\nfrom os import path\n',
    ),
    "preamble": (
        f'#!/bin/python\n# coding: utf-8\n"""Doc."""\nfrom __future__ import division\n'
        f"import torch, os\n{W}\n",
        f'#!/bin/python\n# coding: utf-8\n"""Doc."""\nfrom __future__ import division\n\nimport os\n\n{W}\n\n'
        "import torch\n",
    ),
    "licence": (
        f"#!/bin/python\n# Licence\nimport torch, os\n{W}\n",
        f"#!/bin/python\n# Licence\nimport os\n\n{W}\n\nimport torch\n",
    ),
    "import in try": (
        f"import os\ntry:\n    import x\nexcept ImportError :\n    import torch\n{W}\n",
        f"import os\n\n{W}\n\ntry:\n    import x\nexcept ImportError :\n    import torch\n",
    ),
    "function left empty": (
        f"import torch\n\n\ndef pin():\n\timport os\n\t# why\n\t{W}\n\n\npin()\n",
        f"import os\n\n# why\n{W}\n\nimport torch\n\n\ndef pin():\n\tpass\n\n\npin()\n",
    ),
    "main guard": (
        f"import os\nimport torch\n\nif __name__ == '__main__':\n    {W}\n\n    run()\n",
        f"import os\n\n{W}\n\nimport torch\n\nif __name__ == '__main__':\n    run()\n",
    ),
    "one-line block": (
        f"import os\nimport torch\nif __name__ == '__main__': {W}\n",
        f"import os\n\n{W}\n\nimport torch\nif __name__ == '__main__': pass\n",
    ),
    "semicolons": (
        f"import torch; import os; {W}; run()  # go\n",
        f"import os\n\n{W}\n\nimport torch; run()  # go\n",
    ),
    "a whole joined line": (
        f"import torch\nimport os; {W}  # go\n",
        f"import os\n\n{W}\n\nimport torch\n# go\n",
    ),
    "dedent spares strings": (
        "import os\nimport torch\ndef f():\n"
        '    os.environ["A"] = (\n        """a\n    b"""\n    )\n    g()\n',
        'import os\n\nos.environ["A"] = (\n    """a\n    b"""\n)\n\nimport torch\ndef f():\n    g()\n',
    ),
    "constants": (
        'import os\nimport torch\nN = 1\n# card\nGPU = f"{N}"\nX = 2\nos.environ["A"] = GPU\n',
        'import os\n\nN = 1\n# card\nGPU = f"{N}"\nos.environ["A"] = GPU\n\nimport torch\nX = 2\n',
    ),
    "earlier constant": (
        'import os\nGPU = "1"\nimport torch\nos.environ["A"] = GPU\n',
        'import os\nGPU = "1"\n\nos.environ["A"] = GPU\n\nimport torch\n',
    ),
    "cell markers stay": (
        f"import os\nimport torch\n# %% setup\n{W}\nrun()\n",
        f"import os\n\n{W}\n\nimport torch\n# %% setup\nrun()\n",
    ),
    "import in the function": (
        f"import os\n\n\ndef main():\n    import torch\n    {W}\n",
        f"import os\n\n\n{W}\n\n\ndef main():\n    import torch\n",
    ),
    "write in an earlier function": (
        f"import os\ndef pin():\n    {W}\nimport torch\npin()\n",
        f"import os\ndef pin():\n    pass\n\n{W}\n\nimport torch\npin()\n",
    ),
    "in place operator": (
        'import torch\nfrom os import environ\nenviron |= {"A": "1"}\n',
        'from os import environ\n\nenviron |= {"A": "1"}\n\nimport torch\n',
    ),
}


@pytest.mark.parametrize("before, after", LAYOUTS.values(), ids=LAYOUTS)
def test_layout(before, after):
    assert hoisted(before) == after


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_bytes_outside_the_edits_are_kept(newline):
    def saved(code):
        return b"\xef\xbb\xbf" + code.replace("\n", newline).encode()

    file = File(saved(f"import os\nimport torch\n\f\né = 1 ;\n{W}"))
    fixed = file.fixed_bytes(Hoist(file.at('"A"'), file.at("torch")))
    assert fixed == saved(f"import os\n\n{W}\n\nimport torch\n\f\né = 1 ;")


def test_code_that_libcst_cannot_handle_is_no_obstacle():
    rest = "x = " + " + ".join(["1"] * 20000) + "\nif a: pass\n" + "elif a: pass\n" * 400 + "print 'old'\n"
    assert hoisted(f"import os\nimport torch\n{W}\n{rest}") == f"import os\n\n{W}\n\nimport torch\n{rest}"


@pytest.mark.parametrize(
    "rest, reason",
    [
        ('gpu = pick()\nos.environ["A"] = gpu', "`gpu`, which is not a constant"),
        ('gpu = "0"\ngpu = "1"\nos.environ["A"] = gpu', "`gpu`, which is not a constant"),
        ('if x:\n    gpu = "0"\nos.environ["A"] = gpu', "`gpu`, which is not a constant"),
        ('g = "0"\ndef f():\n    global g\n    g = "1"\nos.environ["A"] = g', "`g`, which is not a constant"),
        ('ids = []\nids.append("1")\nos.environ["A"] = ",".join(ids)', "`ids`, which changes"),
        ('def f(gpu="0"):\n    os.environ["A"] = gpu', "local to a function"),
        ('from config import GPU\nos.environ["A"] = GPU', "imported later"),
        ('os.environ["A"] = GPU', "where `GPU` comes from"),
        ('gpu = os.environ["A"] = "1"', "also sets a Python variable"),
        ('if os.environ.setdefault("A", "1"): pass', "not a statement of its own"),
    ],
)
def test_refusal(rest, reason):
    with pytest.raises(CannotFix, match=reason):
        hoisted(f"import os\nimport torch\n{rest}\n")


def test_guards_are_added_once_and_writes_keep_their_order():
    once = hoisted(
        f"""
        import os
        import torch
        import a  # type: ignore
        import b  # noqa: F401 - plugin
        import c  # noqa
        from some.quite.long.package.name import first_function, second as another
        from d import (
            e,
        )
        from f import g, \\
            h

        {W}
        os.environ["B"] = "2"
        """,
        checkers=ALL,
    )
    assert hoisted(once, '"B"', checkers=ALL) == text(f"""
        import os

        {W}
        os.environ["B"] = "2"

        # isort: split
        # pylint: disable=wrong-import-position
        import torch  # noqa: E402, RUF100
        import a  # type: ignore  # noqa: E402, RUF100
        import b  # noqa: F401, E402, RUF100 - plugin
        import c  # noqa
        from some.quite.long.package.name import (  # noqa: E402, RUF100
            first_function,
            second as another,
        )
        from d import (  # noqa: E402, RUF100
            e,
        )
        from f import g, \\
            h  # noqa: E402, RUF100
        """)


@pytest.mark.parametrize("checker, mark", [("flake8", "noqa"), ("pylint", "pylint:"), ("isort", "isort:")])
def test_a_guard_is_only_for_its_tool(checker, mark):
    result = hoisted(f"import os\nimport torch\n{W}\n", checkers=[checker])
    assert mark in result
    assert result.count("#") == 1


def test_two_writes_in_one_fix():
    file = File(f'import torch\nimport os\n{W}\nos.environ["B"] = "2"\n')
    intents = [Hoist(file.at(name), file.at("torch")) for name in ('"B"', '"A"')]
    assert file.fixed(*intents) == f'import os\n\n{W}\nos.environ["B"] = "2"\n\nimport torch\n'


@pytest.mark.parametrize(
    "before, after",
    [
        (["import torch", f"import os\n{W}\nrun()"], [f"import os\n\n{W}\n\nimport torch", "run()"]),
        (["import torch", "x\n# why\n%env A=1", "y"], ["# why\n%env A=1\n\nimport torch", "x", "y"]),
        (["%%time\nimport torch", "%env A=1"], ["%%time\n%env A=1\n\nimport torch", ""]),
        (["%env B=1\n\nimport torch", "%env A=1\n"], ["%env B=1\n%env A=1\n\nimport torch", ""]),
        (["import torch", "%%time\n%env A=1"], ["%env A=1\n\nimport torch", "%%time\npass"]),
        (["%env B=1", "import torch\n%env A=1"], ["%env B=1", "%env A=1\n\nimport torch"]),
        (["import torch", "g = 1\n%env A=$g"], ["g = 1\n%env A=$g\n\nimport torch", ""]),
        (["import os, torch", f"  {W}\n  run()"], [f"import os\n\n{W}\n\nimport torch", "  run()"]),
    ],
)
def test_notebook(before, after):
    assert hoisted(notebook(*before), checkers=ALL) == after


def test_an_indented_cell_gains_no_lines():
    with pytest.raises(CannotFix, match="indented as a whole"):
        hoisted(notebook("  import torch", "%env A=1"))

"""The one way in which tests make a walk give up."""

from devlint.walk.core.budget import MAX_DEPTH


def cut_before(statement: str = "import torch; torch.cuda.init()") -> str:
    """Top-level code that surely runs `statement`, but whose walk is cut short before it gets there."""
    depth = MAX_DEPTH + 10
    chain = "".join(f"def f{n}():\n    f{n + 1}()\n" for n in range(depth))
    return f"{chain}def f{depth}():\n    {statement}\nf0()\n"

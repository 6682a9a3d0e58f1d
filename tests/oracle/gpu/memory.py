"""What a kept graph holds on the card, and how much of the card JAX takes."""

from .process import Probe, Rows, run

_LOOP = """\
import torch
model = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(8))).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.0)
total, kept = 0, []
{before}
for batch in batches:
    loss = model(batch.cuda()).square().mean()
{body}
print(total, len(kept))
"""
_TRAIN = "    optimizer.zero_grad()\n    loss.backward()\n    optimizer.step()\n"
_KEEPS = (
    "total += loss",
    "total = 0.9 * total + 0.1 * loss",
    "kept.append(loss)",
    "kept.append(loss.cpu())",
    "kept.append(loss.clone())",
    "total += loss.item()",
    "total += loss.detach()",
    "total += loss.data",
    "total += float(loss)",
    "kept.append(loss > 1)",
)
_MODES = {
    "training": ("", _TRAIN),
    "evaluation": ("model.eval()", ""),
    "autograd off": ("model.eval()\ntorch.set_grad_enabled(False)", ""),
}
LOOPS = {
    f"{mode}: {keep}": _LOOP.format(before=before, body=f"{train}    {keep}")
    for mode, (before, train) in _MODES.items()
    for keep in _KEEPS
}
_JAX = "import jax.numpy as jnp\nimport torch\n\n{}\ntorch.ones(8).cuda()\n"
_WORK = "jnp.ones(8).sum()"
PREALLOCATIONS = {
    "import": _JAX.format("pass"),
    "work": _JAX.format(_WORK),
    **{
        f"{name}={value}": f"import os\nos.environ[{name!r}] = {value!r}\n" + _JAX.format(_WORK)
        for name, value in (
            ("XLA_PYTHON_CLIENT_PREALLOCATE", "false"),
            ("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.1"),
            ("XLA_CLIENT_MEM_FRACTION", "0.1"),
            ("XLA_PYTHON_CLIENT_ALLOCATOR", "platform"),
            ("JAX_PLATFORMS", "cpu"),
            ("JAX_PLATFORM_NAME", "cpu"),
        )
    },
}
_TURNS = 20


def growth(case: str) -> str:
    """What each further turn of the loop leaves behind."""
    import torch

    def held(turns: int) -> tuple[int, int]:
        names = {"batches": [torch.ones(1024, 256)] * turns}
        with torch.enable_grad():
            exec(LOOPS[case], names)
        pending, nodes = [getattr(each, "grad_fn", None) for each in (names["total"], *names["kept"])], set()
        while pending:
            if (node := pending.pop()) is not None and node not in nodes:
                nodes.add(node)
                pending += [each for each, _ in node.next_functions]
        return torch.cuda.memory_allocated(), len(nodes)

    held(1)  # cuBLAS takes its workspace once.
    size, nodes = ((b - a) / _TURNS for a, b in zip(held(_TURNS), held(2 * _TURNS), strict=True))
    return f"{nodes:.0f} nodes, {size / 2**20:.1f} MiB"


def _measure() -> Rows:
    """One after another, since each reads what is free on the whole card."""
    steps = [f"growth({case!r})" for case in LOOPS]
    rows = list(zip(LOOPS, run([f"from {__package__}.memory import growth", *steps])[1:], strict=True))
    taken = "free, size = torch.cuda.mem_get_info(); f'{1 - free / size:.0%} of the card'"
    return rows + [(case, run([f"{text}{taken}"])[0]) for case, text in PREALLOCATIONS.items()]


def probes() -> list[Probe]:
    return [_measure]

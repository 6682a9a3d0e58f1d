"""Generated inputs. The corpus is mostly libraries; these are scripts, with sites in nearly every file.

Each script has names and constants of its own, so that no cache can answer for one with another.
"""

from pathlib import Path

SCRIPTS_PER_LIBRARY = 16

DEVICES = """\
import os

import torch


def pick_device(prefer_cpu=False):
    if prefer_cpu or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda")


def seed_all(seed={n}):
    os.environ["PYTHONHASHSEED"] = str(seed)
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = False
"""
DATA = """\
import torch
from torch.utils.data import DataLoader, Dataset


class Rows(Dataset):
    def __init__(self, width, device="cpu"):
        self.width, self.device = width, device

    def __len__(self):
        return 1000 + {n}

    def __getitem__(self, index):
        return torch.rand(self.width).to(self.device), index % 2


def make_loader(rows, batch_size):
    return DataLoader(rows, batch_size=batch_size, shuffle=True, num_workers=4)
"""
OPTIONS = """\
import argparse


def parse():
    parser = argparse.ArgumentParser(description="study {n}")
    parser.add_argument("--gpu", default="0")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--rate", type=float, default=0.01)
    return parser.parse_args()
"""
IMPORTS = """\
import multiprocessing
import os

import torch
from torch import nn

from {library} import Rows, make_loader, parse, pick_device, seed_all
"""
EXPERIMENT = """

class Net{n}(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(width, width) for _ in range(3)])
        self.head = nn.Linear(width, 2)

    def forward(self, batch):
        for layer in self.layers:
            batch = torch.relu(layer(batch)) + batch
        return self.head(batch)


def score_{n}(seed):
    return torch.rand(seed + {n}).to("{worker_device}").mean().item()


def train_{n}(model, loader, device, options):
    optimizer = torch.optim.Adam(model.parameters(), lr=options.rate)
    history = []
    for epoch in range(options.epochs):
        for batch, labels in loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(batch.to(device)), labels.to(device))
            loss.backward()
            optimizer.step()
            history.append(loss.item())
        if epoch % 5 == 0:
            print(f"run {n}, epoch {{epoch}}: {{sum(history) / len(history):.3f}}")
    return history


def run_{n}():
    options = parse()
    seed_all({n})
    {first}
    {second}
    model = Net{n}(8 + {n}).to(device)
    history = train_{n}(model, make_loader(Rows(8 + {n}), 32), device, options)
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        print(history[-1], pool.map(score_{n}, range(4)))
"""
GUARD = '\n\nif __name__ == "__main__":\n'


def write_scripts(folder: Path, scripts: int) -> Path:
    """Training scripts, and a package of four files for every sixteen: 16 scripts make 20 files."""
    (folder / ".git").mkdir(parents=True)
    for n in range(scripts):
        library = f"study_{n // SCRIPTS_PER_LIBRARY}"
        if n % SCRIPTS_PER_LIBRARY == 0:
            _write_library(folder / library, n)
        script = IMPORTS.format(library=library) + _experiment(n) + f"{GUARD}    run_{n}()\n"
        (folder / f"train_{n}.py").write_text(script)
    return folder


def write_long_script(folder: Path, experiments: int) -> Path:
    """One script that holds every experiment, and runs those named on its command line."""
    (folder / ".git").mkdir(parents=True)
    _write_library(folder / "study", 0)
    definitions = "".join(map(_experiment, range(experiments)))
    calls = "".join(f'    if "{n}" in sys.argv:\n        run_{n}()\n' for n in range(experiments))
    imports = "import sys\n" + IMPORTS.format(library="study")
    (folder / "experiments.py").write_text(imports + definitions + GUARD + calls)
    return folder


def write_launch_lines(folder: Path, lines: int) -> Path:
    """A sweep: one script, started with many masks and rates."""
    write_scripts(folder, 1)
    script = next(path for path in sorted(folder.rglob("*.py")) if "__main__" in path.read_text())
    command = f"python {script.relative_to(folder)}"
    sweep = (
        f"CUDA_VISIBLE_DEVICES={n % 8} {command} --rate 0.{n + 1} --epochs {n + 1}\n" for n in range(lines)
    )
    (folder / "sweep.sh").write_text("".join(sweep))
    return folder


def write_call_tree(folder: Path, depth: int) -> Path:
    """Each function calls the next one three times, and the last writes a mask."""
    (folder / ".git").mkdir(parents=True)
    callers = (f"def step_{n}(card):\n" + f"    step_{n + 1}(card)\n" * 3 for n in range(depth))
    last = f'def step_{depth}(card):\n    os.environ["CUDA_VISIBLE_DEVICES"] = "0"\n'
    (folder / "train.py").write_text(
        "\n\n".join(("import os\n\nimport torch\n", *callers, last, "step_0(0)\n"))
    )
    return folder


def _experiment(n: int) -> str:
    steps = ['os.environ["CUDA_VISIBLE_DEVICES"] = options.gpu', "device = pick_device()"]
    first, second = reversed(steps) if n % 4 == 0 else steps
    worker_device = "cuda" if n % 2 else "cpu"
    method = "fork" if n % 3 == 0 else "spawn"
    return EXPERIMENT.format(n=n, first=first, second=second, worker_device=worker_device, method=method)


def _write_library(package: Path, n: int) -> None:
    package.mkdir()
    modules = {"data": DATA, "devices": DEVICES, "options": OPTIONS}
    for name, template in modules.items():
        (package / f"{name}.py").write_text(template.format(n=n))
    (package / "__init__.py").write_text("".join(f"from .{name} import *\n" for name in modules))

"""Only the functions that a fault can come from are summarised, and no fault is lost by that."""

import pytest

import devlint
from devlint.summaries.python import functions
from tests.scratch import write

MODULE = "import torch\nfrom torch import nn\n"
SETTINGS = """
import json, os
def read(path):
    text = open(os.path.join(os.getcwd(), path)).read()
    return dict(json.loads(text.strip().lower()))
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    """The codes of a project's findings, and the names of the functions that were summarised."""
    summarised, summarise = [], functions._of_function

    def counted(program, function, *rest):
        summarised.append(function.full_name.rpartition(":")[2])
        return summarise(program, function, *rest)

    monkeypatch.setattr(functions, "_of_function", counted)

    def run(**files):
        write(tmp_path, {f"{name}.py": text for name, text in files.items()})
        found = devlint.lint([tmp_path], devlint.Settings(jobs=1, no_cache=True))
        return [each.code for each in found], summarised

    return run


@pytest.mark.parametrize(
    "body",
    [
        "return self.layer(x) if torch.rand([]) < self.rate else x",
        "return self.layer(x) + torch.arange(3).to(x.device)",
        "device = x.device\n        return self.layer(x.to(device))",
    ],
)
def test_a_site_that_leads_nowhere_needs_no_summary(check, body):
    assert check(net=f"{MODULE}class Net(nn.Module):\n    def forward(self, x):\n        {body}\n") == (
        [],
        [],
    )


def test_the_other_methods_of_a_class_are_left_alone(check):
    codes, summarised = check(
        net=MODULE
        + """
class Net(nn.Module):
    def forward(self, x):
        return torch.relu(x) + torch.ones(3)
    def other(self, x):
        return torch.relu(x)
"""
    )
    assert (codes, summarised) == (["DEV705"], ["Net.forward"])


def test_an_attribute_leads_to_the_methods_of_a_base_class(check):
    base = """
class Base(nn.Module):
    def forward(self, x):
        return torch.relu(x) + self.bias
"""
    net = """
from base import Base
class Net(Base):
    def __init__(self):
        super().__init__()
        self.bias = torch.ones(3)
"""
    assert check(base=MODULE + base, net=MODULE + net)[0] == ["DEV705"]


def test_a_callee_without_tensors_is_passed_over(check):
    main = """
from settings import read
def main():
    read("a")
    return torch.ones(3).cuda() + torch.ones(3)
"""
    assert check(settings=SETTINGS, main=MODULE + main) == (["DEV701"], ["main"])


def test_a_callee_that_only_calls_methods_of_tensors_is_not(check):
    codes, _ = check(
        score="def score(a, b):\n    return a.view(-1).eq(b.view(-1)).float().sum().item()\n",
        main=MODULE
        + """
from score import score
def both(a, b):
    return score(a, b)
def main():
    both(torch.ones(3).cuda(), torch.ones(3))
""",
    )
    assert codes == ["DEV701"]


def test_an_inherited_method_is_summarised_once(check):
    base = """
class Base(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.size = size
    def scale(self, x):
        return torch.relu(x) * self.size
"""
    subclass = "class Net{}(Base):\n    def forward(self, x):\n        return self.scale(x) + torch.ones(3)\n"
    codes, summarised = check(net=MODULE + base + "".join(map(subclass.format, range(5))))
    assert (codes, summarised.count("Base.scale")) == (["DEV705"] * 5, 1)


@pytest.mark.parametrize(("move", "codes"), [("", ["DEV701"]), (".cuda()", [])])
def test_a_child_that_places_itself_counts_for_its_parent(check, move, codes):
    code = f"""
class Child(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 3){move}
    def forward(self, x):
        return self.layer(x)
class Parent(nn.Module):
    def __init__(self):
        super().__init__()
        self.child = Child()
    def forward(self, x):
        return self.child(x)
Parent()(torch.ones(3).cuda())
"""
    assert check(main=MODULE + code)[0] == codes


def test_a_child_that_enters_a_collective_counts_for_its_parent(check):
    code = """
import torch.distributed as dist
class Child(nn.Module):
    def __init__(self):
        super().__init__()
        dist.barrier()
class Parent(nn.Module):
    def __init__(self):
        super().__init__()
        self.child = Child()
def main():
    if dist.get_rank() == 0:
        Parent().cuda()
"""
    assert check(main=MODULE + code)[0] == ["DEV802"]


def test_a_subclass_that_only_passes_its_arguments_on_clears_no_warning(check):
    code = """
class Base(nn.Module):
    def __call__(self, x):
        return x.to(self.device)
    def run(self, steps):
        return torch.cat((steps[1:], torch.tensor([0])))
class Latent(Base):
    def __call__(self, x):
        return x
    def run(self, steps):
        return super().run(steps)
"""
    assert check(main=MODULE + code)[0] == ["DEV705"]


def test_a_tensor_in_a_returned_object_leads_to_the_callers(check):
    code = """
from typing import NamedTuple
class Batch(NamedTuple):
    score: torch.Tensor
class Search(nn.Module):
    def batch(self):
        return Batch(score=torch.zeros(3))
    def forward(self, x):
        return torch.relu(x) + self.batch().score
"""
    assert check(main=MODULE + code)[0] == ["DEV705"]


def test_an_override_leads_to_the_inherited_method_that_calls_it(check):
    code = """
class Base(nn.Module):
    def forward(self, x):
        return torch.relu(x) + self.offset()
    def offset(self):
        return 0
class Net(Base):
    def offset(self):
        return torch.ones(3)
"""
    base, _, net = code.partition("class Net")
    assert check(base=MODULE + base, net=f"{MODULE}from base import Base\nclass Net{net}")[0] == ["DEV705"]

"""Each optimizer with its model moved before or after its state is made, and whether the next step works."""

from .process import Probe, each

_NAMES = "Adadelta Adafactor Adagrad Adam Adamax AdamW ASGD NAdam RAdam RMSprop Rprop"
_OPTIMIZERS = (
    *(f"{name}(model.parameters())" for name in _NAMES.split()),
    "SGD(model.parameters(), lr=0.1)",
    "SGD(model.parameters(), lr=0.1, momentum=0.9)",
)
_STEPS = {
    "move": "model.cuda()",
    "build": "optimizer = torch.optim.{}",
    "load": "optimizer.load_state_dict(torch.load('state.pt', map_location='cpu'))",
    "load-on-card": "optimizer.load_state_dict(torch.load('state.pt', map_location='cuda'))",
    "follow": "for state in optimizer.state.values():\n"
    "    state.update({{key: value.cuda() for key, value in state.items() if key != 'step'}})",
}
_ORDERS = (
    "move build",
    "build move",
    "move build load",
    "build move load",
    "build load move",
    "build load-on-card move",
    "build load move load",
    "build load move follow",
)
_START = "import torch\nmodel = torch.nn.Linear(2, 2)"
_TRAIN = "model(torch.ones(2){}).sum().backward()\noptimizer.step()"
CASES = {f"{optimizer}: {order}": (optimizer, order) for optimizer in _OPTIMIZERS for order in _ORDERS}


def program(optimizer: str, order: str) -> str:
    steps = (_STEPS[name].format(optimizer) for name in order.split())
    return "\n".join([_START, *steps, _TRAIN.format(".cuda()"), ""])


def outcome(case: str) -> None:
    """Raises if the step does. The state that is loaded comes from one step on the host."""
    optimizer, order = CASES[case]
    save = "torch.save(optimizer.state_dict(), 'state.pt')"
    exec("\n".join([_START, _STEPS["build"].format(optimizer), _TRAIN.format(""), save]), {})
    exec(program(optimizer, order), {})


def probes() -> list[Probe]:
    run = each(f"from {__package__}.optimizers import outcome", [f"outcome({case!r})" for case in CASES])
    return [lambda: [(case, result) for case, (_, result) in zip(CASES, run(), strict=True)]]

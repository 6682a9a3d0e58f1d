"""Run programs under `FakeTensorMode`. This file runs in the Python that has torch.

It reads a JSON list of `[driven, library]`, and prints `works` or `raises` for each text. Any error that is
not about devices is a fault of the generator, and ends the run.
"""

import contextlib
import io
import json
import logging
import sys

import torch
from torch._subclasses.fake_tensor import FakeTensorDeviceMismatchError, FakeTensorMode

DEVICE = "lazy"
"""A CPU build cannot move or index a fake `cuda` tensor, and lets a host tensor add a `meta` one in place."""


def run_driven(text: str) -> None:
    text = text.replace("torch.cuda.is_available()", "True").replace(".cuda()", ".to('cuda')")
    exec(text.replace("'cuda:0'", "'cuda'").replace("'cuda'", repr(f"{DEVICE}:0")), {})


def run_library(text: str) -> None:
    names: dict = {}
    exec(text, names)
    entry, device = names["entry"], f"{DEVICE}:0"
    callee = entry().to(device) if isinstance(entry, type) else entry
    for flag in (True, False):
        callee(torch.ones(4, 4, device=device), torch.ones(4, 4, device=device), flag)


def outcome(run, text: str) -> str:
    try:
        with FakeTensorMode(), torch.no_grad(), contextlib.redirect_stdout(io.StringIO()):
            run(text)
    except FakeTensorDeviceMismatchError:
        return "raises"
    except Exception as error:
        error.add_note(text)
        raise
    return "works"


def move_parameter(parameter, moved) -> None:
    """`Module.to` swaps each fake parameter with its copy, which the mode's weak references forbid."""
    parameter.fake_device = moved.fake_device


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.utils.swap_tensors = move_parameter
    logging.disable()
    for driven, library in json.load(sys.stdin):
        print(outcome(run_driven, driven), outcome(run_library, library), sep="\t")

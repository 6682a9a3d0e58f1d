"""Runs the checks of the facts, and says where the real library differs."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from devlint.model.facts import DRIVER
from tests.oracle.checks import FRAMEWORKS, Check
from tests.oracle.rig import HERE, Rig

_MISSING_NAME = ("AttributeError", "ImportError", "ModuleNotFoundError")
_OWN_RUNTIME = ("cuda", "cupy", "jax", "keras", "numba", "tensorflow", "xgboost")


@dataclass(frozen=True)
class Measurement:
    check: Check
    started: bool
    faults: tuple[str, ...]


def measure(rig: Rig, checks: Iterable[Check]) -> Iterator[Measurement]:
    """Leaves out what this environment cannot run: a library, or a name of another release, that it lacks."""
    groups = defaultdict(list)
    for check in checks:
        if rig.has(check.package):
            for_torch = check.package not in _OWN_RUNTIME or "torch" in check.imports
            groups[check.prelude, for_torch].append(check)
    for (prelude, for_torch), group in groups.items():
        results, output = _probe(rig, prelude, list(dict.fromkeys(c.code for c in group)), for_torch)
        for check in group:
            seen = results.get(check.code)
            if seen is None:
                yield Measurement(check, False, (f"the process died: {output[-300:]}",))
            elif rig.has_pretend_gpus or not seen["error"].startswith(_MISSING_NAME):
                yield Measurement(check, DRIVER in seen["milestones"], tuple(_faults(rig, check, seen)))


def _probe(rig: Rig, prelude: str, examples: list[str], for_torch: bool) -> tuple[dict, str]:
    with tempfile.TemporaryDirectory() as scratch:
        job, results = Path(scratch, "job.json"), Path(scratch, "results.jsonl")
        job.write_text(json.dumps({"prelude": prelude, "examples": examples}))
        results.touch()
        arguments = (str(HERE / "probe.py"), str(job), str(results))
        run = rig.run(*arguments, cwd=Path(scratch), for_torch=for_torch, timeout=3600)
        return dict(map(json.loads, results.read_text().splitlines())), run.output


def _faults(rig: Rig, check: Check, seen: dict) -> Iterator[str]:
    reached, error = set(seen["milestones"]), seen["error"]
    # The stand-in fails most calls soon after cuInit, and what would have followed cannot be seen.
    cut_short = DRIVER in reached and (error or not rig.has_pretend_gpus)
    for milestone in sorted(check.reaches - reached) if not cut_short else ():
        yield f"did not reach {milestone}"
    for milestone in sorted(check.avoids & reached):
        yield f"reached {milestone}"
    if error and DRIVER not in reached:
        yield f"raised {error}"
    for module in sorted(check.imports - set(seen["modules"])):
        yield f"did not import {module}"
    for module in sorted(FRAMEWORKS & set(seen["modules"])) if check.loads_no_framework else ():
        yield f"imported {module}"
    for name, value in check.sets.items():
        if seen["environ"].get(name) != value:
            yield f"did not set {name}={value}"

"""Runs the probes, and writes one row for each: its group, its case and its result."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import (
    calls,
    conversions,
    fixtures,
    forks,
    machine,
    masks,
    memory,
    operations,
    optimizers,
    placement,
    programs,
    ranks,
    scripts,
    starts,
    variables,
)

GROUPS = {
    "machine": machine.probes,
    "order": masks.order_probes,
    "mask": masks.mask_probes,
    "read": variables.read_probes,
    "deadline": variables.deadline_probes,
    "cublas": variables.cublas_probes,
    "start": starts.probes,
    "fork": forks.probes,
    "operation": operations.probes,
    "placement": placement.probes,
    "conversion": conversions.probes,
    "rank": ranks.probes,
    "optimizer": optimizers.probes,
    "memory": memory.probes,
    "call": calls.probes,
    "script": scripts.probes,
    "program": programs.probes,
    "fixture": fixtures.probes,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.oracle.gpu", description=__doc__)
    parser.add_argument("--group", action="append", choices=GROUPS, help="measure only this; repeatable")
    parser.add_argument("--output", type=Path, help="the file to write (default: standard output)")
    parser.add_argument("--jobs", type=int, default=12, help="how many probes run at once")
    options = parser.parse_args()
    if not machine.has_one_card():
        sys.exit("These probes need a machine with exactly one NVIDIA GPU.")
    output = options.output.open("w", encoding="utf-8") if options.output else sys.stdout
    with output, ThreadPoolExecutor(options.jobs) as pool:
        print("group\tcase\tresult", file=output)
        for group in dict.fromkeys(["machine", *(options.group or GROUPS)]):
            began = time.monotonic()
            for rows in pool.map(lambda probe: probe(), GROUPS[group]()):
                for case, result in rows:
                    print(group, case, result, sep="\t", file=output, flush=True)
            print(f"{group}: {time.monotonic() - began:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()

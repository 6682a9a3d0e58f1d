"""Judge a range of seeds and print each fault: python -m tests.behaviour.differential hoist 0 500"""

import argparse
import sys
from collections import Counter

from tests.behaviour.differential.comparison import judge_and_shrink
from tests.behaviour.differential.generation import RECIPES, generate


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=RECIPES)
    parser.add_argument("start", type=int)
    parser.add_argument("stop", type=int)
    options = parser.parse_args()
    kinds = Counter()
    for seed in range(options.start, options.stop):
        verdict = judge_and_shrink(generate(options.family, seed))
        kinds[verdict.kind] += 1
        if verdict.account:
            print(f"seed {seed} is {verdict.kind}: {verdict.account}", flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items())))
    return bool(kinds["harmed"] or kinds["broken"])


if __name__ == "__main__":
    sys.exit(main())

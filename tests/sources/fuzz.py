"""Seeds for property tests. Set DEVLINT_FUZZ_EXAMPLES to a large number for a long run."""

import os
import random


def generators(default):
    """Seeded generators. A failure's captured output ends with its seed."""
    for seed in range(int(os.environ.get("DEVLINT_FUZZ_EXAMPLES", default))):
        print("seed", seed)
        yield random.Random(seed)

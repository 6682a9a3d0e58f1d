from collections.abc import Iterator

from devlint.rule_api import Problem, Severity, rule

from ..libraries.test_tube.test_tube import Sweep
from . import faults


@rule("DEV302", "sweep-gpu-ids", Severity.ERROR)
def sweep_gpu_ids(sweep: Sweep) -> Iterator[Problem]:
    """The GPU ids of a test-tube sweep are not a list of strings.

    Each element becomes `CUDA_VISIBLE_DEVICES` for one trial. An integer fails there, test-tube swallows the
    error, and the script exits 0 having trained nothing. A plain `"0,1"` is taken one character at a time.

    ## Bad

    ```python
    def search(params, train):
        params.optimize_parallel_gpu(train, gpu_ids=[0, 1])
    ```

    ## Good

    ```python
    def search(params, train):
        params.optimize_parallel_gpu(train, gpu_ids=["0", "1"])
    ```

    ## Fix

    Unsafe: integers become strings, and `"0,1"` is split, though it may have meant one trial on both cards.
    Literal integers are also mended by a safe fix of DEV301 on the same call.
    """
    for fault in faults.id_faults(sweep):
        fix = faults.repair(sweep, fault.help.action)
        yield Problem(sweep.site, fault.message, fault.help, sweep.trace, fix, kind=fault.message)

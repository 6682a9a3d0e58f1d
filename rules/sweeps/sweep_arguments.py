from collections.abc import Iterator

from devlint.rule_api import Problem, Severity, rule

from ..libraries.test_tube.test_tube import Sweep
from . import faults


@rule("DEV301", "sweep-arguments", Severity.ERROR)
def sweep_arguments(sweep: Sweep) -> Iterator[Problem]:
    """A test-tube sweep is called with arguments that its release does not take.

    From 0.6.7.5, `optimize_parallel_gpu` takes `gpu_ids` and `max_nb_trials`. Its README and old Lightning
    docs still show `nb_trials`, `nb_workers` and `gpus`. The sibling methods are checked too. The release
    comes from the project's pins or the `versions` setting, and is otherwise the last one, 0.7.5.

    ## Bad

    ```python
    def search(params, train):
        params.optimize_parallel_gpu(train, nb_trials=4, gpus=["0", "1"])
    ```

    ## Good

    ```python
    def search(params, train):
        params.optimize_parallel_gpu(train, max_nb_trials=4, gpu_ids=["0", "1"])
    ```

    ## Fix

    The keywords are renamed. The fixes of DEV301 to DEV303 for one call apply together or not at all:
    test-tube swallows a trial's exception, so a half-mended call exits 0 having trained nothing. Safe if only
    keywords and literal ids change, and as many trials run at once as before. Unsafe where the callback
    changes or cannot be seen, where the call is made on a parameter, and where a handler may be catching the
    error.
    """
    if found := list(faults.argument_faults(sweep)):
        reasons = "; ".join(dict.fromkeys(fault.message for fault in found))
        yield Problem(
            sweep.site,
            f"this call of {sweep.name} fails: {reasons}",
            found[0].help,
            sweep.trace,
            faults.repair(sweep, found[0].help.action),
            kind=reasons,
        )

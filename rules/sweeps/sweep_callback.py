from collections.abc import Iterator

from devlint.rule_api import Problem, Severity, Step, rule

from ..libraries.test_tube.test_tube import Sweep
from . import faults


@rule("DEV303", "sweep-callback", Severity.ERROR)
def sweep_callback(sweep: Sweep) -> Iterator[Problem]:
    """A test-tube sweep cannot call its callback.

    From 0.6.7.5 the GPU methods pass the trial and its GPU ids. A callback with one parameter raises in every
    trial, test-tube swallows the error, and the script exits 0 having trained nothing. A lambda or a nested
    function cannot be sent to the workers at all.

    ## Bad

    ```python
    def train(trial):
        print(trial.rate)


    def search(params):
        params.optimize_parallel_gpu(train, gpu_ids=["0", "1"])
    ```

    ## Good

    ```python
    def train(trial, gpu_ids=None):
        print(trial.rate)


    def search(params):
        params.optimize_parallel_gpu(train, gpu_ids=["0", "1"])
    ```

    ## Fix

    Unsafe: the callback gains a second parameter with a default, also when it is in another of the given
    files.
    """
    definitions = tuple(Step(callback.site, f"defines {callback.name}") for callback in sweep.callbacks)
    for fault in faults.callback_faults(sweep):
        fix = faults.repair(sweep, fault.help.action)
        yield Problem(
            sweep.site, fault.message, fault.help, definitions + sweep.trace, fix, kind=fault.message
        )

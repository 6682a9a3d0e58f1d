from collections.abc import Iterator

from devlint.rule_api import (
    HPU,
    TPU,
    Command,
    NoRepair,
    Problem,
    Reached,
    Severity,
    Trace,
    Trigger,
    WorkersStarted,
    rule,
)

_HOLDERS = ("habana_frameworks", "optimum", "torch_xla")
_TRIGGERS = (
    Trigger(
        ("subprocess", "system"), r"""["'](?:mpirun|mpiexec|torchrun|deepspeed|python3?)[ "']""", _HOLDERS
    ),
    Trigger(("subprocess", "system"), r"sys\.executable", _HOLDERS),
    Trigger(("subprocess",), r"""\.py["'] *[,\]]""", _HOLDERS),
    Trigger(("DistributedRunner",), r"DistributedRunner\("),
)


@rule("DEV503", "launch-with-held-device", Severity.WARNING, triggers=_TRIGGERS, in_test_runs=True)
def launch_with_held_device(launch: Command | WorkersStarted) -> Iterator[Problem]:
    """A process that holds an HPU or a TPU launches work that needs one.

    Unlike a GPU, these are not shared. A parent that has taken a Gaudi card leaves too few for a job on all
    of them ("Device acquire failed"), and `xmp.spawn` raises once the parent has touched the XLA runtime.
    Under pytest all tests share one process, so a single-card test in an earlier file counts.

    ## Bad

    ```python
    import torch_xla.core.xla_model as xm
    import torch_xla.distributed.xla_multiprocessing as xmp


    def train(index):
        print(xm.xla_device())


    if __name__ == "__main__":
        print(xm.xla_device())
        xmp.spawn(train)
    ```

    ## Good

    ```python
    import torch_xla.core.xla_model as xm
    import torch_xla.distributed.xla_multiprocessing as xmp


    def train(index):
        print(xm.xla_device())


    if __name__ == "__main__":
        xmp.spawn(train)
    ```

    ## Fix

    None: the parent's use of the device has to move to another process.
    """
    for device in (HPU, TPU):
        held, use = _held_and_used(launch, device)
        if held and (use is not None or launch.needs == device):
            yield Problem(
                launch.site,
                f"this launches work that needs the {device.upper()}, which this process has held since "
                f"{held.site.seen_from(launch.site)}",
                "use the device only in the launched code; "
                "under pytest, run the launching tests in a process of their own",
                held.trace + launch.trace + (use or ()),
                NoRepair("the parent's use of the device has to move to another process"),
            )


def _held_and_used(launch: Command | WorkersStarted, device: str) -> tuple[Reached | None, Trace | None]:
    if isinstance(launch, WorkersStarted):
        return launch.held.get(device), launch.child_reached.get(device)
    held = launch.reached(device)
    use = launch.child_reaches(device) if held else None
    return held, use.trace if use else None

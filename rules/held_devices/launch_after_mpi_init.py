from collections.abc import Iterator
from pathlib import PurePosixPath

from devlint.rule_api import MPI, Command, NoRepair, Problem, Severity, Trigger, rule

_LAUNCHERS = ("mpirun", "mpiexec")
_PREFIXES = ("&&", "||", "|", ";", "time", "nohup", "exec")


@rule(
    "DEV502",
    "launch-after-mpi-init",
    Severity.WARNING,
    triggers=(Trigger((*_LAUNCHERS, "DistributedRunner"), only_with=("mpi4py", "optimum")),),
    in_test_runs=True,
)
def launch_after_mpi_init(command: Command) -> Iterator[Problem]:
    """`mpirun` or `mpiexec` is launched by a process that has initialized MPI.

    Importing `mpi4py.MPI` initializes MPI, and Open MPI then leaves variables in the environment that make a
    child `mpirun` exit 1, usually without a message. It is reported to fail on Open MPI 4.1.6 and to work on
    5.0.7. Under pytest, an import in any collected file counts, and so does an earlier test. A launch with
    its own `env=`, or after `MPI.Finalize()`, is left alone.

    ## Bad

    ```python
    import subprocess

    from mpi4py import MPI

    subprocess.run(["mpirun", "-n", "4", "python", "solve.py"])
    ```

    ## Good

    ```python
    import subprocess

    subprocess.run(["mpirun", "-n", "4", "python", "solve.py"])
    ```

    ## Fix

    None: `mpi4py.rc.initialize = False` would break any later MPI call.
    """
    starts = (
        word
        for before, word in zip((";", *command.words), command.words, strict=False)
        if before in _PREFIXES or before.endswith(";") or ("=" in before and before[0] != "-")
    )
    program = next((name for word in starts if (name := PurePosixPath(word).stem) in _LAUNCHERS), None)
    if program and command.inherits_environment and (started := command.reached(MPI)):
        yield Problem(
            command.site,
            f"{program} is launched after MPI was initialized at {started.site.seen_from(command.site)}, "
            "which fails with some MPI releases",
            "import mpi4py.MPI only in the launched program, or give the launching code a process of its own",
            started.trace + command.trace,
            NoRepair("the parent may need MPI"),
        )

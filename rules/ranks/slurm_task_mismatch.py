from collections.abc import Iterator

from devlint.rule_api import (
    CardsAsked,
    JobMask,
    LauncherInJob,
    Problem,
    Severity,
    rule,
    visible_cards,
)

from ..libraries.lightning.lightning_slurm import TrainerInJob


@rule("DEV807", "slurm-task-mismatch", Severity.ERROR)
def slurm_task_mismatch(event: LauncherInJob | CardsAsked | TrainerInJob) -> Iterator[Problem]:
    """The tasks, nodes or cards of a Slurm job contradict its launcher or its `Trainer`.

    `srun` starts its command once for each task. torchrun, accelerate and DeepSpeed start a node's ranks
    themselves, so they need one task on each node, enough cards there, and the job's number of nodes.
    Lightning starts no ranks under Slurm, so it needs `srun`, and `--ntasks-per-node` equal to its `devices`.

    The numbers come from the `#SBATCH` lines, overridden by the flags of an `sbatch` line in the project and
    of `srun`. Lightning is left alone under torchrun, in a job named `bash` or `interactive`, and with a
    cluster environment of its own. So is a launcher that each node runs by itself, as with `--standalone`.

    ## Bad

    ```bash
    #!/bin/bash
    #SBATCH --nodes=1 --ntasks-per-node=4 --gres=gpu:4
    srun torchrun --nproc_per_node=4 train.py
    ```

    ## Good

    ```bash
    #!/bin/bash
    #SBATCH --nodes=1 --ntasks-per-node=1 --gres=gpu:4
    srun torchrun --nproc_per_node=4 train.py
    ```

    ## Fix

    None: either the job or the launch may be what is wrong.
    """
    if isinstance(event, CardsAsked):
        found = _too_few_cards(event)
    else:
        found = _of_launcher(event) if isinstance(event, LauncherInJob) else _of_trainer(event)
    if found:
        yield Problem(event.site, *found, event.trace)


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _too_few_cards(asked: CardsAsked) -> tuple[str, str] | None:
    shown = len(visible_cards(asked.mask))
    if not (isinstance(asked.mask, JobMask) and asked.starts_ranks and shown < asked.count):
        return None
    return _lacks_cards(asked.asker, asked.setting, asked.count, shown)


def _lacks_cards(asker: str, setting: str, count: int, given: int) -> tuple[str, str]:
    cards = _some(given, "card")
    return (
        f"{asker}, but Slurm gives it only {cards}",
        f"lower {setting} to fit {cards}, or ask Slurm for {count}",
    )


def _of_launcher(event: LauncherInJob) -> tuple[str, str] | None:
    job = event.numbers
    name, tasks, ranks, cards = job.launcher, job.tasks_per_node or 1, job.ranks or 1, job.cards
    if cards and tasks > 1 and tasks * ranks > cards:
        return (
            f"srun starts {name} {tasks} times on a node, which makes {tasks * ranks} ranks "
            f"for {_some(cards, 'card')}",
            f"ask for --ntasks-per-node=1, since {name} starts the ranks itself",
        )
    if cards and job.names_cards and ranks > cards:
        return _lacks_cards(f"{name} is asked for {ranks} cards", "its number of cards", ranks, cards)
    if job.started is None or job.machines is None or job.machines[0] <= job.started <= job.machines[1]:
        return None
    least, most = job.machines
    if job.started > most:
        return (
            f"srun starts {name} {job.started} times, but it is set up for {_some(most, 'node')}, "
            "so they do not form one job",
            f"give {name} as many nodes as the job has, with one task on each",
        )
    if job.is_under_srun or job.nodes == 1:
        return (
            f"{name} waits for {least} nodes, but Slurm starts it on only {job.started}",
            f"give {name} as many nodes as the job has",
        )
    return (
        f"{name} waits for {least} nodes, but a batch script runs on the first node only",
        "start it with `srun --ntasks-per-node=1`",
    )


def _of_trainer(job: TrainerInJob) -> tuple[str, str] | None:
    devices, tasks = job.devices, job.job_tasks
    if tasks > 1 and not job.has_tasks_per_node:
        return (
            f"the job has {tasks} tasks but no --ntasks-per-node, for which Lightning raises RuntimeError",
            "ask Slurm for --ntasks-per-node, equal to `devices`, in place of --ntasks",
        )
    if not job.needs_tasks:
        return None
    per_node = job.job_tasks_per_node if job.has_tasks_per_node else 1
    if devices and per_node and devices != per_node:
        return (
            f"Lightning needs a task for each of its {_some(devices, 'device')}, "
            f"but the job has {_some(per_node, 'task')} on each node",
            "make --ntasks-per-node and `devices` equal, and start the script with srun",
        )
    if job.nodes and job.job_nodes and job.nodes != job.job_nodes:
        return (
            f"Lightning is set up for {_some(job.nodes, 'node')}, but the job has {job.job_nodes}",
            "make --nodes and `num_nodes` equal",
        )
    if tasks > 1 and not job.is_under_srun:
        return (
            f"Lightning waits for the job's {tasks} tasks, but without srun only one is started",
            "start the script with srun",
        )
    return None

"""Give a batch script, and each task of `srun`, what Slurm would. Note the launchers that they start."""

import re
from typing import TYPE_CHECKING

from devlint.model.facts import ProgramFact
from devlint.model.masks import MASK, JobMask, visible_cards
from devlint.model.shell import JobNumbers
from devlint.shell import slurm
from devlint.shell.arithmetic import number
from devlint.shell.options import Options, command_name, read_options
from devlint.shell.records import InJob, Ranks
from devlint.shell.script import BatchJob, Extent
from devlint.shell.slurm import Allocation
from devlint.shell.state import Variable

if TYPE_CHECKING:
    from devlint.shell.interpreter import Shell

_DIRECTIVES = ProgramFact(library="", evidence=(), starts_ranks=True)
_TASK_NUMBERS = ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID")
_AS_FLAGS = (
    "NTASKS", "NPROCS", "NTASKS_PER_NODE", "NTASKS_PER_GPU", "NNODES", "JOB_NUM_NODES", "EXCLUSIVE",
    "GRES", "GPUS", "GPUS_PER_NODE", "GPUS_PER_TASK", "GPU_BIND",
)  # fmt: skip
"""`srun` takes these variables for flags if `SLURM_` is in front, and `sbatch` some with `SBATCH_`."""
_TESTS_THE_JOB = re.compile(r"(?:[\[(]|\btest|\bcase)\s[^\n;]*\$\{?SLURM_(?:JOB_?ID|\w*(?:NODES?|TASKS))\b")
_OWN_ADDRESS = re.compile(r"localhost\b|127\.|0\.0\.0\.0|\[?::1\b|:|$")
_REACHES_OTHER_NODES = re.compile(r"(?m)^[^#\n]*\b(?:srun|ssh|pdsh|clush|mpirun|mpiexec|ibrun|pbsdsh)\b")


def options_of(job: BatchJob) -> Options:
    options, words = Options([], []), list(job.words)
    while words:  # The value of a directive may look like a program.
        more = read_options(_DIRECTIVES, words, ())
        options = Options(options.given + more.given, [], options.is_open or more.is_open)
        words = more.rest[1:]
    return options


def changes_flags(shell: "Shell", prefix: str) -> bool:
    """Whether the script has set or unset such a variable."""
    held = shell.state.variables.among(prefix + name for name in _AS_FLAGS).values()
    return any(each.content is None or (each.assignment and each.is_exported) for each in held)


def begin(shell: "Shell", job: BatchJob) -> None:
    """A scheduler gives a job with cards its mask, so that a plain assignment changes it."""
    shell.ranks = shell.ranks._replace(job=job, allocation=None)
    if job.has_gpus:
        shell.put(MASK, Variable(shell.unknowns.new(), True))
    if _TESTS_THE_JOB.search(job.at.script.code):  # It is written for other jobs too, or for none.
        shell.took_default = True
        if not shell.takes_defaults:
            return
    if job.words and (flags := slurm.flags_of(options_of(job))) is not None:
        for name in ("SLURM_JOB_ID", "SLURM_JOBID"):
            shell.put(name, Variable(_job_id(shell), True))
        _give(shell, slurm.of_job(flags), job.at)


def _job_id(shell: "Shell") -> str:
    return f"1{shell.unknowns.input('the job')}"


def begin_step(shell: "Shell", options: Options, at: Extent) -> None:
    given = [each for each in options.given if each != ("--jobid", _job_id(shell))]
    ranks, flags = shell.ranks, slurm.flags_of(options._replace(given=given))
    job = ranks.allocation
    is_unknown = options.has_wrapper or changes_flags(shell, "SLURM_")
    if flags is None or is_unknown or (job.is_step if job else ranks.job):
        forget(shell)
        return
    step = slurm.of_step(flags, job, command_name("".join(options.rest[:1])))
    _give(shell, step, at if slurm.asks_for_cards(flags) else ranks.allocated_at or at)
    shell.ranks = shell.ranks._replace(
        each_machine=step.each_node or ranks.each_machine,
        machines="one" if step.nodes == 1 and step.tasks != 1 else ranks.machines,
    )


def forget(shell: "Shell") -> None:
    """Behind a command that is not known, the tasks may have other numbers and other cards."""
    given = shell.ranks.allocation
    shell.ranks = shell.ranks._replace(allocation=None)
    for name in given.variables if given else ():
        shell.state.variables[name] = None
    if cards_given(shell):
        shell.put(MASK, Variable(shell.unknowns.new(), True))


def _give(shell: "Shell", given: Allocation, at: Extent) -> None:
    shell.ranks = shell.ranks._replace(allocation=given, allocated_at=at)
    for name, value in given.variables.items():
        if value is None and name != "SLURM_NTASKS_PER_NODE":  # Lightning asks whether that one is set.
            shell.state.variables[name] = None
        else:
            shell.put(name, Variable(shell.unknowns.new() if value is None else str(value), True))
    if given.cards:
        shell.put(MASK, Variable(JobMask(",".join(map(str, range(given.cards)))), True))
    shell.unknowns.computed |= _task_numbers(shell)  # A test of one may leave a launcher to one task.


def _task_numbers(shell: "Shell") -> set[str]:
    return {shell.unknowns.input(name) for name in _TASK_NUMBERS}


def cards_given(shell: "Shell") -> int | None:
    """None also once the script has set a mask of its own."""
    mask = (shell.state.variables.get(MASK) or Variable(None)).content
    return len(visible_cards(mask)) if isinstance(mask, JobMask) else None


def note_launcher(shell: "Shell", fact: ProgramFact, options: Options, outer: Ranks, at: Extent) -> None:
    """One that starts the ranks of a node. `outer` is what stands in front of it."""
    given, ranks, cards = outer.allocation, shell.ranks, cards_given(shell)
    is_own = given is not None and given.is_step == (outer.asked_at is not None)
    if given is None or not is_own or options.is_open or outer.allocated_at is None:
        return
    count = options.last((*fact.ranks, *fact.total_ranks, *fact.host_cards))
    takes_all = count[1] in fact.every_card if count else fact.default_ranks is None
    machines = _machines(fact, options, is_direct=outer.asked_at == at)
    tasks = given.each_node or (given.tasks if given.nodes is None and ranks.machines == "one" else None)
    numbers = JobNumbers(
        ranks.launcher,
        ranks.each_machine or (cards if takes_all else None),
        bool(options.last((*fact.first_cards, *fact.host_cards))),
        machines,
        tasks if given.is_step and not outer.has_own_masks else 1,
        cards,
        _started(shell, fact, options, given, machines),
        given.nodes,
        given.is_step,
    )
    shell.reading.in_jobs[InJob(at, outer.allocated_at, numbers)] = None


def _machines(fact: ProgramFact, options: Options, *, is_direct: bool) -> tuple[int, int] | None:
    """The least and the most that it waits for.

    Copies that are each set up for one node may be meant to work apart, unless all are told to meet at one.
    """
    given = options.last(fact.machines)
    bounds = [number(each) for each in given[1].split(":")] if given else [None if fact.settings_file else 1]
    least, most = bounds[0], bounds[-1]
    address = options.last(fact.meets_at)
    must_meet = is_direct and address is not None and not _OWN_ADDRESS.match(address[1])
    return (least, most) if fact.machine_rank and least and most and (most > 1 or must_meet) else None


def _started(
    shell: "Shell", fact: ProgramFact, options: Options, given: Allocation, machines: tuple[int, int] | None
) -> int | None:
    """How often the whole job starts the launcher, unless other jobs or other lines may start it too."""
    job, rank = given.job or given, options.last(fact.machine_rank)
    if machines is None or job.is_step or job.nodes is None or given.nodes != job.nodes:
        return None
    is_array = not job.flags.keys().isdisjoint(("-a", "--array"))
    if job.nodes == 1 and (rank[1] not in _task_numbers(shell) if rank else is_array):
        return None
    if given.is_step:
        return given.tasks if machines[1] > 1 or given.each_node == 1 else None
    code = "\n".join((shell.script.code, *(at.script.code for at, _ in shell.steps)))
    return None if fact.settings_file or _REACHES_OTHER_NODES.search(code) else 1

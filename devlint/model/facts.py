"""What a fact file can say about a library. Each class is one kind of TOML table, each field one key.

A **milestone** is a named point that a process passes once. Imports and calls reach milestones, variables are
read at them, and rules ask for them. Importing a library reaches `import:<module>` for it and its parents.
Besides the ones named here, a fact file may coin its own, such as `torch.init`.

**Names** are dotted paths, with `()` for the result of a call and `[]` for an item of it:
`accelerate.Accelerator().prepare`. In a name, `*` stands for any part of one segment and `**` for anything.
An exact name wins over a pattern, and a longer pattern over a shorter one.
"""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

FRAMEWORK = "framework"
"""A framework that can start a device has been imported."""
DRIVER = "cuda.driver"
"""`cuInit` has been called."""
CONTEXT = "cuda.context"
"""A device context exists. Reaching it reaches `DRIVER` too."""
HPU = "hpu"
TPU = "tpu"
LOCAL_RANK = "LOCAL_RANK"
"""The variable in which most launchers number the ranks of one machine."""
MPI = "mpi"

Scalar = str | int | float | bool
Quantity = Literal[
    "rank", "local rank", "size", "local size", "is first", "is locally first", "is joined", "shared"
]
"""What a value says of a rank. A `shared` value is not known, but is the same in every rank."""


class Evidence(Struct, frozen=True, kw_only=True):
    kind: Literal["measured", "source", "docs"]
    release: str
    where: str


class Fact(Struct, frozen=True, kw_only=True):
    library: str
    """The name of the file's library; not a key of the table."""
    evidence: tuple[Evidence, ...]
    releases: str = ""
    """A PEP 440 specifier on the library's release. Empty means all."""
    note: str = ""


class Argument(Struct, frozen=True, kw_only=True):
    """Where a call takes something."""

    position: int | None = None
    keyword: str | None = None
    keys: tuple[str, ...] = ()
    """The argument is a dict, and the value is under the first of these keys that it has."""


class Condition(Struct, frozen=True, kw_only=True):
    """Holds when all of its parts are known to."""

    env: Mapping[str, str] = field(default_factory=dict)
    """Variables that the program has set to exactly these values."""
    env_other_than: Mapping[str, str] = field(default_factory=dict)
    """Variables that the program has set, to anything that is not known to be these values."""
    milestone: str | None = None
    distribution: str | None = None
    """One that the project requires, at any release."""
    argument: Argument | None = None
    equals: tuple[Scalar, ...] = ()
    """The values of `argument` that count. If empty, any known true value does."""


class ImportFact(Fact, frozen=True, kw_only=True):
    """What importing a module does. Every fact for the module and for its parents applies, once."""

    modules: tuple[str, ...]
    """Exact names or patterns. `from a import b` also counts as importing `a.b`."""
    imports: tuple[str, ...] = ()
    reaches: tuple[str, ...] = ()
    """Empty records that the import was seen to start nothing."""
    sets: Mapping[str, str] = field(default_factory=dict)
    """Variables that the import sets where they are unset."""
    when: Condition | None = None
    unless: tuple[Condition, ...] = ()
    example: str = ""
    """Imports that match the patterns, for the oracle."""


class CallFact(Fact, frozen=True, kw_only=True):
    """What a call does. Every fact that lists the best-matching name applies."""

    names: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    """Method names that count on any receiver that the project does not define them for."""
    reaches: tuple[str, ...] = ()
    """Empty records that the call was seen to start nothing. With `device`, only for a CUDA device."""
    leaves: tuple[str, ...] = ()
    """Milestones that the call undoes, as `MPI.Finalize` does."""
    uses_device: bool | None = None
    """Whether the call fails in a child forked after the driver started.

    By default: if it reaches `CONTEXT`.
    """
    when: Condition | None = None
    unless: tuple[Condition, ...] = ()
    device: Argument | None = None
    """The argument that names a device, or a list of devices."""
    syntax: str | None = None
    """The `DeviceSyntax` that `device` is written in."""
    default_device: str = "cpu"
    """Without that argument: `cpu`, `cuda`, or a milestone, meaning CUDA once it has been reached."""
    result: Literal["object", "device", "placed", "moved", "host", "same", "carrier"] = "object"
    """`device`: a description of a device, which starts nothing. `placed`: a value that lives on the device.
    `moved`: the receiver, which has been moved there in place. `host`: a value in host memory. `same`: a
    value that lives where its first argument, or its receiver, does. `carrier`: an object that holds its
    arguments, and calls or indexes them when it is called or indexed."""
    returns: Scalar | None = None
    """The call's result on the assumed machine: Linux with CUDA."""
    returns_milestone: str | None = None
    """The call returns whether this milestone has been reached."""
    returns_worker: bool = False
    """The call returns None, except in a worker."""
    returns_card_count: bool = False
    """The call returns how many CUDA cards the mask shows."""
    returns_cards: bool = False
    """The call returns a list of the CUDA cards, which is empty where there are none to see."""
    iterates: Argument | None = None
    """What the result passes on, item by item, when it is iterated."""
    calls: Argument | None = None
    """A function that the call runs in this process, with unknown arguments."""
    calls_global: str | None = None
    """The function of the calling module that it runs when `calls` is not given."""
    enters: bool = False
    """The effects come on entering the result in a `with`, not at the call."""
    example: str = ""
    """Python that makes such a call, for the oracle."""


class OverrideFact(Fact, frozen=True, kw_only=True):
    """A build or a setting under which none of the library's imports and calls reach some milestones."""

    withholds: tuple[str, ...]
    when: Condition
    unless: tuple[Condition, ...] = ()


Operation = Literal[
    "batch", "bundle", "chain", "children", "collate", "combine", "contain", "convert", "device", "drive",
    "evaluate", "field", "follow", "harmless", "hook", "layer", "make", "move", "parameters", "place",
    "register", "relocate", "rows", "same", "set default", "train", "wrap",
]  # fmt: skip
InTuple = Literal["never", "always", "nested", "sometimes"]
"""Whether a result is a tuple of tensors. The items of a `nested` one may be tuples too."""


class OperationFact(Fact, frozen=True, kw_only=True):
    """What a call does with the places of tensors and modules. Keys: `docs/reference/fact-files.md`."""

    does: Operation
    names: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    """The receiver counts as the first argument."""
    also_in: tuple[str, ...] = ()
    """Modules that have each of the methods as a function."""
    attributes: tuple[str, ...] = ()
    gives: Literal["tensor", "tensors", "batch", "pair", "parameter", "buffer", "same kind", "nothing"] = (
        "tensor"
    )
    dims: Literal[
        "any", "some", "two", "same", "widest", "more", "reduced", "first", "sizes", "listed sizes",
        "sizes or data", "data", "array", "equation",
    ] = "any"  # fmt: skip
    in_tuple: InTuple = "never"
    converts: Literal["tensor", "list", "both"] = "both"
    holds: Literal["list", "dict"] | None = None
    registers: Literal["buffer", "parameter", "child"] = "child"
    run_by: tuple[str, ...] = ()
    """Other methods that run a layer."""
    follows_input_in: tuple[str, ...] = ()
    """Methods of a layer that take their input from anywhere, and give their result there."""
    moves_with: str | None = None
    """The method of a model through which the library moves it."""
    checkpoint: Argument | None = None
    """The name of saved weights, which may say that they load onto a card."""
    scalars_cross: bool = False
    operands: int | None = None
    """Only this many of the first arguments count."""
    tensor_at: tuple[int, ...] = ()
    """The positions, besides the first, that take nothing but a tensor."""
    only: tuple[str, ...] = ()
    """Keywords that count besides those."""
    on_host: Argument | None = None
    device: Argument | None = None
    syntax: str | None = None
    to: Literal["cpu", "cuda"] | None = None
    adopts: Literal["always", "tensors"] | None = None
    has_weights: bool = True
    parts: tuple[str, ...] = ()
    needs: Argument | None = None
    """The entry applies only if this argument is known to be true, or to be among `equals`."""
    equals: tuple[Scalar, ...] = ()
    unless_reached: str | None = None
    unless_set: tuple[str, ...] = ()
    unless_given: tuple[str, ...] = ()
    """Keywords. With any of them, nothing is known of the call."""
    unless_built_with: tuple[str, ...] = ()
    """Keywords of the object's constructor that may keep it off the GPU."""
    gpu_by_default: str = ""
    """The releases in which it takes a GPU without any of those keywords. Empty means all."""
    unless_defined: tuple[str, ...] = ()
    """Methods with which a model, or another argument, decides where its batches go."""

    @property
    def all_names(self) -> tuple[str, ...]:
        return (*self.names, *(f"{module}.{method}" for module in self.also_in for method in self.methods))


class RankFact(Fact, frozen=True, kw_only=True):
    """What a call means to the ranks of a job. Keys: `docs/reference/fact-files.md`."""

    does: Literal[
        "backend", "backward", "collective", "first rank only", "is joined", "join", "leave", "load",
        "name", "object collective", "rank", "restore", "save", "select", "shadow", "size", "wrap",
    ]  # fmt: skip
    names: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    kind: str | None = None
    """Only collectives of one kind are partners. Without one, not every rank needs to enter it."""
    group: Argument | None = None
    tensor: Argument | None = None
    members: Argument | None = None
    unless_given: Mapping[str, bool] = field(default_factory=dict)
    needs: Argument | None = None
    buffer_switches: tuple[str, ...] = ()
    reaches: tuple[str, ...] = ()
    device: Argument | None = None
    file: Argument | None = None
    backend: Argument | None = None
    default_backend: str = ""
    rank: Argument | None = None
    size: Argument | None = None
    address: Argument | None = None
    address_variables: tuple[str, ...] = ()
    sharing_variables: tuple[str, ...] = ()
    selects: bool = False
    sets_local_rank: bool = False
    nccl_unless: tuple[str, ...] | None = None
    attributes: Mapping[str, Quantity] = field(default_factory=dict)


class TrainingFact(Fact, frozen=True, kw_only=True):
    """What a call does with the objects of a training run. Keys: `docs/reference/fact-files.md`."""

    does: Literal[
        "freeze", "loader", "module", "optimizer", "prepare", "reduce", "sampler", "set epoch",
        "state dict", "step", "unwrap", "weights", "wrap",
    ]  # fmt: skip
    names: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    takes: Argument | None = None
    holds_in: str = ""
    forwards: bool = False
    averages: bool = False
    wraps_in: str = ""
    unless_given: tuple[str, ...] = ()
    needs: Argument | None = None
    seed: Argument | None = None
    starts_with_state: bool = False


class VariableFact(Fact, frozen=True, kw_only=True):
    """A device variable. Facts of several libraries about one variable add up."""

    names: tuple[str, ...]
    read_at: tuple[str, ...] = ()
    """The milestones at which it is read. Empty if it has no deadline."""
    reader: str = ""
    """Who reads it, for messages: `the CUDA driver`."""
    driver: bool = False
    """A driver reads it, so writing it after `FRAMEWORK` is fragile."""
    role: Literal["mask", "order", "rendezvous", "other"] = "other"
    """A variable of a rendezvous has a name that programs also use for their own."""
    holds: Quantity | None = None
    """What a launcher puts in it."""
    value_pattern: str | None = None
    """The deadline holds only for values in which this regular expression is found."""
    read_by: tuple[str, ...] = ()
    """Top-level modules. Launch lines that differ in it are alike unless the project imports one."""
    lacks: tuple[str, ...] = ()
    """The options in its value that other releases take, and these reject."""
    foreign: bool = False
    """Another program's own variable: not a device variable, and not a misspelling of one."""


class DeviceSyntax(Fact, frozen=True, kw_only=True):
    """How a library spells devices. Patterns are regular expressions that match the whole string."""

    name: str
    valid: str
    kinds: Mapping[str, str]
    """`cuda`, `hpu` or `tpu` to its pattern. A group named `index` holds the card's number."""
    integers: Literal["cuda", "invalid", "ignored"] = "ignored"
    respell: tuple[tuple[str, str], ...] = ()
    """Invalid spellings that have one reading: a pattern and its replacement."""
    renumbered_at: str | None = None
    """A milestone after which an index no longer counts the cards of the mask."""
    expected: str = ""
    """Valid examples, for messages."""


class LauncherFact(Fact, frozen=True, kw_only=True):
    """A library call that runs the user's code in worker processes."""

    names: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    label: str
    """What messages call it: `DataLoader`."""
    functions: tuple[Argument, ...] = ()
    """Functions that the workers call."""
    initializer: Argument | None = None
    """A function that each worker calls before anything else."""
    arguments: Argument | None = None
    """A tuple of arguments for the first of `functions`."""
    keywords: Argument | None = None
    """A dict of keyword arguments for it."""
    passes_index: bool = False
    """The worker's number comes before those arguments."""
    dataset: Argument | None = None
    """An object that the workers index or iterate."""
    runs_receiver: bool = False
    """The workers run the object whose method this is."""
    count: Argument | None = None
    count_default: int | None = None
    """The number of workers when `count` is not given; None if it is the machine's to say."""
    count_minimum: int = 1
    """Below this many workers, the work stays in the calling process."""
    start_method: Literal["default", "fork", "spawn"] = "default"
    start_method_argument: Argument | None = None
    """Takes a start method's name, or a context."""
    spawns_by_argument: bool = True
    """Whether giving that argument `"spawn"` is enough. If not, no fix does so."""
    start_method_of: str | None = None
    """The copy of `multiprocessing` whose `set_start_method` overrides `start_method`: `multiprocess`."""
    starts_on: Literal["call", "iteration"] = "call"
    persistent: Argument | None = None
    """When this is true, only the first iteration starts workers."""
    pins: Argument | None = None
    """When this is true, each batch is pinned, which only the host's memory can be."""
    batch_size: Argument | None = None
    """When this is None, items are passed on as they are. Otherwise they are stacked."""
    data_workers: bool = False
    """The library's own data workers, which are routinely forked beside a live device."""
    needs: Literal["hpu", "tpu"] | None = None
    """A device that the launch itself needs to be free."""
    command: str | None = None
    """The launch is a shell command, such as `mpirun`, rather than Python workers."""
    command_when: Condition | None = None
    """Where this does not hold, the launch is some other shell command."""
    when: Condition | None = None


class ProgramFact(Fact, frozen=True, kw_only=True):
    """A command that runs another. Its keys list flags; see `docs/reference/fact-files.md`."""

    names: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    runs: Literal["script", "command", "application", "library"] = "command"
    respell: tuple[tuple[str, str], ...] = ()
    settings_file: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    valued: tuple[str, ...] = ()
    switches: tuple[str, ...] = ()
    module: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    other_work: tuple[str, ...] = ()
    application: tuple[str, ...] = ()
    loads_early: tuple[str, ...] | None = None
    folder: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    switch_sets: tuple[tuple[str, str], ...] = ()
    takes_image: bool = False
    forgets: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    starts_ranks: bool = False
    default_ranks: int | None = None
    spreads_ranks: tuple[str, ...] = ()
    ranks: tuple[str, ...] = ()
    total_ranks: tuple[str, ...] = ()
    alone: tuple[str, ...] = ()
    alone_on_one_card_unless: tuple[str, ...] = ()
    every_card: tuple[str, ...] = ()
    machines: tuple[str, ...] = ()
    machine_rank: tuple[str, ...] = ()
    meets_at: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    host_file: tuple[str, ...] = ()
    host_list: tuple[str, ...] = ()
    spans_job: bool = False
    slurm: bool = False
    mask: tuple[str, ...] = ()
    host_cards: tuple[str, ...] = ()
    first_cards: tuple[str, ...] = ()
    changes_mask: tuple[str, ...] = ()
    always_changes_mask: bool = False
    own_masks: tuple[str, ...] = ()
    adds: str | None = None
    adds_unless: tuple[str, ...] = ()
    local_rank_variable: str = ""
    delegates: tuple[str, ...] = ()
    card_factors: tuple[tuple[str, ...], ...] = ()


class AliasFact(Fact, frozen=True, kw_only=True):
    """Another name for the same thing. The longest matching prefix of a name is replaced."""

    names: Mapping[str, str]
    own_start_method: bool = False
    """A copy of `multiprocessing` with a start method of its own, which is `fork` on every Python."""


class ReleaseHint(Fact, frozen=True, kw_only=True):
    """Code that shows which release an unpinned project uses."""

    pattern: str
    """A regular expression, searched in the files that name the library."""
    release: str
    unless_pattern: str | None = None
    """The hint says nothing about a file in which this regular expression is found."""


NamingRole = Literal[
    "about_cards",
    "added_by_package",
    "all_ranks",
    "allocates_on_demand",
    "amount",
    "array",
    "asks_for_cuda",
    "asks_for_mps",
    "batch",
    "builds_path",
    "command_ignores_environment",
    "common_key",
    "copies_items",
    "copies_state",
    "counter",
    "cuda_backend",
    "data_type",
    "dataset",
    "device_array",
    "device_option",
    "differentiates",
    "drops_graph",
    "expects_failure",
    "folder",
    "freezes",
    "gives_indices",
    "gives_loss",
    "ends_program",
    "float64_type",
    "foreign_weights",
    "gives_float64",
    "frozen",
    "gives_task",
    "gives_tensors",
    "has_buffers",
    "holds_code",
    "holds_numbers",
    "holds_objects",
    "hook",
    "attribute_table",
    "host_argument",
    "host_code",
    "host_data",
    "host_part",
    "host_type",
    "ignores_environment",
    "ignores_ranks",
    "job_test",
    "keeps_graph",
    "keeps_data_type",
    "launch_option",
    "loader",
    "local_rank_option",
    "lock",
    "loss",
    "machine_test",
    "makes_class",  # Stored files may name this role and the next. Nothing asks about them.
    "manages_workers",
    "may_select_card",
    "model",
    "moves_nothing",
    "gives_card",
    "logs",
    "names_card",
    "needs_cuda",
    "own_device_names",
    "optimizer",
    "parallel_test",
    "patches_environment",
    "per_rank_option",
    "placed_checkpoint",
    "pretrained",
    "preallocates",
    "pure",
    "removes_file",
    "requested_device",
    "run_by_call",
    "run_by_move",
    "runs_part",
    "runs_without_autograd",
    "serves",
    "sets_autograd",
    "sets_option",
    "settings",
    "several_cards",
    "sharded",
    "no_model",
    "gpu_kernels",
    "stateful",
    "stateless",
    "takes_batch",
    "tensor_only",
    "tensor_test",
    "tensor_type",
    "training_flag",
    "turns_off_autograd",
    "utility",
    "wants_gpu",
    "wants_host",
    "wraps_number",
    "writes_file",
    "writes_weights",
]


class NamingFact(Fact, frozen=True, kw_only=True):
    """What a name suggests where no other fact describes it. Facts of one role add up."""

    role: NamingRole
    names: tuple[str, ...] = ()
    pattern: str | None = None
    """A regular expression that is searched in the name."""


class ConstantFact(Fact, frozen=True, kw_only=True):
    """Attributes of a library that always have one value."""

    values: Mapping[str, Scalar]


class Library(Struct, frozen=True, kw_only=True):
    """One fact file."""

    name: str
    distributions: tuple[str, ...]
    """The names that pin it in a requirements file."""
    newest: str
    """The release to assume when nothing says otherwise."""
    imports: tuple[ImportFact, ...] = ()
    calls: tuple[CallFact, ...] = ()
    overrides: tuple[OverrideFact, ...] = ()
    operations: tuple[OperationFact, ...] = ()
    ranks: tuple[RankFact, ...] = ()
    training: tuple[TrainingFact, ...] = ()
    variables: tuple[VariableFact, ...] = ()
    syntaxes: tuple[DeviceSyntax, ...] = ()
    launchers: tuple[LauncherFact, ...] = ()
    programs: tuple[ProgramFact, ...] = ()
    aliases: tuple[AliasFact, ...] = ()
    hints: tuple[ReleaseHint, ...] = ()
    namings: tuple[NamingFact, ...] = ()
    constants: tuple[ConstantFact, ...] = ()

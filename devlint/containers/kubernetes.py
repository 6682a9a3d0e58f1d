"""The containers of Kubernetes objects: of a Pod, and of whatever holds a template for one."""

import re
from collections.abc import Iterator, Mapping

from devlint.containers import running
from devlint.containers.cards import Devices, counted, may_be_true
from devlint.containers.documents import Item
from devlint.containers.interpolation import substituted
from devlint.containers.running import Command, Layer
from devlint.shell.arithmetic import number
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.options import SHELLS, command_name
from devlint.shell.records import Ranks
from devlint.shell.script import extent_of

_REFERENCE = re.compile(r"\$\$|\$\(([\w.-]+)\)")
_PLACEHOLDER = re.compile(r"\$\{\w+\}|\$[A-Z_]\w*|\b__[A-Z]\w*__\b|<[\w -]+>")
"""Kubernetes leaves it as it is, so it is meant for a tool such as envsubst or sed."""
_TO_FILL_IN = re.compile(r"(?<!<)<[A-Za-z][\w-]*>")
_CARDS = "nvidia.com/gpu"
_SLICES = ("nvidia.com/mig-", "nvidia.com/gpu.shared")
_CLUSTERS = ("LeaderWorkerSet", "MPIJob", "RayCluster", "RayJob", "RayService")
"""One Pod's program may use the cards of the others."""


def start_all(shell: Shell, document: Item) -> None:
    for container, job in _containers(document, None):
        own = Layer(may_span_machines=document["kind"].plain in _CLUSTERS)
        if document["kind"].plain == "MPIJob":  # The operator lists the Pods that run its ranks.
            own.environment["OMPI_MCA_orte_default_hostfile"] = running.exported(shell.unknowns.new())
        _start(shell, container, job, own)


def _containers(item: Item, job: Item | None) -> Iterator[tuple[Item, Item | None]]:
    """Each comes with the `spec` of its PyTorchJob, if it is a replica of one."""
    job = item if item["pytorchReplicaSpecs"] else job
    for key, inner in (*item.entries.items(), *(("", each) for each in item)):
        if key in ("containers", "initContainers"):
            yield from ((each, job if key == "containers" else None) for each in inner)
        else:
            yield from _containers(inner, job)


def _start(shell: Shell, container: Item, job: Item | None, own: Layer) -> None:
    own.has_unseen_variables = bool(container["envFrom"])
    known: dict[str, str] = {}
    for entry in container["env"]:
        name, given = entry["name"], entry["value"]
        value = _expanded(shell, given, known)
        if entry["valueFrom"]:
            value = entry.whole.replaced(shell.unknowns.new())
        at = given.whole if given and shell.around.catalog.variable(name.plain) else name.text
        # A fix must leave a string, and a bare number is none.
        own.assign(shell, name.plain, value, at, entry.whole, is_editable=given.is_quoted)
        known[name.plain] = value.text
    is_script = any(
        command_name(each.plain) in SHELLS for each in (*container["command"], *container["args"])
    )

    def command(item: Item) -> Command | None:
        words = tuple(_expanded(shell, each, known, is_script=is_script) for each in item)
        return Command(words, extent_of(item.whole)) if words else None

    own.entrypoint, own.command = command(container["command"]), command(container["args"])
    if container["workingDir"]:
        own.folder = own.absolute(_expanded(shell, container["workingDir"], known).text)
    limits = container["resources"]["limits"]
    limit, has_others = limits[_CARDS], any(name.startswith(_SLICES) for name in limits.entries)
    is_privileged = may_be_true(container["securityContext"]["privileged"].plain)
    devices = Devices([counted(limit.plain)], may_see_others=has_others, is_privileged=is_privileged)
    image = running.public_image(shell, container["image"].plain)
    given_at = extent_of((limit or container["name"] or container).whole)
    running.start(shell, image, own, devices, given_at, _join(shell, own, job) if job else None)


def _expanded(shell: Shell, item: Item, known: Mapping[str, str], *, is_script: bool = False) -> Embedded:
    def value(reference: re.Match[str]) -> str:
        if not reference[1]:
            return "$"
        is_command = is_script and not reference[1].isupper()  # As in `$(date)`.
        return known.get(reference[1], reference[0] if is_command else shell.unknowns.input(reference[0]))

    text = running.without_template(shell, item.text)
    text = substituted(shell, text, _REFERENCE, value)
    return text.sub(_TO_FILL_IN if is_script else _PLACEHOLDER, lambda found: shell.unknowns.input(found[0]))


def _join(shell: Shell, replica: Layer, job: Item) -> Ranks | None:
    """Each replica is a machine of the job, and the operator tells torchrun of them."""
    replicas = job["pytorchReplicaSpecs"]
    counts = [number(each["replicas"].plain or "1") for each in replicas.entries.values()]
    least = sum(filter(None, counts))
    is_fixed = None not in counts and not job["elasticPolicy"]
    replica.environment["PET_NNODES"] = running.exported(str(least) if is_fixed else shell.unknowns.new())
    replica.environment["PET_NPROC_PER_NODE"] = running.exported(job["nprocPerNode"].plain or "auto")
    return Ranks("PyTorchJob", machines="several", asked_at=extent_of(replicas.name)) if least > 1 else None

"""`subprocess` and its older relatives."""

from typing import TYPE_CHECKING

from devlint.model.values import NONE, Arguments, Value
from devlint.walk.core.computing import constant, lift, sequence
from devlint.walk.core.store import PathEnd
from devlint.walk.core.tables import Table
from devlint.walk.external import commands

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()


@native(*(f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen")))
def _subprocess(w: "Walker", call: Arguments) -> Value:
    command = call.get(0, "args") or w.unknown()
    commands.run(w, call, command, call.keywords.get("env"), bool(constant(w, call.keywords.get("shell"))))
    return w.unknown()


@native(
    "os.system",
    "os.popen",
    "subprocess.getoutput",
    "subprocess.getstatusoutput",
    "asyncio.create_subprocess_shell",
)
def _shell(w: "Walker", call: Arguments) -> Value:
    commands.run(w, call, call.get(0, "cmd") or w.unknown(), call.keywords.get("env"), through_shell=True)
    return w.unknown()


@native("*.system")
def _kernel_shell(w: "Walker", call: Arguments) -> Value | None:
    """`get_ipython().system(...)`, which is how a notebook that was saved as a script runs a `!` line."""
    made_by = getattr(call.receiver, "made_by", None)
    return (
        _shell(w, call)
        if made_by and getattr(getattr(made_by.site, "callee", None), "name", "") == "get_ipython"
        else None
    )


@native("asyncio.create_subprocess_exec")
def _program(w: "Walker", call: Arguments) -> Value:
    commands.run(w, call, sequence(w, "list", call.positional or [w.unknown()]), call.keywords.get("env"))
    return w.unknown()


@native(*(f"os.exec{kind}" for kind in ("v", "vp", "ve", "vpe", "l", "lp")))
def _exec(w: "Walker", call: Arguments) -> Value:
    commands.run(w, call, call.get(0) or NONE, call.get(2) if call.name.endswith("e") else None)
    raise PathEnd


@native("shlex.split")
def _split(w: "Walker", call: Arguments) -> Value:
    return w.map(
        call.get(0) or NONE,
        lambda text: lift(w, "split", str.split, [commands.as_constant(w, text)], call.site),
    )

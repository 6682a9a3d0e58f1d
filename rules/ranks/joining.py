"""What the rules about ranks share."""

from devlint.rule_api import Site, Trigger, intents

TRIGGERS = (
    Trigger(("init_process_group",), r"init_process_group\(", needs_callers=False),
    Trigger(("deepspeed",), r"deepspeed\.init(?:ialize|_distributed)\(", ("deepspeed",), needs_callers=False),
)
"""No rule fires in a program that is not seen to join a group."""
LAUNCHERS_DIFFER = "its launchers put the local rank in different variables"


def local_rank(variable: str) -> str:
    return f'int(os.environ["{variable}"])'


def importing(at: Site, *modules: str) -> tuple[intents.Intent, ...]:
    return tuple(intents.Import(at.span, module) for module in modules)

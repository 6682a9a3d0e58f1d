"""A rule package that keeps one of each object that devlint hands to rules and models."""

from devlint.rule_api import DeviceNamed, EnvWrite, Severity, Trigger, WorkersStarted, model, rule

SEEN = {}


@model("probed.call", triggers=(Trigger(("probed",)),))
def keep_call(call):
    parameter = call.signature(call.get(0)).parameters[0]
    SEEN.update(LibraryCall=call, Arguments=call.arguments, Location=call.site.location, Parameter=parameter)


@rule("PROBE1", "probe", Severity.WARNING)
def keep_event(event: EnvWrite | DeviceNamed | WorkersStarted):
    if isinstance(event, EnvWrite):
        SEEN["VariableFact"] = event.facts[0]
    elif isinstance(event, DeviceNamed):
        SEEN["DeviceSyntax"] = event.syntax
    else:
        SEEN["Shared"] = event.shared[0]
    return ()

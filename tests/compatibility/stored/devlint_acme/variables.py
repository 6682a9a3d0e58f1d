from devlint.rule_api import (
    EnvWrite,
    Help,
    NoRepair,
    Objection,
    Problem,
    Repair,
    Severity,
    Trigger,
    intents,
    rule,
)

TRIGGERS = (Trigger(("ACME_DEBUG", "ACME_TRACE"), r"ACME_\w+", needs_callers=False, screen="ACME_"),)


@rule("ACME001", "debug-left-on", Severity.WARNING, triggers=TRIGGERS, in_test_runs=True)
def debug_left_on(write: EnvWrite):
    """A debugging variable is left on."""
    if write.name in ("ACME_DEBUG", "ACME_TRACE") and any(value.text == "1" for value in write.values):
        site = write.value_site
        fix = NoRepair("the value is not a literal")
        if site and site.is_literal:
            fix = Repair("turn it off", (intents.ReplaceString(site.span, "0"),), safe=True)
        yield Problem(
            write.site,
            f"{write.name} is on",
            Help("turn it off", ", or set it in the shell"),
            write.trace,
            fix,
        )


@rule("ACME002", "trace-needed", Severity.ERROR, replaces=("DEV101",))
def trace_needed(write: EnvWrite):
    """Tracing is switched off, or every card is hidden."""
    texts = [value.text for value in write.values]
    if write.name == "ACME_TRACE" and texts == ["0"]:
        yield Objection(write.site, "the profiler needs it")
    if write.name == "CUDA_VISIBLE_DEVICES" and texts == ["-1"]:
        yield Problem(write.site, "no card is left", "leave one")

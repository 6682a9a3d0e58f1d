"""The text that makes a place worth walking to: the engine's own events, then the rules' and the models'.

Patterns start with plain text where they can, which Python's regular expressions find many times faster.
"""

from collections.abc import Iterable, Iterator

from devlint.model.facts import CallFact, Condition, Fact, ImportFact, LauncherFact, Library, VariableFact
from devlint.plugins import Plugins
from devlint.rule_api import Trigger

_USED = r"(?=\s*[()]|\s+as\s|\s*$|,\s*[\w.]+\):)"
"""After a class's name: it is called, inherited from or given another name."""
SETS_START_METHOD = Trigger(("set_start_method",))
OWN_PROCESSES = (
    Trigger(("Pool",), rf"Pool(?<!\wPool){_USED}"),
    Trigger(("Process",), rf"Process(?<!\wProcess)(?<!psutil\.Process){_USED}"),
    Trigger(("ProcessPoolExecutor", "ProcessPool", "ProcessingPool"), r"Process(?:ing)?Pool\w*"),
    Trigger(("fork",), r"fork(?<!\wfork)(?:\(\)|\s+as\s)"),
)
"""The program starts a process itself, rather than through a library."""
_PROCESSES = (*OWN_PROCESSES, SETS_START_METHOD)
COMPUTED_WRITE = Trigger(
    ("environ", "putenv"),
    r"""(?x) environ \s* (?: \[ (?!\s*["'][^"'\n]*["']\s*\]) [^\n=]* \] \s* \+?=(?!=) | \.update \b | \|=
    | \.setdefault\( (?!\s*["']) ) | putenv\( (?!\s*["'])""",
)
"""A write whose name is not spelled out. It counts near a file that names a variable."""
_NOT_ONLY_READ = r"""\b(?!["']\s*(?:not\s+)?in\s)"""


def all_triggers(plugins: Plugins, libraries: tuple[Library, ...]) -> tuple[Trigger, ...]:
    own = [trigger for plugin in plugins.rules for trigger in plugin.triggers]
    own += [trigger for plugin in plugins.models for trigger in plugin.triggers]
    launchers = (
        trigger for library in libraries for fact in library.launchers for trigger in _of_launcher(fact)
    )
    every = [fact for library in libraries for fact in library.variables if not fact.foreign]
    facts = (fact for fact in every if fact.role != "rendezvous")
    variables = (
        Trigger(
            (name,),
            rf"""{name}(?<!\w{name})(?<!get\(["']{name})(?<!getenv\(["']{name})"""
            rf"""(?:(?<!environ\[["']{name})|(?=["']\s*\]\s*\+?=[^=])){_NOT_ONLY_READ}""",
        )
        for name in sorted({name for fact in facts for name in fact.names if name.isidentifier()})
    )
    return tuple(
        dict.fromkeys((COMPUTED_WRITE, *_PROCESSES, *launchers, *own, *variables, *_written_out(every)))
    )


def _written_out(facts: list[VariableFact]) -> Iterator[Trigger]:
    """Ordinary words, and whole families of names, count only where they are a key or a keyword."""
    names = (name for fact in facts for name in fact.names if fact.role == "rendezvous" or "*" in name)
    for name in sorted(set(names)):
        spelled = name.replace("*", r"\w+")
        pattern = (
            rf"""{spelled}(?:["']\s*(?:\]\s*=(?!=)|:)|=(?!=))|(?:setdefault|putenv)\(\s*["']{spelled}["']"""
        )
        yield Trigger(("environ", "putenv", "env") if "*" in name else (name,), pattern, needs_callers=False)


def names_a_variable(trigger: Trigger) -> bool:
    return (trigger.pattern or "").endswith(_NOT_ONLY_READ)


def _of_launcher(launcher: LauncherFact) -> Iterator[Trigger]:
    count = launcher.count and launcher.count.keyword
    if launcher.methods and count:
        yield Trigger(
            (count,),
            rf"""{count}(?:=(?!None\b|0\b|(?:self\.)?{count}\b)|["']\s*[:\]])""",
            needs_callers=False,
        )
    for name in launcher.names:
        # The last part that names a class or a function. A function's name is too common without its package.
        called = name.partition("(")[0].rpartition(".")[2]
        if not called.isidentifier():
            continue
        pattern = rf"{called}(?<!\w{called}){_USED}"
        if (
            count and launcher.count_default == 0
        ):  # No workers unless the call, or a subclass, can ask for some.
            pattern += (
                rf"(?=\s*\)|\s+as\s|\s*$|(?s:.{{0,1200}}?)(?:{count}(?!=0\b)|\*\*)|\((?:[^,\n]*,){{5}})"
            )
        yield Trigger((called,), pattern, (name.partition(".")[0],) * called.islower())


def starting_processes(libraries: tuple[Library, ...]) -> set[Trigger]:
    """Starting workers is a fault only beside a device or a choice of start method."""
    launchers = (fact for library in libraries for fact in library.launchers if not fact.command)
    return {*_PROCESSES, *(trigger for fact in launchers for trigger in _of_launcher(fact))}


def choosing_words(libraries: tuple[Library, ...]) -> set[str]:
    """A file holds one of these if it chooses a start method, or calls something that does."""
    words = {"set_start_method", "get_context", "ProcessPoolExecutor"}
    for fact in (fact for library in libraries for fact in library.launchers):
        if fact.start_method == "spawn":
            words.update(name.partition("(")[0].rpartition(".")[2] for name in fact.names)
        if fact.start_method_argument and fact.start_method_argument.keyword:
            words.add(fact.start_method_argument.keyword)
    return words


def judged_in_place(triggers: tuple[Trigger, ...], libraries: tuple[Library, ...]) -> frozenset[int]:
    """The numbers of those whose findings depend on values alone, and not on what came before."""
    facts = (fact for library in libraries for fact in library.variables)
    timed = {name for fact in facts if fact.read_at or fact.driver for name in fact.names}
    conditions = (
        each
        for library in libraries
        for fact in (*library.imports, *library.calls)
        for each in _conditions(fact)
    )
    timed.update(name for condition in conditions for name in condition.env)
    forking = starting_processes(libraries)
    return frozenset(
        number
        for number, each in enumerate(triggers)
        if (
            each.words[0] not in timed
            if names_a_variable(each)
            else not each.needs_callers and each not in forking
        )
    )


def _conditions(fact: Fact) -> Iterable[Condition]:
    return filter(None, (fact.when, *fact.unless)) if isinstance(fact, (ImportFact, CallFact)) else ()

"""A program's command-line options, with their defaults. A parser is the object that it will give."""

from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import Arguments, Const, Entries, Items, Unknown, Value, constant
from devlint.summaries.python import assignment

CALLS = ("ArgumentParser", "add_argument")


def new_parser(f: Frame, name: str) -> Value | None:
    return Entries({}, None, True) if name.rpartition(".")[2] == "ArgumentParser" else None


def method(f: Frame, parser: Entries, name: str, given: Arguments, written: Site | None) -> Value | None:
    if name == "parse_args":
        return parser
    if name == "parse_known_args":
        return Items((parser, Unknown(kind="list")))
    if name != "add_argument":
        return None
    flags = [flag for flag in map(constant, given.positional) if isinstance(flag, str)]
    long = next((flag for flag in flags if flag.startswith("--")), "".join(flags[:1]))
    destination = str(constant(given.keywords.get("dest")) or long.lstrip("-").replace("-", "_"))
    default = given.keywords.get("default")
    if default is None and (action := constant(given.keywords.get("action"))) in (
        "store_true",
        "store_false",
    ):
        default = Const(action == "store_false")
    known = {**parser.known, destination: Unknown(destination, "option", default)}
    assignment.rebind(f, written, Entries(known, None, True, parser.identity), given.site)
    return Unknown()

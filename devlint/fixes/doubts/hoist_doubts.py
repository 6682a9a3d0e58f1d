"""What a hoisted write would pass over, and could so change."""

import re

from devlint.fixes.doubts.running import (
    FindModule,
    Running,
    at_top_level,
    is_star_import,
    local_imports,
    on_import,
    with_callees,
)
from devlint.fixes.text.document import Document
from devlint.fixes.text.names import import_target, is_mentioned, read_by, resolve
from devlint.fixes.text.syntax import parse
from devlint.model.intents import Hoist

_USES_ENVIRONMENT = re.compile(r"\b(?:environ|getenv|putenv|unsetenv)\b")
_USES_EVERY_VARIABLE = re.compile(
    r"environ\.(?:copy|clear|items|keys)\b"
    r"|(?:\bdict\(|\*\*)\s*(?:\w+\.)?environ\b"
    r"|environ\.update\(\s*[\w.]+\s*[()]"
    r"|environ\[[a-z_]+\]\s*=[^=]"
)
_LOADS_DOTENV = re.compile(r"\bload_dotenv\(")
_OVERRIDES = re.compile(r"\boverride\s*=(?!\s*False)")
_LAUNCHES = re.compile(r"\b(?:subprocess\.\w+|system|[Pp]open|check_call|check_output)\(")
_RUNS_OWN_CODE = re.compile(r"python(?!3? -m pip)|executable(?!\W+m\W+pip)|torchrun|mpirun|\.(?:py|sh)\b")
_STARTS_WORKERS = re.compile(r"\b(?:Pool|Process|ProcessPoolExecutor|fork|spawn|ray\.init)\(")
_MUTATES = re.compile(r"\.(?:append|extend|insert|remove|pop|clear|sort|reverse|update)\(|\]\s*=[^=]|^del\b")
_KEYS = re.compile(r"""["'](\w+)["']\s*:|[(,]\s*(\w+)=""")


def hoist_doubt(document: Document, intent: Hoist, find_module: FindModule) -> str | None:
    write = Running(document, document.statement_of(intent.write))
    start = document.statement_of(intent.above).outermost.start
    passed = at_top_level(document, start, write.statement.start)
    in_view = local_imports(at_top_level(document, 0, write.statement.start), find_module)
    imports = [each for module in local_imports(passed, find_module) for each in on_import(module)]
    running = with_callees([*passed, *imports], [document, *in_view])
    names = {intent.variable, *(key or keyword for key, keyword in _KEYS.findall(write.text))} - {""}
    for each in running:
        if effect := _effect(each, names, is_default="setdefault" in write.code):
            return f"{each.seen_from(intent.write.path)} {effect}"
    return _doubt_about_constants(write, passed)


def _effect(each: Running, names: set[str], *, is_default: bool) -> str | None:
    code = each.code
    if _USES_ENVIRONMENT.search(code) and not names.isdisjoint(re.findall(r"\w+", each.text)):
        return "uses the variable, and would then run after the write"
    if _USES_EVERY_VARIABLE.search(code):
        return "uses the whole environment, and would then run after the write"
    if _LOADS_DOTENV.search(code) and (is_default or _OVERRIDES.search(code)):
        return "loads a .env file, and the other of the two values would then win"
    if _STARTS_WORKERS.search(code) or (_LAUNCHES.search(code) and _RUNS_OWN_CODE.search(each.text)):
        return "starts a process, which would then inherit the value"
    return None


def _doubt_about_constants(write: Running, passed: list[Running]) -> str | None:
    document, statement = write
    for name in sorted(read_by(parse(document, statement).root)):
        binders = resolve(document, name, statement).statements
        if not binders or import_target(document, name, statement):
            continue
        if any(map(is_star_import, passed)) and not name.startswith("_"):
            return f"a star import in between may set `{name}` too"
        is_mutable = any("[" in document.code_of(each) or "{" in document.code_of(each) for each in binders)
        users = [each for each in passed if each.statement not in binders and _mentions(each, name)]
        is_aliased = any(re.search(rf"=\s*{name}$", each.code) for each in users)
        is_mutated = any(_MUTATES.search(each.code) for each in with_callees(users, [document]))
        if is_mutable and (is_aliased or is_mutated):
            return f"`{name}` may be changed in between"
    return None


def _mentions(each: Running, name: str) -> bool:
    document, statement = each
    return is_mentioned(document, name, statement.start, statement.header_end)

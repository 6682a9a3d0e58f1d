"""Runs under the Python that has the libraries. Arguments: a JSON file of questions, and one for the answers.

An answer is `HOLDS`, `NOT_CHECKED`, or what was seen instead.
"""

import importlib
import importlib.metadata
import importlib.util
import inspect
import json
import os
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

HOLDS, NOT_CHECKED = "holds", "not checked"


def _resolve(name: str) -> object:
    """None where a function's result would be needed."""
    first, *others = name.removesuffix("()").split(".")
    found = importlib.import_module(first)
    for part in others:
        attribute = part.removesuffix("()")
        if inspect.ismodule(found) and not hasattr(found, attribute):
            found = importlib.import_module(f"{found.__name__}.{attribute}")
        else:
            found = getattr(found, attribute)
        if part != attribute and not inspect.isclass(found):
            return None
    return found


def check_name(name: str, arguments: list[tuple[int, str]]) -> str:
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        return NOT_CHECKED
    try:
        found = _resolve(name)
    except (ImportError, AttributeError) as error:
        if isinstance(error, AttributeError) and "()." in name and str(error).endswith("'device'"):
            return NOT_CHECKED  # Only an instance has it.
        return f"is gone: {error}"
    try:
        parameters = inspect.signature(found).parameters
    except (TypeError, ValueError):  # It is written in C, or is no function.
        return NOT_CHECKED if found is None else HOLDS
    in_order = [each for each in parameters if each != "self"]
    is_open = any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters.values())
    for position, keyword in arguments:
        if in_order[position : position + 1] != [keyword] and (keyword in in_order or not is_open):
            return f"no longer takes `{keyword}` at position {position}"
    return HOLDS


def check_claim(claim: dict) -> str:
    """The `meta` device stands for the card."""
    if not all(map(importlib.util.find_spec, claim["needs"])):
        return NOT_CHECKED
    with ExitStack() as stack:
        scope = {"patch": lambda *given, **more: stack.enter_context(mock.patch(*given, **more))}
        try:
            exec(claim.get("stand_in", ""), scope)
            exec(claim["program"].replace('"cuda"', '"meta"'), scope)
        except Exception as error:
            return f"raises {type(error).__name__}: {str(error)[:200]}"
    if "lives" not in claim:
        return HOLDS
    seen = "card" if scope["result"].is_meta else "host"
    return HOLDS if seen == claim["lives"] else f"its result is on the {seen}"


def main() -> None:
    warnings.simplefilter("ignore")
    os.environ["HF_HUB_OFFLINE"] = "1"
    questions = json.loads(Path(sys.argv[1]).read_text("utf-8"))
    answers = {
        "versions": {each.name: each.version for each in importlib.metadata.distributions()},
        "names": [check_name(each["name"], each["arguments"]) for each in questions.get("names", ())],
        "claims": [check_claim(each) for each in questions.get("claims", ())],
    }
    Path(sys.argv[2]).write_text(json.dumps(answers), "utf-8")


if __name__ == "__main__":
    main()

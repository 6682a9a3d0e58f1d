"""Intents that change a call's arguments or a function's parameters."""

import libcst as cst

from devlint.fixes.text.changes import Changes, CommaList
from devlint.fixes.text.comma_lists import append_after, item_at
from devlint.fixes.text.document import Document
from devlint.fixes.text.names import assigned_value, mentions, resolve, unused_name
from devlint.fixes.text.refusal import CannotFix
from devlint.fixes.text.statements import Statement
from devlint.fixes.text.syntax import Tree, dotted_name, find_call, parse, string_value
from devlint.model.intents import AddParameter, NameArgument, RemoveArgument, SetKeyword

# Where the calls that take these keywords also take them by position.
_POSITIONS = {"force": 1, "mp_context": 1, "context": 4, "start_method": 5, "multiprocessing_context": 11}


def set_keyword(changes: Changes, intent: SetKeyword) -> None:
    document = changes.document
    tree, call = find_call(document, intent.call)
    listed = _arguments(changes, tree, call)
    text = document.in_style(intent.text, listed.opening)
    for argument in call.args:
        if argument.keyword and argument.keyword.value == intent.name:
            changes.rewrite(*tree.outer_range(argument.value), text)
            return
    positional = [argument for argument in call.args if not argument.keyword and argument.star != "**"]
    if intent.name in _POSITIONS and (
        len(positional) > _POSITIONS[intent.name] or any(argument.star for argument in positional)
    ):
        raise CannotFix(f"the call may already pass `{intent.name}` by position")
    for argument in call.args:
        if argument.star == "**" and _may_hold(document, tree.statement, argument.value, intent.name):
            raise CannotFix(f"the call's `**` arguments may already hold `{intent.name}`")
    _parenthesize_generator(changes, tree, call)
    listed.added.append(f"{intent.name}={text}")


def name_argument(changes: Changes, intent: NameArgument) -> None:
    tree, call = find_call(changes.document, intent.call)
    listed, index = _arguments(changes, tree, call), _index(call, intent.argument)
    listed.labels[index] = intent.name
    if keyword := call.args[index].keyword:
        changes.replace(*tree.range(keyword), intent.name)
    else:
        changes.insert(listed.items[index].start, f"{intent.name}=", rank=-1)
        _parenthesize_generator(changes, tree, call)


def remove_argument(changes: Changes, intent: RemoveArgument) -> None:
    tree, call = find_call(changes.document, intent.call)
    _arguments(changes, tree, call).removed.add(_index(call, intent.argument))


def add_parameter(changes: Changes, intent: AddParameter) -> None:
    document = changes.document
    statement = document.statement_of(intent.function)
    tree = parse(document, statement)
    if not isinstance(tree.root, cst.FunctionDef):
        raise CannotFix("the function is not written as a `def`")
    text = f"{unused_name(document, intent.name, statement)}=None"
    parameters = tree.root.params
    if parameters.params:
        last = parameters.params[-1]
        value = last.default or (last.annotation.annotation if last.annotation else last.name)
        append_after(changes, item_at(document, tree.range(last.name)[0], tree.outer_range(value)[1]), [text])
    elif isinstance(parameters.posonly_ind, cst.ParamSlash):
        slash = tree.range(parameters.posonly_ind)[0]
        append_after(changes, item_at(document, slash, slash + 1), [text])
    else:
        opening = document.masked.index("(", tree.range(tree.root.type_parameters or tree.root.name)[1])
        changes.insert(opening + 1, f"{text}, " if parameters.children else text)


def _arguments(changes: Changes, tree: Tree, call: cst.Call) -> CommaList:
    document = changes.document
    opening = document.text.index("(", tree.outer_range(call.func)[1]) + 1
    if opening not in changes.lists:
        items = [item_at(document, tree.range(a)[0], tree.outer_range(a.value)[1]) for a in call.args]
        labels = [a.keyword.value if a.keyword else a.star or None for a in call.args]
        changes.lists[opening] = CommaList(opening, items, labels)
    return changes.lists[opening]


def _index(call: cst.Call, wanted: str | int) -> int:
    for index, argument in enumerate(call.args):
        if isinstance(wanted, int) and (argument.star or argument.keyword):
            break
        if wanted in (index, argument.keyword and argument.keyword.value):
            return index
    raise CannotFix("the argument is not written out in the call")


def _parenthesize_generator(changes: Changes, tree: Tree, call: cst.Call) -> None:
    if len(call.args) == 1 and isinstance(only := call.args[0].value, cst.GeneratorExp) and not only.lpar:
        start, end = tree.range(only)
        changes.insert(start, "(")
        changes.insert(end, ")")


def _may_hold(document: Document, at: Statement, node: cst.BaseExpression | None, key: str) -> bool:
    """False only for a dict that is written out, or a name that is given such dicts and only unpacked."""
    if not isinstance(node, cst.Name):
        return _literal_may_hold(node, key)
    scope, binders = resolve(document, node.value, at)
    for use in mentions(document, node.value, *((scope.start, scope.end) if scope else ())):
        if not document.masked.endswith("**", 0, use) and document.statement_at(use) not in binders:
            return True
    return not binders or any(_literal_may_hold(assigned_value(document, b), key) for b in binders)


def _literal_may_hold(node: cst.BaseExpression | None, key: str) -> bool:
    if isinstance(node, cst.IfExp):
        return _literal_may_hold(node.body, key) or _literal_may_hold(node.orelse, key)
    if isinstance(node, cst.Dict):
        return any(
            not isinstance(e, cst.DictElement) or string_value(e.key) in (None, key) for e in node.elements
        )
    if isinstance(node, cst.Call) and dotted_name(node.func) == "dict":
        return any(not argument.keyword or argument.keyword.value == key for argument in node.args)
    return True

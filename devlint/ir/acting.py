"""Whether running a `def` or a `class` statement can do more than bind a name."""

from collections.abc import Collection

from devlint.ir import nodes


def may_act(definition: nodes.FunctionDef | nodes.ClassDef, words: Collection[str]) -> bool:
    """A guess: it calls a module's member, or something whose name holds one of `words`."""
    if any(_acts(each, words) for each in definition.decorators):
        return True
    if isinstance(definition, nodes.FunctionDef):
        return definition.defaults_may_call and (code := definition.code) is not None and code.defaults_call
    return any(
        may_act(member, words)
        if isinstance(member, (nodes.FunctionDef, nodes.ClassDef))
        else not _is_plain(member, words)
        for member in definition.body
    )


def _is_plain(member: nodes.Statement, words: Collection[str]) -> bool:
    return isinstance(member, nodes.Assign) and not (member.value and _acts(member.value, words))


def _acts(expression: nodes.Expression, words: Collection[str]) -> bool:
    if isinstance(expression, nodes.Conditional):
        return any(_acts(each, words) for each in (expression.test, expression.then, expression.otherwise))
    if not isinstance(expression, nodes.Call):
        return False
    callee = expression.callee
    if not isinstance(callee, nodes.Name) or any(word in callee.name.lower() for word in words):
        return True
    return any(_acts(argument.value, words) for argument in expression.arguments)

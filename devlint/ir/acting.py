"""Whether running a `def` or a `class` statement can do more than bind a name."""

from devlint.ir import nodes

_DEVICE_WORDS = ("cuda", "gpu", "device")


def may_act(definition: nodes.FunctionDef | nodes.ClassDef) -> bool:
    """A guess: it calls a module's member, or something named after a device."""
    if any(map(_acts, definition.decorators)):
        return True
    if isinstance(definition, nodes.FunctionDef):
        return definition.defaults_may_call and (code := definition.code) is not None and code.defaults_call
    return any(
        may_act(member) if isinstance(member, (nodes.FunctionDef, nodes.ClassDef)) else not _is_plain(member)
        for member in definition.body
    )


def _is_plain(member: nodes.Statement) -> bool:
    return isinstance(member, nodes.Assign) and not (member.value and _acts(member.value))


def _acts(expression: nodes.Expression) -> bool:
    if isinstance(expression, nodes.Conditional):
        return any(map(_acts, (expression.test, expression.then, expression.otherwise)))
    if not isinstance(expression, nodes.Call):
        return False
    callee = expression.callee
    if not isinstance(callee, nodes.Name) or any(word in callee.name.lower() for word in _DEVICE_WORDS):
        return True
    return any(_acts(argument.value) for argument in expression.arguments)

"""The summary language: what is left of Python once syntax that cannot matter is gone."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from devlint.model.sites import Site
from devlint.sources.text.main_guard import MainTest


class Node(Site, Struct, eq=False):
    """A `Struct` is several times quicker than a dataclass, both to define and to make."""


class Expression(Node):
    @property
    def brief(self) -> str:
        return _brief(self)


class Statement(Node):
    pass


Block = tuple[Statement, ...]


class Constant(Expression):
    value: object

    @property
    def is_literal(self) -> bool:
        return True


class Name(Expression):
    name: str


class Attribute(Expression):
    owner: Expression
    name: str

    @property
    def children(self) -> tuple[Site, ...]:
        return (self.owner,)


class Subscript(Expression):
    owner: Expression
    key: Expression

    @property
    def children(self) -> tuple[Site, ...]:
        return (self.owner,)


class Slice(Expression):
    bounds: tuple[Expression | None, Expression | None, Expression | None]


class Argument(NamedTuple):
    keyword: str | None
    star: str
    value: Expression


class Call(Expression):
    callee: Expression
    arguments: tuple[Argument, ...]

    @property
    def children(self) -> tuple[Site, ...]:
        return self.callee, *(argument.value for argument in self.arguments)


class Starred(Expression):
    value: Expression


class Sequence(Expression):
    kind: Literal["list", "tuple", "set"]
    items: tuple[Expression, ...]

    @property
    def children(self) -> tuple[Site, ...]:
        return self.items


class Mapping(Expression):
    entries: tuple[tuple[Expression | None, Expression], ...]
    """A key of None stands for `**`."""


class Interpolation(Expression):
    parts: tuple[str | Expression, ...]


class Binary(Expression):
    """Arithmetic, or one comparison."""

    operator: str
    left: Expression
    right: Expression


class Unary(Expression):
    operator: str
    operand: Expression


class Logical(Expression):
    is_and: bool
    left: Expression
    right: Expression


class Conditional(Expression):
    test: Expression
    then: Expression
    otherwise: Expression


class Clause(NamedTuple):
    target: Expression
    iterable: Expression
    tests: tuple[Expression, ...]


class Comprehension(Expression):
    kind: Literal["list", "set", "dict", "iterator"]
    element: Expression
    """A pair, for a dict."""
    clauses: tuple[Clause, ...]


class Walrus(Expression):
    target: Expression
    value: Expression


class Yield(Expression):
    value: Expression | None
    delegates: bool


class Opaque(Expression):
    """An unknown value, whose parts are still evaluated."""

    parts: tuple[Expression, ...] = ()


class Parameter(NamedTuple):
    name: str
    kind: Literal["positional-only", "positional", "keyword-only", "*", "**"]
    default: Expression | None


class Code(Node):
    """The summary of a function. Its site is the function's name."""

    parameters: tuple[Parameter, ...]
    body: Block
    is_generator: bool
    defaults_call: bool
    """A default argument holds a call, which runs where the function is defined."""


class FunctionDef(Statement):
    name: str
    decorators: tuple[Expression, ...]
    summary: Code | Callable[[], Code | None] | None
    defaults_may_call: bool

    @property
    def code(self) -> Code | None:
        """The summary, parsed when it is first needed. None if the function cannot be parsed."""
        if callable(self.summary):
            self.summary = self.summary()
        return self.summary


class Lambda(Expression):
    definition: FunctionDef


class ClassDef(Statement):
    name: str
    decorators: tuple[Expression, ...]
    bases: tuple[Expression, ...]
    members: Block | Callable[[], Block]

    @property
    def body(self) -> Block:
        """Parsed when it is first needed."""
        if not isinstance(self.members, tuple):
            self.members = self.members()
        return self.members


Definition = FunctionDef | ClassDef


class Evaluate(Statement):
    value: Expression


class Assign(Statement):
    targets: tuple[Expression, ...]
    value: Expression | None
    """None for a bare annotation."""
    annotated: bool = False


class LongAssign(Statement):
    """`name = ...` over many lines, parsed when it is first run."""

    name: str
    statements: Block | Callable[[], Block]

    def load(self) -> Block:
        if not isinstance(self.statements, tuple):
            self.statements = self.statements()
        return self.statements


class AugmentedAssign(Statement):
    target: Expression
    operator: str
    value: Expression


class Delete(Statement):
    target: Expression


class Import(Statement):
    module: str | None
    """What follows `from`, without its dots. None for a plain `import`."""
    level: int
    names: tuple[tuple[str, str | None], ...]


class If(Statement):
    test: Expression
    then: Block
    otherwise: Block
    main_test: MainTest = MainTest.NONE


class For(Statement):
    target: Expression
    iterable: Expression
    body: Block
    otherwise: Block


class While(Statement):
    test: Expression
    body: Block
    otherwise: Block


class With(Statement):
    items: tuple[tuple[Expression, Expression | None], ...]
    body: Block


class Handler(NamedTuple):
    catches: tuple[str, ...]
    """The last part of each exception's name. Empty for a bare `except`."""
    body: Block


class Try(Statement):
    body: Block
    handlers: tuple[Handler, ...]
    otherwise: Block
    final: Block


class Return(Statement):
    value: Expression | None


class Raise(Statement):
    exception: str
    """The last part of its name, or empty."""


class Assert(Statement):
    test: Expression


class Jump(Statement):
    is_break: bool


class Declare(Statement):
    is_global: bool
    names: tuple[str, ...]


class Unreadable(Statement):
    """Stands where code could not be parsed as it is. Reaching it means that the file was needed."""


def names_in(part: object) -> Iterator[str]:
    """Each variable that an expression, or a tuple of them, names."""
    return (node.name for node in walk(part) if isinstance(node, Name))


def nested_blocks(statement: Statement) -> tuple[Block, ...]:
    """The blocks of a compound statement that run in the same scope."""
    if type(statement) is If:
        return statement.then, statement.otherwise
    if type(statement) is For or type(statement) is While:
        return statement.body, statement.otherwise
    if type(statement) is With:
        return (statement.body,)
    if type(statement) is Try:
        handlers = (handler.body for handler in statement.handlers)
        return statement.body, *handlers, statement.otherwise, statement.final
    return ()


def walk(part: object) -> Iterator[Site]:
    """Every node in some code, or in a tuple of it."""
    pending = [part]
    while pending:
        if isinstance(part := pending.pop(), tuple):
            pending += part[::-1]
        elif isinstance(part, Site):
            yield part
            pending += astuple(part)[::-1]  # type: ignore[arg-type]


def dotted_name(node: Site) -> str:
    """That of a name or an attribute. It begins with a dot if the attribute is not of a name."""
    if isinstance(node, Attribute):
        return f"{dotted_name(node.owner)}.{node.name}"
    return node.name if isinstance(node, Name) else ""


_SYMBOLS = {"BitXor": "^", "Power": "**", "MatrixMultiply": "@", "LeftShift": "<<", "RightShift": ">>"}


def _brief(node: Expression | None, is_inner: bool = False) -> str:
    """Of strings, only a key that is a plain word is shown, as in `batch["image"]`."""
    match node:
        case None:
            return ""
        case Name():
            return node.name
        case Constant(value=int() | float() | None):
            return node.text
        case Attribute():
            return f"{_brief(node.owner, True)}.{node.name}"
        case Call():
            return f"{_brief(node.callee, True)}({'...' if node.arguments else ''})"
        case Subscript(key=Constant(value=str(key))) if key.isidentifier() and len(key) <= 20:
            return f"{_brief(node.owner, True)}[{node.key.text}]"
        case Subscript():
            keys = node.key.items if isinstance(node.key, Sequence) and node.key.kind == "tuple" else ()
            return f"{_brief(node.owner, True)}[{', '.join(map(_brief, keys or (node.key,)))}]"
        case Slice():
            return ":".join(map(_brief, node.bounds if node.bounds[2] else node.bounds[:2]))
        case Unary():
            text = f"{node.operator}{' ' * node.operator.isalpha()}{_brief(node.operand, True)}"
        case Binary():
            operator = _SYMBOLS.get(node.operator, node.operator)
            text = f"{_brief(node.left, True)} {operator} {_brief(node.right, True)}"
        case _:
            return "..."
    return f"({text})" if is_inner else text

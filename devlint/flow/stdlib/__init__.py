"""What the walk knows of Python's own library. Importing a module here registers its natives."""

from devlint.flow.stdlib import (
    builtin_functions,
    builtin_methods,
    concurrency,
    decorators,
    enums,
    environ,
    options,
    pools,
    programs,
    reflection,
    system,
    threads,
)

__all__ = [
    "builtin_functions",
    "builtin_methods",
    "concurrency",
    "decorators",
    "enums",
    "environ",
    "options",
    "pools",
    "programs",
    "reflection",
    "system",
    "threads",
]

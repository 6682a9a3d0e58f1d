"""Every function of the standard library that the walk runs itself."""

from devlint.flow.core.tables import joined
from devlint.flow.stdlib import (
    builtin_functions,
    builtin_methods,
    concurrency,
    decorators,
    enums,
    environ,
    patterns,
    pools,
    programs,
    reflection,
    system,
    threads,
)

_MODULES = (
    builtin_functions,
    builtin_methods,
    concurrency,
    decorators,
    enums,
    environ,
    patterns,
    pools,
    programs,
    reflection,
    system,
    threads,
)
NATIVES = joined(module.native for module in _MODULES)

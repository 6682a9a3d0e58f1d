"""Every function of the standard library that the walk runs itself."""

from devlint.index.effects import (
    CHOOSES_START_METHOD,
    LAUNCHES,
    MAY_EDIT_IMPORTS,
    REFLECTS,
    USES_CONTEXT,
)
from devlint.walk.core.tables import joined
from devlint.walk.stdlib import (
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
    run_magic,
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
    run_magic,
    system,
    threads,
)
NATIVES = joined(module.native for module in _MODULES)


EFFECTS = {
    "multiprocessing.set_start_method": USES_CONTEXT | CHOOSES_START_METHOD,
    "multiprocessing.get_context": USES_CONTEXT | CHOOSES_START_METHOD,
    "concurrent.futures.ProcessPoolExecutor": CHOOSES_START_METHOD,
    "multiprocessing.get_start_method": USES_CONTEXT,
    "multiprocessing.Manager": USES_CONTEXT,
    **{f"multiprocessing.{name}": USES_CONTEXT for name in concurrency.SHARED_OBJECTS},
    **{
        str(name): LAUNCHES
        for name, _ in programs.native.entries
        if str(name).startswith(("os.", "subprocess.", "asyncio."))
    },
    **dict.fromkeys(("sys.path", "site.addsitedir", "os.chdir"), MAY_EDIT_IMPORTS),
    "sys.modules": REFLECTS,
}
"""What the effect index is to know of them. Pools and processes are sites."""

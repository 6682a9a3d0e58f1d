"""A long file with many fixes does not cost a walk for each."""

import devlint
from devlint import Settings
from tests.scratch import write


def test_fixes_that_must_wait_are_still_applied(tmp_path):
    names = ("CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "CUDA_CACHE_DISABLE", "CUDA_FORCE_JIT")
    writes = "".join(f'os.environ["{name}"] = "1"\n' for name in names)
    folder = write(tmp_path, {"long.py": "import os\nimport torch\n" + "\n" * 4_000 + writes})
    settings = Settings(no_cache=True)

    offered = [finding.fix is not None for finding in devlint.lint(folder, settings)]
    result = devlint.fix(folder, settings)

    assert offered == [True, True, False, False]
    assert (len(result.fixed), result.remaining) == (4, [])

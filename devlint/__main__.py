import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working directory first, where a checked `click.py` or `json.py` would be run.
    if sys.path[0] in ("", os.getcwd()):
        del sys.path[0]
    from devlint.cli import main

    main()

"""The entry point. Handles Ctrl-C while the CLI modules are still being imported."""

import os
import sys


def main() -> None:
    try:
        from skill_standardization import cli

        cli.main()
    except KeyboardInterrupt:
        sys.stderr.write("skillstd: interrupted.\n")
        sys.exit(130)


if __name__ == "__main__":
    # `python -m` puts the working directory first on `sys.path`, where an audited file could shadow a library.
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]
    main()

"""Identify installed code by its content, so that two installations of one release have the same fingerprint."""

import os
import sys
from functools import cache
from hashlib import sha256


def compute_code_fingerprint(roots: list[str]) -> str:
    """Return a digest of the files that are in `roots`, or under a directory in `roots`."""
    paths = list(filter(os.path.isfile, roots))
    for root in roots:
        for directory, subdirectories, names in os.walk(root):
            subdirectories[:] = [name for name in subdirectories if name != "__pycache__"]
            paths += [f"{directory}/{name}" for name in names]
    digest = sha256()
    for path in sorted(paths):
        with open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.hexdigest()


@cache
def compute_environment_fingerprint() -> str:
    """Return the versions of Python and of each installed library, and a digest of this package."""
    directories = (path for path in sys.path if path.endswith("-packages") and os.path.isdir(path))
    libraries = sorted(name for path in directories for name in os.listdir(path) if name.endswith("-info"))
    package_digest = compute_code_fingerprint([os.path.dirname(os.path.dirname(__file__))])
    return " ".join([sys.version, sys.platform, *libraries, package_digest])

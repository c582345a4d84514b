"""Detect what the operating system supports, and skip the tests that need more."""

import errno
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import SkipTest, mock

import pytest


def _probe_directory(probe):
    """Return `probe(directory)` for a temporary directory, or False if it raises OSError."""
    with tempfile.TemporaryDirectory() as directory:
        try:
            return probe(Path(directory))
        except OSError:
            return False


def _probe_symlinks(directory):
    (directory / "link").symlink_to("target")
    return (directory / "link").is_symlink()


def _probe_file_modes(directory):
    (directory / "script").touch()
    (directory / "script").chmod(0o750)
    return (directory / "script").stat().st_mode & 0o777 == 0o750


HAS_SYMLINKS = _probe_directory(_probe_symlinks)
HAS_FILE_MODES = _probe_directory(_probe_file_modes)

_NO_FILE_MODES = "the file system has no POSIX file modes"
needs_file_modes = pytest.mark.skipif(not HAS_FILE_MODES, reason=_NO_FILE_MODES)


def get_stored_mode(mode):
    """Return the mode that a writable file has after `chmod(mode)`."""
    return mode if HAS_FILE_MODES else 0o666


def require_file_modes():
    if not HAS_FILE_MODES:
        pytest.skip(_NO_FILE_MODES)


def require_program(name):
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")


def require_posix_shell():
    if os.name != "posix":  # on Windows, `bash` may start WSL
        pytest.skip("needs a POSIX system with bash")
    require_program("bash")


@contextmanager
def skip_on_invalid_name():
    """Skip if the file system rejects a name, as Windows does for control characters and macOS for invalid UTF-8."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EINVAL, errno.EILSEQ):
            pytest.skip(f"the file system rejects the name {error.filename!a}")
        raise


def skip_on_unsupported_calls(patch):
    """Make `os.symlink` and `os.mkfifo` skip the calling test on a system that lacks them."""
    # Unlike `pytest.skip`, SkipTest is an Exception, which `tmp_path` catches when it creates its own symlink.
    if not HAS_SYMLINKS:
        patch.setattr(os, "symlink", mock.Mock(side_effect=SkipTest("cannot create symlinks")))
    if not hasattr(os, "mkfifo"):
        patch.setattr(os, "mkfifo", mock.Mock(side_effect=SkipTest("cannot create FIFOs")), raising=False)

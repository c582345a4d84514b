"""Run a command in a child process that is killed, or fails, at a given file system call."""

import errno
import os

from skill_standardization.cli import run

PATCHED_FUNCTIONS = ("open", "mkdir", "fsync", "chmod", "replace", "remove", "rmdir")
NOT_REACHED, KILLED = 70, 71


def run_with_fault(arguments, failure, step):
    """Run a command in a child process that has `failure` at file system call number `step`. Return the exit code."""
    if child_pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1])
    call_count = 0

    def inject_failure(name, call):
        def count_call(*arguments, **options):
            nonlocal call_count
            if name == "open" and not arguments[1] & os.O_CREAT:
                return call(*arguments, **options)
            call_count += 1
            if call_count == step and failure == "killed":
                os._exit(KILLED)
            if call_count == step or (call_count > step and failure == "disk stays full" and name == "fsync"):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return call(*arguments, **options)

        return count_call

    try:
        for name in PATCHED_FUNCTIONS:
            setattr(os, name, inject_failure(name, getattr(os, name)))
        code = run(arguments)
        os._exit(code if call_count >= step else NOT_REACHED)
    finally:
        os._exit(99)

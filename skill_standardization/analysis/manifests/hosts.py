"""Attribute a problem in a manifest to the host that reads the manifest."""

from skill_standardization.core.findings import Problem, Severity
from skill_standardization.model.manifest import Manifest


def add_host_condition(manifest: Manifest, problem: Problem) -> Problem:
    """Return `problem` with a severity that follows `--host`. A note is unchanged, since no harm is known."""
    return problem if problem.severity is Severity.NOTE else problem._replace(condition=manifest.format.condition)

"""Format and print results. This is the only layer that prints."""

import importlib

from skill_standardization.core.results import Report

FORMATS = ("text", "concise", "json", "sarif", "github", "gitlab", "markdown", "html")


def render(report: Report, format: str, notes: bool = False) -> str:
    """Return the text of `report` in `format`. JSON always lists notes; other formats do so if `notes` is set."""
    return str(importlib.import_module(f"{__name__}.formats.{format}").render(report, notes))

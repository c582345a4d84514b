"""Render the inspection of a directory of skills as text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message, format_code, format_list, join_messages
from skill_standardization.report.common import format_skill_count, indent, make_printable

_MAX_CELL_WIDTH = 48
_MAX_GROUP_COUNT = 20


def _format_table(header: Sequence[str], rows: Sequence[Sequence[str]], numeric_columns: Sequence[int]) -> list[str]:
    """Align the columns by their width on a terminal. A cell above `_MAX_CELL_WIDTH` shifts the rest of its row."""
    from rich.cells import cell_len

    table = [list(map(make_printable, row)) for row in (header, *rows)]
    widths = [
        max(width for width in map(cell_len, column) if width <= _MAX_CELL_WIDTH) for column in zip(*table, strict=True)
    ]
    lines = []
    for row in table:
        paddings = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (
            padding + cell if index in numeric_columns else cell + padding
            for index, (cell, padding) in enumerate(zip(row, paddings, strict=True))
        )
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return lines


def _shorten_path(path: str, inspection: dict[str, Any]) -> str:
    return path.removeprefix(inspection["path"] + "/")


def _describe_omissions(host: str, skills: list[dict[str, Any]]) -> str:
    counts = Counter(skill["hosts"][host] for skill in skills)
    labels = {
        "not-searched": Message("{count:,} in a directory that it does not read", count=counts["not-searched"]),
        "skipped": Message("{count:,} skipped", count=counts["skipped"]),
        "user-only": Message("{count:,} user-only", count=counts["user-only"]),
        "shadowed": Message("{count:,} shadowed", count=counts["shadowed"]),
    }
    return join_messages((label for status, label in labels.items() if counts[status]), ", ")


def _iter_listing_lines(inspection: dict[str, Any]) -> Iterator[str]:
    rows = [
        [
            row["host"],
            f"{row['listed_count']:,}",
            f"{row['characters']:,}",
            f"{row['budget']:,}" if row["budget"] else "-",
            f"{row['characters'] / row['budget']:,.0%}" if row["budget"] else "-",
            _describe_omissions(row["host"], inspection["skills"]),
        ]
        for row in inspection["hosts"]
    ]
    header = [
        Message("Host"),
        Message("Listed"),
        Message("Characters"),
        Message("Budget"),
        Message("Used"),
        Message("Not listed"),
    ]
    yield Message("Listing of names and descriptions, if these skills are installed together")
    yield from _format_table(header, rows, range(1, 5))
    for row in inspection["hosts"]:
        if row["budget"] and row["characters"] > row["budget"]:
            values = {"host": row["host"], "count": row["characters"] - row["budget"]}
            yield indent(
                Message(
                    "{host} is {count:,} characters over its default budget, so it shortens or drops descriptions.",
                    **values,
                )
            )
        if paths := [_shorten_path(path, inspection) for path in row["truncated"]]:
            yield indent(
                Message(
                    "{host} truncates the description of {paths}.",
                    host=row["host"],
                    paths=format_list(paths, max_count=3),
                )
            )


def _iter_contributor_lines(inspection: dict[str, Any]) -> Iterator[str]:
    listing = max(
        inspection["hosts"],
        key=lambda row: (row["characters"] / row["budget"] if row["budget"] else 0, row["characters"]),
    )
    if listing["largest"]:
        rows = [
            [
                f"{row['characters']:,}",
                f"{row['characters'] / listing['characters']:.1%}",
                _shorten_path(row["path"], inspection),
            ]
            for row in listing["largest"]
        ]
        yield Message("Largest contributors to the listing of {host}", host=listing["host"])
        yield from _format_table([Message("Characters"), Message("Share"), Message("Skill")], rows, (0, 1))


def _describe_outcome(outcome: dict[str, Any], inspection: dict[str, Any]) -> Message:
    if outcome["winner"]:
        return Message("{path} wins", path=_shorten_path(outcome["winner"], inspection))
    return {
        "all": Message("all load, and a mention of the name selects none"),
        "one": Message("only one loads, in no documented order"),
        "unknown": Message("the result is not documented"),
    }[outcome["loads"]]


def _iter_omitted_count(groups: list[Any]) -> Iterator[str]:
    if (count := len(groups) - _MAX_GROUP_COUNT) > 0:
        yield indent(Message("and {count} more; --format json lists them all", count=count))


def _iter_duplicate_lines(inspection: dict[str, Any]) -> Iterator[str]:
    groups = inspection["duplicates"]
    yield Message("Duplicate names") if groups else Message("Duplicate names: none")
    for group in groups[:_MAX_GROUP_COUNT]:
        paths = format_list((_shorten_path(path, inspection) for path in group["paths"]), max_count=4)
        yield indent(join_messages([group["name"], paths], ": "))
        for text, rows in group_by(group["hosts"], lambda row: _describe_outcome(row, inspection)).items():
            yield indent(join_messages([", ".join(row["host"] for row in rows), text], ": "), 4)
    yield from _iter_omitted_count(groups)


def _iter_overlap_lines(inspection: dict[str, Any]) -> Iterator[str]:
    groups = inspection["overlaps"]
    yield Message("Nearly identical descriptions") if groups else Message("Nearly identical descriptions: none")
    for group in groups[:_MAX_GROUP_COUNT]:
        yield indent(format_list((_shorten_path(path, inspection) for path in group["paths"]), max_count=4))
        yield indent(format_code(group["description"]), 4)
    yield from _iter_omitted_count(groups)


def _describe_availability(skill: dict[str, Any]) -> str:
    if skill["role"] != "installed":
        return Message("{role}, not installed", role=skill["role"])
    hosts = group_by(skill["hosts"], lambda host: skill["hosts"][host])
    clauses = [
        Message("skipped by {hosts}", hosts=", ".join(hosts["skipped"])) if "skipped" in hosts else None,
        Message("user-only") if "user-only" in hosts else None,
        Message("shadowed") if "shadowed" in hosts else None,
    ]
    return join_messages(clauses, "; ")


def _iter_skill_lines(inspection: dict[str, Any]) -> Iterator[str]:
    rows = [
        [
            _shorten_path(skill["path"], inspection),
            f"{skill['description_length']:,}",
            join_messages(
                [
                    ", ".join(skill["capabilities"]) or "-",
                    (text := _describe_availability(skill)) and Message("({text})", text=text),
                ],
                "  ",
            ),
        ]
        for skill in inspection["skills"]
    ]
    yield Message("Skills")
    yield from _format_table([Message("Path"), Message("Description"), Message("Capabilities")], rows, (1,))


def _iter_not_checked_lines(inspection: dict[str, Any]) -> Iterator[str]:
    for reason, entries in group_by(inspection["not_checked"], lambda entry: entry["reason"]).items():
        paths = format_list((_shorten_path(entry["path"], inspection) for entry in entries), max_count=2)
        yield Message("Not checked: {path}: {reason}", path=paths, reason=reason)


def render_collection(inspection: dict[str, Any]) -> str:
    title = Message("{path} ({skills})", path=inspection["path"], skills=format_skill_count(len(inspection["skills"])))
    # The summaries follow the longest table, so that they stay on the screen.
    renderers = (
        _iter_skill_lines,
        _iter_listing_lines,
        _iter_contributor_lines,
        _iter_duplicate_lines,
        _iter_overlap_lines,
        _iter_not_checked_lines,
    )
    sections: list[list[str]] = [[title], *(list(render(inspection)) for render in renderers)]
    return "\n\n".join("\n".join(map(make_printable, section)) for section in sections if section)

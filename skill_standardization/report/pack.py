"""Print the archive that `pack` built, or why it was refused."""

from typing import Any

from skill_standardization.commands.pack.disclosures import Disclosure
from skill_standardization.commands.pack.workflow import PackResult
from skill_standardization.core.messages import Message, format_list, join_messages
from skill_standardization.report.common import format_file_count, make_printable
from skill_standardization.report.formats.json import dump_json, serialize_report
from skill_standardization.report.output import print_message, write_report


def _format_disclosures(title: Message, disclosures: list[Disclosure]) -> list[str]:
    lines = [join_messages([f"  {make_printable(path)}:{line}", message], ": ") for path, line, message in disclosures]
    return [title, *lines] if lines else []


def _list_file_lines(result: PackResult) -> list[str]:
    lines = [
        f"{len(file.content):>11,}  {make_printable(f'{result.name}/{file.name}')}{'*' if file.is_executable else ''}"
        for file in result.contents.files
    ]
    if names := result.contents.omitted_names:
        lines.append(Message("Omitted: {names}.", names=format_list(map(make_printable, names), max_count=30)))
    return lines


def print_result(result: PackResult, format: str, dry_run: bool, notes: bool) -> None:
    if result.report.exit_code or notes:
        write_report(result.report, format, notes, None)
    lines = [] if result.is_refused and not dry_run else _list_file_lines(result)
    lines += _format_disclosures(Message("Personal data in the files:"), result.personal_data)
    lines += _format_disclosures(Message("Secrets in the files:"), result.secrets)
    if not result.is_refused:
        values = {
            "path": result.path,
            "files": format_file_count(len(result.contents.files)),
            "size": len(result.archive),
        }
        if dry_run:
            lines.append(Message("This would write {path} ({files}, {size:,} bytes).", **values))
        else:
            lines.append(Message("Wrote {path} ({files}, {size:,} bytes).", **values))
        lines.append(f"SHA-256: {result.sha256}")
    if lines:
        print_message(join_messages(lines, "\n"))


def render_json(result: PackResult, dry_run: bool) -> str:
    def list_disclosures(disclosures: list[Disclosure]) -> list[dict[str, Any]]:
        return [{"path": path, "line": line, "message": message} for path, line, message in disclosures]

    record = {
        "schema_version": 1,
        "status": "refused" if result.is_refused else "dry-run" if dry_run else "written",
        "path": result.path,
        "name": result.name,
        "version": result.version,
        "size": len(result.archive),
        "sha256": result.sha256,
        "files": [
            {"path": f"{result.name}/{file.name}", "size": len(file.content), "executable": file.is_executable}
            for file in result.contents.files
        ],
        "omitted": result.contents.omitted_names,
        "secrets": list_disclosures(result.secrets),
        "personal_data": list_disclosures(result.personal_data),
        "audit": serialize_report(result.report),
    }
    return dump_json(record)

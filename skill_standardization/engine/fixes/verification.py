"""Verify pending changes before they are written. Each function raises FixRefusedError."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from skill_standardization.analysis.scripts.python import parse_python_module
from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.engine.findings import CheckResult
from skill_standardization.engine.fixes.apply import FixRefusedError, PendingChanges, Splice
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.yaml import Value

_STRUCTURAL_KINDS = ("Heading", "CodeBlock", "Link", "Image", "Table", "Item", "Code")


def _iter_findings(results: list[CheckResult]) -> Iterator[Finding]:
    """Yield each finding `weight` times, so that counts include the findings that `findings-per-file` omits."""
    return (result.finding for result in results for _ in range(result.weight))


def _count_by_check(results: list[CheckResult]) -> Counter[str]:
    return Counter(finding.check for finding in _iter_findings(results))


def _is_defect(result: CheckResult) -> bool:
    declared_severity = result.problem.severity or result.check.contract_severity or result.check.severity
    return result.problem.is_certain or {declared_severity, result.finding.severity} != {Severity.NOTE}


def require_no_new_findings(
    before: list[CheckResult], after: list[CheckResult], fixed: list[CheckResult], pending: PendingChanges
) -> None:
    """Compare the findings by check and file, since an edit changes the id of each finding on its line."""
    revealed_ids = {id for result in fixed if result.check.fixer for id in result.check.fixer.revealed_checks}

    def count_findings(results: list[CheckResult]) -> Counter[tuple[str, str]]:
        # A fix must not add even a harmless defect, such as a broken anchor or a broken link in a README.
        defects = [result for result in results if _is_defect(result) and result.check.id not in revealed_ids]
        findings = _iter_findings(defects)
        return Counter((finding.check, pending.moves.get(finding.path, finding.path)) for finding in findings)

    old_counts, new_counts, fixed_counts = map(count_findings, (before, after, fixed))
    added = new_counts - (old_counts - fixed_counts)
    # Findings move with text that moves to a new file.
    totals = Counter(check for check, _ in old_counts.elements())
    totals.subtract(check for check, _ in (new_counts + fixed_counts).elements())
    old_messages = {result.finding.message for result in before}
    for finding, check, problem, *_ in sorted(after, key=lambda result: result.finding.message in old_messages):
        pending_file = pending.files.get(finding.path)
        has_moved = pending_file is not None and pending_file.origin is None and totals[check.id] >= 0
        if (check.id, finding.path) in added and not has_moved:
            raise FixRefusedError(Message("it would cause {id}: {message}", id=check.id, message=problem.message))


def require_findings_resolved(before: list[CheckResult], after: list[CheckResult], fixed: list[CheckResult]) -> None:
    old_counts, new_counts, fixed_counts = map(_count_by_check, (before, after, fixed))
    if any(new_counts[check] > old_counts[check] - count for check, count in fixed_counts.items()):
        raise FixRefusedError(Message("it would not resolve the finding"))


def require_same_meaning(old: Skill, new: Skill, pending: PendingChanges, changes_structure: bool) -> None:
    for path, splices in pending.splices.items():
        old_source, new_source = old.read_source(path), new.read_source(pending.moves.get(path, path))
        if old_source is None or new_source is None:
            raise FixRefusedError(Message("the changed file would be unreadable"))
        if isinstance(old_source, Document):
            if not isinstance(new_source, Document):
                raise FixRefusedError(Message("the file would not be UTF-8"))
            _require_same_fields(old_source, new_source, splices)
            if not changes_structure:
                _require_same_structure(old_source, new_source, splices)
        elif path.endswith(".py") and parse_python_module(old, old_source) and not parse_python_module(new, new_source):
            raise FixRefusedError(Message("the script would not parse"))
    if old.meta.is_readable and not new.meta.is_readable:
        raise FixRefusedError(Message("`_meta.json` would not parse"))


def _require_same_fields(old: Document, new: Document, splices: list[Splice]) -> None:
    if not old.frontmatter.is_readable:
        return
    if not new.frontmatter.is_readable:
        raise FixRefusedError(Message("the frontmatter would not parse"))
    for name, field in old.frontmatter.fields.items():
        start, end = field.span.start, old.find_next_line(field.span.end - 1)
        new_field = new.frontmatter.fields.get(name)
        if new_field and new_field.value.normalize() == field.value.normalize():
            continue
        is_edited = any(splice.start < end and (splice.end > start or splice.start > start) for splice in splices)
        if not is_edited and not (name == "metadata" and new_field and _contains_fields(new_field.value, field.value)):
            raise FixRefusedError(Message("it would also change the field {field}", field=format_code(name)))


def _contains_fields(new: Value, old: Value) -> bool:
    new_values = {field.name: field.value.normalize() for field in new.fields}
    return all(new_values.get(field.name) == field.value.normalize() for field in old.fields)


def _require_same_structure(old: Document, new: Document, splices: list[Splice]) -> None:
    """Require that each heading, code block, link or similar node that no splice touches keeps its kind."""
    ends = [splice.end for splice in splices]
    shifts = [0, *accumulate(len(splice.replacement) - (splice.end - splice.start) for splice in splices)]
    new_nodes = {(node.kind, node.start) for node in new.markdown.find(*_STRUCTURAL_KINDS)}
    for node in old.markdown.find(*_STRUCTURAL_KINDS):
        index = bisect_right(ends, node.start)
        is_touched = index < len(splices) and splices[index].start < node.end
        follows_edit = index > 0 and ends[index - 1] == node.start > splices[index - 1].start
        if not is_touched and not follows_edit and (node.kind, node.start + shifts[index]) not in new_nodes:
            line = old.get_line_number(node.start)
            raise FixRefusedError(Message("it would change the Markdown structure at line {line}", line=line))

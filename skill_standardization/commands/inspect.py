"""Describe one skill: its five layers, the capabilities of its scripts, and each host's verdict."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from skill_standardization import data
from skill_standardization.analysis.capabilities import (
    compute_skill_risk_level,
    scan_with_docs,
)
from skill_standardization.analysis.capabilities.evidence import Evidence
from skill_standardization.analysis.contract.constraints import find_hard_constraints
from skill_standardization.analysis.contract.prose import extract_plain_text, iter_table_rows
from skill_standardization.analysis.contract.sections import find_sections
from skill_standardization.analysis.contract.triggers import find_triggers
from skill_standardization.analysis.declarations import (
    get_declared_flag,
    get_declared_list,
    get_declared_text,
    list_allowed_tools,
)
from skill_standardization.analysis.references.invocations import find_invocations
from skill_standardization.commands.common import map_strings
from skill_standardization.commands.inspect_collection import inspect_collection
from skill_standardization.config.options import Options
from skill_standardization.core.errors import UsageError
from skill_standardization.core.findings import Span
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import ENTRY_FILE, SkillLocation
from skill_standardization.core.secrets import redact
from skill_standardization.engine.host_verdicts import compute_host_verdicts
from skill_standardization.engine.jobs import list_outermost_skills, plan_jobs
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import open_skill
from skill_standardization.engine.selection import get_profile
from skill_standardization.filesystem.git_revision import GitFileSystem
from skill_standardization.model.repository import Repository
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tokens import estimate_tokens

_MAX_STATEMENT_LINES = 40


def inspect_path(path: str, options: Options, since: str | None = None) -> dict[str, Any]:
    """Return the inspection of the skill or the collection at `path`, with secrets masked."""
    [job] = plan_jobs([path], options)
    skills = [location for location in job.locations if not location.is_manifest]
    outermost = list_outermost_skills(skills)
    if len(outermost) == 1:
        inspection = _inspect_skill(job.project, outermost[0], since)
    elif not outermost:
        raise UsageError(Message("{path} selects no skill.", path=path))
    elif since is not None:
        message = Message(
            "--since requires one skill, but {path} selects {count} skills.", path=path, count=len(outermost)
        )
        raise UsageError(message)
    else:
        inspection = inspect_collection(job._replace(locations=skills))
    return dict(map_strings(redact, inspection))


def _inspect_skill(project: Project, location: SkillLocation, since: str | None) -> dict[str, Any]:
    """Return the inspection that data/schemas/inspection.schema.json describes."""
    skill = open_skill(project.repository, project.config, location)
    evidence = scan_with_docs(skill)
    rows = serialize_evidence(project, skill, evidence)
    return {
        "schema_version": 1,
        "path": project.get_display_path(skill.directory),
        "name": skill.name,
        "profile": get_profile(skill).value,
        "since": _compare_with_revision(project, skill, evidence, since) if since is not None else None,
        "layers": _describe_layers(skill),
        "coverage": _describe_coverage(project, skill),
        "capabilities": [
            {
                "category": category,
                "declared": get_declared_flag(skill, category),
                "evidence": [row for row in rows if row["category"] == category],
            }
            for category in data.load("capabilities")["points"]
        ],
        "permission_weight": {
            "declared": get_declared_text(skill, "permission_weight"),
            "computed": compute_skill_risk_level(skill),
        },
        "hosts": compute_host_verdicts(project, location),
        "tokens": _estimate_token_counts(skill),
        "not_checked": [
            {"path": project.get_display_path(path), "reason": reason} for path, reason, _ in sorted(skill.not_checked)
        ],
    }


def _serialize_span(project: Project, skill: Skill, span: Span) -> dict[str, Any]:
    source = skill.read_source(span.path)
    return {"path": project.get_display_path(span.path), "line": source.get_line_number(span.start) if source else None}


def serialize_evidence(project: Project, skill: Skill, evidence: Iterable[Evidence]) -> list[dict[str, Any]]:
    return [
        {
            "category": item.category,
            "what": item.description,
            "origin": item.origin,
            **_serialize_span(project, skill, item.span),
        }
        for item in evidence
    ]


def _list_section_entries(skill: Skill, *kinds: str) -> list[str]:
    """Return each section's list items, or else its table's row labels, or else its subheadings, or else its text."""
    entries = []
    for section in find_sections(skill, *kinds):
        document, blocks = section.document, section.blocks
        items = (item for block in blocks if block.kind == "List" for item in block.children)
        rows = next((iter_table_rows(block) for block in blocks if block.kind == "Table"), ())
        row_texts = ([extract_plain_text(document, cell) for cell in row.children] for row in rows)
        entries += (
            [extract_plain_text(document, item) for item in items]
            or [next((text for text in texts if not text.isdigit()), "") for texts in row_texts]
            or [block.text for block in blocks if block.kind == "Heading"]
            or [text for block in blocks if (text := _extract_block_text(document, block))]
        )
    return entries


def _extract_block_text(document: Document, block: Node) -> str:
    if block.kind == "CodeBlock":
        lines = document.text(block.start, block.end).splitlines()
        return " ".join(line.strip() for line in lines if not line.lstrip().startswith(("```", "~~~"))).strip()
    return extract_plain_text(document, block) if block.kind == "Paragraph" else ""


def _describe_layers(skill: Skill) -> dict[str, Any]:
    triggers = find_triggers(skill)
    script_names = filter(None, (invocation.resolved.name for invocation in find_invocations(skill)))
    declared: dict[str, dict[str, Any]] = {
        "L1": {
            **{
                name: get_declared_text(skill, name) for name in ("name", "description", "version", "author", "license")
            },
            "tags": get_declared_list(skill, "tags"),
        },
        "L2": {
            "triggers": [trigger.text for trigger in triggers.positive] or get_declared_list(skill, "trigger"),
            "negative_triggers": [trigger.text for trigger in triggers.negative]
            or get_declared_list(skill, "trigger_negative"),
            "capabilities": _list_section_entries(skill, "capabilities"),
        },
        "L3": {
            "constraints": _list_section_entries(skill, "constraints", "hard-rules"),
            **{name: get_declared_flag(skill, name) for name in ("sensitive_access", "critical_write")},
            "permission_weight": get_declared_text(skill, "permission_weight"),
        },
        "L4": {"workflow": _list_section_entries(skill, "workflow"), "entry_points": sorted(set(script_names))},
        "L5": {
            "data_dir": get_declared_text(skill, "data_dir"),
            "external_data_dir": get_declared_flag(skill, "external_data_dir"),
        },
    }
    gaps = {layer: [name for name, value in declared[layer].items() if value in (None, [])] for layer in declared}
    if not skill.scripts:
        gaps["L4"] = [name for name in gaps["L4"] if name != "entry_points"]
    titles = data.load("layers")
    return {layer: {"title": titles[layer], "declared": declared[layer], "gaps": gaps[layer]} for layer in declared}


def _describe_coverage(project: Project, skill: Skill) -> dict[str, Any]:
    rows = [
        {
            "text": constraint.text,
            "checkpoint": constraint.checkpoint,
            **_serialize_span(project, skill, constraint.span),
        }
        for constraint in find_hard_constraints(skill)
    ]
    enforced = sum(row["checkpoint"] is not None for row in rows)
    return {"constraints": rows, "enforced": enforced, "share": round(enforced / len(rows), 3) if rows else None}


def _estimate_token_counts(skill: Skill) -> dict[str, int]:
    listed_values = (skill.frontmatter.string(name) for name in ("name", "description", "when_to_use"))
    return {
        "listing": sum(estimate_tokens(value.text.encode(errors="replace")) for value in listed_values if value),
        "body": estimate_tokens(skill.entry.data[skill.entry.body_start :]) if skill.entry else 0,
        "references": sum(estimate_tokens(document.data) for document in skill.docs if document is not skill.entry),
    }


def _compare_with_revision(project: Project, skill: Skill, evidence: list[Evidence], revision: str) -> dict[str, Any]:
    old_skill = Skill(Repository(GitFileSystem(project.root, revision)), SkillLocation(skill.directory), skill.settings)
    old_evidence, new_evidence = scan_with_docs(old_skill), []
    # Occurrences are counted, since a second copy of a statement can act on other values.
    unmatched_counts = Counter(_make_evidence_key(old_skill, item) for item in old_evidence)
    for item in evidence:
        key = _make_evidence_key(skill, item)
        unmatched_counts[key] -= 1
        if unmatched_counts[key] < 0:
            new_evidence.append(item)
    old_categories, new_categories = ({item.category for item in items} for items in (old_evidence, evidence))
    old_tools = list_allowed_tools(old_skill)
    return {
        "revision": revision,
        "existed": ENTRY_FILE in old_skill.files,
        "gained": sorted(new_categories - old_categories),
        "lost": sorted(old_categories - new_categories),
        "new_evidence": serialize_evidence(project, skill, new_evidence),
        "new_allowed_tools": [tool for tool in list_allowed_tools(skill) if tool not in old_tools],
    }


def _make_evidence_key(skill: Skill, evidence: Evidence) -> tuple[str, str, str]:
    """Return a key for `evidence` that does not depend on its file or line number."""
    source = skill.read_source(evidence.span.path)
    return evidence.category, evidence.description, _read_logical_line(source, evidence.span.start) if source else ""


def _read_logical_line(source: Source, offset: int) -> str:
    """Return the line at `offset`, joined with the lines that an open bracket or a backslash continues it on."""
    words: list[bytes] = []
    depth = 0
    for _ in range(_MAX_STATEMENT_LINES):
        start, end = source.find_line(offset).start, source.data.find(b"\n", offset) + 1
        line = source.data[start : end or None]
        words += line.split()
        depth += sum(map(line.count, b"([")) - sum(map(line.count, b")]"))
        if not end or (depth <= 0 and not line.rstrip().endswith(b"\\")):
            break
        offset = end
    return b" ".join(words).decode(errors="replace")

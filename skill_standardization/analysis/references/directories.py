"""Find the bundled directories that the documents name, but that do not exist."""

from collections.abc import Iterator

from skill_standardization.analysis.references.cues import has_cue, is_example_or_optional
from skill_standardization.analysis.references.features import is_about_other_skills
from skill_standardization.analysis.references.resolution import is_placeholder
from skill_standardization.core.findings import Span
from skill_standardization.core.markers import define_marker
from skill_standardization.core.paths import join_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill

_DIRECTORY = rb"[\w-]++(?:/[\w-]++)*+"
_ANCHORED_DIRECTORY = compile_lazily(rb"\$\{?CLAUDE_(PLUGIN_ROOT|SKILL_DIR)\}?/(" + _DIRECTORY + rb")/?(?=[\"'`\s])")
_REFERENCE_DIRECTORY = compile_lazily(rb"`()(references/" + _DIRECTORY + rb")/`")
_DIRECTORY_MARKER = define_marker(rb"CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR)|`references/[\w/-]+/`")


def iter_missing_directories(skill: Skill) -> Iterator[tuple[Span, str]]:
    """Yield the first mention of each directory that starts at a root variable or in `references/`."""
    seen_paths = set()
    for document in skill.docs_in_place:
        if _DIRECTORY_MARKER not in document.markers or document.is_template:
            continue
        matches = [*_ANCHORED_DIRECTORY.finditer(document.data), *_REFERENCE_DIRECTORY.finditer(document.data)]
        for match in matches:
            root, name = skill.plugin_root if match[1] == b"PLUGIN_ROOT" else skill.directory, match[2].decode()
            if root is None or (path := join_path(root, name)) in seen_paths:
                continue
            seen_paths.add(path)
            is_known = skill.file_system.exists(path) or (
                not match[1] and any(directory.endswith(name) for directory in skill.directories)
            )
            if is_known or is_about_other_skills(skill) or is_placeholder(name):
                continue
            span = document.span(*match.span(2))
            if (
                not is_example_or_optional(document, span)
                and not has_cue("creation", document.get_text_before(span.start))
                and b"mkdir" not in document.data
            ):
                yield span, name

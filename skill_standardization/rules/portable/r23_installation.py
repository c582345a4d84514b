"""R-23: files that exist in the repository, but that an installer does not copy."""

from collections.abc import Iterable, Iterator

from skill_standardization.analysis.plugins import is_project_skill
from skill_standardization.analysis.references.cues import has_cue, is_example_or_optional
from skill_standardization.analysis.references.features import is_unreferenced_document
from skill_standardization.analysis.references.generated_files import is_generated
from skill_standardization.analysis.references.invocations import ends_with_launcher, find_invocations
from skill_standardization.analysis.references.link_candidates import iter_candidate_links
from skill_standardization.analysis.references.resolution import BUNDLE_DIRECTORIES, get_first_directory
from skill_standardization.analysis.shipped_files import PARENT_PATH_MARKER, is_packed
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_parent, is_under, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import Document, is_template_path
from skill_standardization.parsers.links import Link, is_local
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import Tag, check

_FILE_DEPENDENCY = compile_lazily(rb'": *"(?:file|link):([^"\n]{1,300})"')
_RELATIVE_IMPORT = compile_lazily(rb"(?:from |import |require\()[\"'](\.\./[^\"'\n]{1,300})[\"']")
_PLUGIN_PATH = compile_lazily(r'PLUGIN_ROOT\}?"?/(.+)')
_PLAIN_TARGET = compile_lazily(r"(?!/)([\w./-]*+)(?:#.*)?")
_MAINTAINER_FILE = compile_lazily(
    r"(?i)(?:^|/)(?:readme|contributing|agents|claude|tests?/|evals?/)|[._]test\.|\.spec\."
)


def _is_installed_with(skill: Skill, path: str) -> bool:
    """Return whether an installer copies `path` along with `skill`: it is in its plugin or, without one, in a skill."""
    if is_under(path, skill.directory) or skill.plugin_root is None:
        return is_under(path, skill.directory) or skill.siblings.contains_path(path)
    return is_under(path, skill.plugin_root)


def _make_problem(skill: Skill, span: Span, text: str) -> Problem:
    """Without a plugin, the skill may be meant for use in a clone of its repository."""
    if skill.plugin_root is None:
        message = Message("{path} is outside the skill, so an installer does not copy it", path=format_code(text))
        return Problem(span, message, severity=Severity.NOTE)
    return Problem(
        span, Message("{path} is outside the plugin, so an installer does not copy it", path=format_code(text))
    )


def _iter_outward_paths(skill: Skill) -> Iterator[Problem]:
    for source in skill.docs_and_scripts:
        if (
            PARENT_PATH_MARKER not in source.markers
            or _MAINTAINER_FILE.search(source.name)
            or skill.files.get(source.name) == "link"
        ):
            continue
        if isinstance(source, Document):
            paths = [
                (path, source.span(start, end)) for path, start, end in skill.list_mentions(source) if path[:3] == "../"
            ]
        else:
            paths = [
                (match[1].decode(errors="replace"), source.span(*match.span(1)))
                for match in _RELATIVE_IMPORT.finditer(source.data)
            ]
        for text, span in dict(reversed(paths)).items():
            path = normalize_path(join_path(get_parent(source.path), text))
            if is_under(path, skill.directory) or not skill.file_system.exists(path) or _is_installed_with(skill, path):
                continue
            problem = _make_problem(skill, span, text)
            # A link to a document or to another plugin's skill is usually a pointer for further reading.
            is_pointer = isinstance(source, Document) and (
                source.data.endswith(b"](", 0, span.start)
                or skill.siblings.contains_path(path)
                or is_example_or_optional(source, span)
            )
            yield problem._replace(severity=Severity.NOTE) if is_pointer else problem


def _iter_root_commands(skill: Skill) -> Iterator[Problem]:
    """Yield a problem for the first command that runs each script by its path from the repository or plugin root."""
    reported_paths = set()
    for invocation in find_invocations(skill):
        text, document = invocation.script.text, invocation.document
        is_relative = not invocation.directory and text[:1] not in "/~${<" and not text.startswith("../")
        if invocation.resolved.kind != "project" or not is_relative or text in reported_paths:
            continue
        if _MAINTAINER_FILE.search(document.name) or is_unreferenced_document(skill, document):
            continue
        reported_paths.add(text)
        if skill.siblings.find_adjacent(text.partition("/")[0]):  # it names the skill that contains the script
            continue
        message = Message(
            "{path} exists only relative to the repository, not to the installed skill", path=format_code(text)
        )
        is_in_plugin = skill.plugin_root is not None and skill.file_system.exists(
            normalize_path(join_path(skill.plugin_root, text))
        )
        guidance = Message("Start the path with `${{CLAUDE_PLUGIN_ROOT}}/`.") if is_in_plugin else None
        is_certain = (
            document is skill.entry and skill.plugin_root is not None and not has_cue("repository-root", document.data)
        )
        yield Problem(invocation.get_span(invocation.script), message, guidance, None if is_certain else Severity.NOTE)


def _iter_file_dependencies(skill: Skill) -> Iterator[Problem]:
    for source in filter(None, map(skill.bundled, skill.files_by_base_name.get("package.json", ()))):
        for match in () if is_template_path(source.name) else _FILE_DEPENDENCY.finditer(source.data):
            text = match[1].decode(errors="replace")
            path = normalize_path(join_path(get_parent(source.path), text))
            if text.startswith("/") or not is_under(path, "") or not _is_installed_with(skill, path):
                yield _make_problem(skill, source.span(*match.span(1)), text)._replace(severity=None)


@check(
    "R-23/outside-install", Severity.WARNING, guidance="Move the file into the skill or its plugin, or give its URL."
)
def check_outside_install(skill: Skill) -> Iterator[Problem]:
    """A path, import or `file:` dependency must resolve in what an installer copies.

    An installer does not copy the whole repository: Claude Code copies only the plugin's directory, and `npx skills
    add` only the skill's. A path into the rest of the repository works for the author and fails for every user.

    Project skills, such as those in `.claude/skills`, run in their repository and are not checked. A skill that may be
    used in a clone, or that only links to further reading, gets one note.
    """
    if not is_project_skill(skill):
        problems = [*_iter_outward_paths(skill), *_iter_root_commands(skill), *_iter_file_dependencies(skill)]
        notes = [problem for problem in problems if problem.severity is Severity.NOTE]
        yield from [problem for problem in problems if problem.severity is not Severity.NOTE] or notes[:1]


def _find_unpacked_path(skill: Skill, text: str, roots: list[str]) -> str | None:
    """Return the first existing path that `text` names from `roots`, unless the archive has one of them."""
    paths = [path for root in roots if skill.file_system.exists(path := normalize_path(join_path(root, text)))]
    return paths[0] if text and paths and not any(is_packed(skill, path) for path in paths) else None


def prefilter_packed_links(skill: Skill, document: Document) -> Iterable[Link]:
    """Return the links of each section that has a target which needs decoding, or names an unpacked path."""

    def is_valid(target: str) -> bool:
        match = _PLAIN_TARGET.fullmatch(target)
        roots = [get_parent(document.path), skill.directory]
        return not _find_unpacked_path(skill, match[1], roots) if match else not is_local(target)

    return iter_candidate_links(document, is_valid)


def _iter_unpacked_paths(skill: Skill, source: Source) -> Iterator[tuple[Span, str, str, bool]]:
    """Yield each unpacked path in `source`: its span, its text, its project path, and whether something needs it."""
    roots = [get_parent(source.path), skill.directory, *skill.ancestors]
    if not isinstance(source, Document):
        for match in _RELATIVE_IMPORT.finditer(source.data):
            if path := _find_unpacked_path(skill, text := match[1].decode(errors="replace"), roots[:1]):
                yield source.span(*match.span(1)), text, path, True
    else:
        for link in prefilter_packed_links(skill, source):
            text = link.path.lstrip("/")
            if path := _find_unpacked_path(skill, text, [""] if link.path.startswith("/") else roots[:2]):
                yield link.span, text, path, True
    for text, start, end in skill.list_mentions(source):
        if "/" not in text:
            continue
        span, before = source.span(start, end), source.get_text_before(start, 60)
        if skill.plugin_root is not None and (suffix := _PLUGIN_PATH.search(before[-13:] + text)):
            if path := _find_unpacked_path(skill, suffix[1], [skill.plugin_root]):
                yield span, suffix[1], path, True
        elif text.startswith(("/../", "../")):  # the slash follows a variable for the directory
            if path := _find_unpacked_path(skill, text := text.removeprefix("/"), roots[:2]):
                yield span, text, path, _is_command(text, before) or not _is_example(source, span)
        elif not text.startswith(("/", "~")) and (path := _find_unpacked_path(skill, text, roots)):
            is_pointer = isinstance(source, Document) and has_cue("pointer", before) and text[0] != "."
            # Any other path may be one of the user's project, which this repository has too.
            is_bundled = is_pointer or get_first_directory(text) in BUNDLE_DIRECTORIES
            yield span, text, path, _is_command(text, before) or (is_bundled and not _is_example(source, span))


def _is_command(path: str, text_before: str) -> bool:
    return path.endswith(SCRIPT_SUFFIXES) and ends_with_launcher(text_before)


def _is_example(source: Source, span: Span) -> bool:
    return isinstance(source, Document) and is_example_or_optional(source, span)


@check(
    "R-23/not-packed",
    Severity.WARNING,
    guidance="Move the file into the skill, link to its URL, or remove the reference.",
    tags=[Tag.PACKAGING],
)
def check_not_packed(skill: Skill) -> Iterator[Problem]:
    """A path must not resolve only to a file that the archive omits.

    The path works for the author and fails for everyone who installs the archive.

    `pack` runs this check. The finding is a note in a file for maintainers, and for a path that may belong to the
    user's project.
    """
    for source in skill.docs_and_scripts:
        problems: dict[str, Problem] = {}
        for span, text, path, is_required in (
            _iter_unpacked_paths(skill, source) if is_packed(skill, source.path) else ()
        ):
            # An ignored file inside the skill is often one that a script or the user creates.
            is_created = is_under(path, skill.directory) and is_generated(skill, skill.get_name(path))
            is_warning = is_required and not is_created and not _MAINTAINER_FILE.search(source.name)
            message = Message("{path} exists in the project, but not in the archive", path=format_code(text))
            if path not in problems or (problems[path].severity and is_warning):
                problems[path] = Problem(span, message, severity=None if is_warning else Severity.NOTE)
        yield from problems.values()

"""Decide whether a document intentionally names a bundled file by its install path."""

from skill_standardization.analysis.references.cues import has_cue
from skill_standardization.analysis.references.extraction import Reference
from skill_standardization.core.paths import get_base_name, get_parent, join_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.source import Source

_COPY_COMMAND = compile_lazily(r"\b(?:cp|rsync)(?:\s+-\S+)*+\s+(\S+\s)?")
_DATA_LANGUAGES = ("json", "jsonc", "yaml", "yml", "toml", "markdown", "md", "xml")
_HOST_PATH = compile_lazily(r"(?:^|[\s/\"])\.(?:claude|codex|cursor|agents|gemini|openclaw|opencode)/|/skills\b|/bin\b")
_WORKING_DIRECTORY = compile_lazily(
    r"(?i)\bfrom (?:the |this )?(?:[\w-]+ )?repo(?:sitory)? root\b|仓库根目录|リポジトリの?ルート|저장소 루트"
)
# Every match of `_WORKING_DIRECTORY` contains one of these.
_ROOT_WORDS = "repo root", "repository root", "根目录", "ルート", "루트"
_OPENCLAW = compile_lazily(rb"(?i)openclaw|clawdbot")
_OTHER_INSTALLER = compile_lazily(rb"plugin (?:install|marketplace add)|skills add")
_INSTALL_COMMAND = compile_lazily(
    rb"(?m)(?:git clone|cp -[rR]|ln -s)[^\n#&]{1,300} (\S{0,80}/skills(?:/\S{0,80})?)[ \t\r]*$"
)


def is_installation_context(skill: Skill, reference: Reference) -> bool:
    """Return whether `reference` is in installation or setup instructions, which need an install path."""
    document, span, node = reference.document, reference.span, reference.node
    if get_base_name(document.name).lower().startswith(("readme", "install", "contributing")) or document.is_template:
        return True
    spellings = _list_spellings(skill, document, f"{skill.folder_name}/{reference.resolved.name}")
    if reference.resolved.name == skill.entry_name or len(spellings) > 2:  # a list of install locations
        return True
    before = document.get_text_before(span.start)
    if node.kind == "CodeBlock" and (before.lstrip().startswith("#") or node.language in _DATA_LANGUAGES):
        return True
    if has_cue("installation", before) or node.starts_with("#!"):
        return True
    # The source of a copy is an ordinary use of the file, unless the copy installs it in a host's directory.
    if (copy := _COPY_COMMAND.search(before)) and (copy[1] or _HOST_PATH.search(document.get_text_after(span.end))):
        return True
    headings = [heading.text for heading in document.list_enclosing_headings(span.start)[:2]]
    return any(has_cue("setup-section", text) for text in (document.name, *headings))


def is_root_specific_use(skill: Skill, reference: Reference) -> bool:
    """Return whether `reference` is for one host or one working directory, where its path is correct."""
    document, text, name = reference.document, reference.text, reference.resolved.name
    if text.startswith("/mnt/"):  # a host's container, if the document also gives the relative path
        return name is not None and name in _list_spellings(skill, document, name)
    if text[:1] in "/~$":
        return False
    if text.startswith(f"skills/{skill.folder_name}/") and _is_openclaw_skill(skill):
        return True
    is_maintainer_document = document is not skill.entry and "/" not in document.name and document.name[:-3].isupper()
    return is_maintainer_document or _has_stated_working_directory(skill, document)


@memoize
def _is_openclaw_skill(skill: Skill) -> bool:
    """OpenClaw installs a skill in `skills/` of the workspace, which is also its working directory."""
    sources = skill.entry, _read_repository_readme(skill)
    return skill.plugin_root is None and any(source and _OPENCLAW.search(source.data, 0, 1500) for source in sources)


def _read_repository_readme(skill: Skill) -> Source | None:
    paths = (join_path(ancestor, "README.md") for ancestor in reversed(skill.ancestors))
    path = next(filter(skill.file_system.exists, paths), None)
    return skill.read_source(path) if path else None


def _has_stated_working_directory(skill: Skill, document: Document) -> bool:
    sources = filter(None, (document, skill.entry))
    return any(_has_working_directory_statement(skill, source) for source in sources)


@memoize
def _has_working_directory_statement(skill: Skill, document: Document) -> bool:
    return may_state_working_directory(document) and _WORKING_DIRECTORY.search(document.text()) is not None


def may_state_working_directory(document: Document) -> bool:
    return any(word.encode() in document.lower_case for word in _ROOT_WORDS)


def is_documented_install_path(skill: Skill, reference: Reference) -> bool:
    """Return whether `reference` starts at a directory in which the skill's documents install it."""
    root = "".join(reference.text.rpartition(skill.folder_name)[:2])
    root = root.replace("$HOME", "~").replace("${HOME}", "~")
    return root in _list_install_directories(skill) or _is_repository_install_directory(skill, get_parent(root))


def _is_repository_install_directory(skill: Skill, directory: str) -> bool:
    """Return whether the repository's README names `directory` as the only way to install its skills."""
    readme = _read_repository_readme(skill) if directory.startswith(("~/.", ".")) else None
    if readme is None or _OTHER_INSTALLER.search(readme.data):
        return False
    return directory.encode(errors="surrogateescape") in readme.data


@memoize
def _list_install_directories(skill: Skill) -> set[str]:
    directories = set()
    for document in filter(None, (skill.entry, skill.read_document("README.md"))):
        for match in _INSTALL_COMMAND.finditer(document.data):
            target = match[1].decode().strip("\"'`").replace("$HOME", "~").replace("${HOME}", "~").rstrip("/")
            directories.add(f"{target}/{skill.folder_name}" if target.endswith("/skills") else target)
    return directories


@memoize
def _list_spellings(skill: Skill, document: Document, suffix: str) -> set[str]:
    return {path.lstrip("./~") for path, _, _ in skill.list_mentions(document) if path.endswith(suffix)}

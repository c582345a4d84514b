"""Named facts about a path that resolves to no file. They are the input of `classify_reference`."""

from skill_standardization.analysis.plugins import is_project_skill
from skill_standardization.analysis.references.cues import get_surrounding_sentence, has_cue, is_example_or_optional
from skill_standardization.analysis.references.extraction import Reference
from skill_standardization.analysis.references.generated_files import is_generated
from skill_standardization.analysis.references.ownership import has_clone_command, has_existence_test, has_other_owner
from skill_standardization.analysis.references.resolution import (
    BUNDLE_DIRECTORIES,
    find_unique_file,
    get_first_directory,
    has_placeholder_syntax,
    is_placeholder_in,
)
from skill_standardization.analysis.references.siblings import belongs_to_sibling
from skill_standardization.core.caching import cached_property
from skill_standardization.core.messages import find_closest_match
from skill_standardization.core.paths import get_base_name, get_parent, get_suffix, join_path
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document, is_template_path
from skill_standardization.parsers.markdown import Node

_CONVENTIONAL_STEMS = (
    "skill",
    "readme",
    "claude",
    "agents",
    "changelog",
    "license",
    "security",
    "contributing",
    "gemini",
)
CONVENTIONAL_NAMES = {f"{stem}.md" for stem in _CONVENTIONAL_STEMS}
_MAX_COMPARISONS = 100


@memoize
def is_unreferenced_document(skill: Skill, document: Document) -> bool:
    """Return whether `document` is in the skill's root directory and `SKILL.md` does not contain its name."""
    if skill.entry is None or document is skill.entry or "/" in document.name or document.name == "README.md":
        return False
    return document.name.encode(errors="surrogateescape") not in skill.entry.data


@memoize
def _list_mentioned_scripts(skill: Skill, document: Document) -> set[str]:
    paths = (mention.path for mention in skill.list_mentions(document))
    return {path for path in paths if path in skill.files and path.startswith("scripts/")}


@memoize
def _get_similarity_cache(skill: Skill) -> dict[str, bool]:
    return {}


def _has_similar_file(skill: Skill, path: str) -> bool:
    results = _get_similarity_cache(skill)
    if path not in results and len(results) < _MAX_COMPARISONS:
        siblings = [get_base_name(name) for name in skill.files_by_directory.get(get_parent(path), [])[:200]]
        has_same_stem = get_base_name(path).rpartition(".")[0] in (name.rpartition(".")[0] for name in siblings)
        results[path] = has_same_stem or find_closest_match(get_base_name(path), siblings, 0.9) is not None
    return results.get(path, False)


@memoize
def _is_among_project_commands(skill: Skill, document: Document, node: Node) -> bool:
    """Return whether `node` has commands such as `git`, or follows a clone, and names no bundled script."""
    text = node.text
    is_in_project = has_cue("project-command", text) or 0 <= _find_first_clone(skill, document) < node.start
    return is_in_project and not any(path in text for path in _list_mentioned_scripts(skill, document))


@memoize
def _find_first_clone(skill: Skill, document: Document) -> int:
    return document.data.find(b"git clone ")


@memoize
def _works_in_scripts_directory(skill: Skill, document: Document) -> bool:
    return has_cue("scripts-directory", document.data)


@memoize
def _has_dot_prefixed_pages(skill: Skill) -> bool:
    paths = (mention.path for mention in skill.list_mentions(skill.entry)) if skill.entry else ()
    return any(path.startswith("./") and path.count("/") == 1 and path[2:] in skill.files for path in paths)


@memoize
def is_about_other_skills(skill: Skill) -> bool:
    description = skill.frontmatter.string("description")
    return has_cue("about-skills", f"{skill.folder_name}. {description.text if description else ''}")


@memoize
def _list_resolved_directories(skill: Skill, document: Document) -> set[str]:
    """Return the directories of the bundled files that `document` names by their paths."""
    paths = (mention.path.removeprefix("./") for mention in skill.list_mentions(document))
    return {get_parent(path) for path in paths if path in skill.files}


@memoize
def _list_unbundled_paths(skill: Skill, document: Document) -> set[str]:
    paths = (mention.path for mention in skill.list_mentions(document) if "/" in mention.path.strip("./"))
    return {path for path in paths if get_base_name(path).lower() not in skill.files_by_base_name and path[:2] != "//"}


@memoize
def _list_copied_files(skill: Skill) -> set[str]:
    """Return the base names of the bundled files that the documents tell the reader to copy."""
    return {
        get_base_name(path)
        for document in skill.docs
        for path, start, end in skill.list_mentions(document)
        if get_base_name(path).lower() in skill.files_by_base_name
        and has_cue("copy", f"{document.get_text_before(start, 60)} {document.get_text_after(end, 60)}")
    }


class ReferenceFeatures:
    """Inexpensive features are attributes. The others are properties, computed only if a row needs them."""

    def __init__(self, skill: Skill, reference: Reference) -> None:
        self._skill = skill
        self._reference = reference
        self._document, self._text, self._span, resolved, self._node, self._invocation = reference[:6]
        self._target = resolved.target_path
        self._first_directory = get_first_directory(self._target)
        self.is_in_nested_skill = skill.is_nested
        self.is_anchored = resolved.is_anchored
        self.is_in_entry = self._document is skill.entry
        self.is_in_code_block = self._node.kind == "CodeBlock"
        self.is_bare_name = "/" not in self._target and not self.is_anchored
        self.is_in_bundle_directory = self._first_directory in BUNDLE_DIRECTORIES
        self.is_in_references = self._first_directory in ("references", "reference")
        self.starts_with_dot = self._text.startswith("./")
        self.is_executed = self._invocation is not None and (
            self._invocation.has_launcher or bool(self._node.language) or self.starts_with_dot
        )
        self.starts_with_skill_name = self._text.startswith(f"{skill.folder_name}/") and self.is_executed
        self.is_listed_with_bundled_files = reference.list_directory is not None
        self.has_extension = bool(get_suffix(self._text))
        self.has_placeholder_syntax = has_placeholder_syntax(self._target)
        self.is_script_or_document = self._first_directory == "scripts" or self._text.endswith(".md")
        self._same_name_file = find_unique_file(skill, get_base_name(self._text))
        self.has_file_with_same_name = self._same_name_file is not None
        # In a host directory, a relative path may start at the project root.
        self.is_project_skill = is_project_skill(skill)

    @cached_property
    def _text_before(self) -> str:
        return get_surrounding_sentence(self._document, self._span.start, self._span.end)[0]

    @property
    def has_directory(self) -> bool:
        """Whether the skill has the path's first directory, even an empty one."""
        directory = self._first_directory
        return directory in self._skill.top_directories or (
            self.is_in_bundle_directory and self._skill.file_system.exists(self._skill.get_path(directory))
        )

    @property
    def has_placeholder_name(self) -> bool:
        return is_placeholder_in(self._skill, self._target)

    @property
    def is_in_template(self) -> bool:
        return self._document.is_template

    @property
    def is_example_or_optional(self) -> bool:
        return not self.is_in_code_block and is_example_or_optional(self._document, self._span)

    @property
    def is_generated(self) -> bool:
        return is_generated(self._skill, self._target)

    @property
    def belongs_to_sibling(self) -> bool:
        return belongs_to_sibling(self._skill, self._reference)

    @property
    def has_full_command(self) -> bool:
        """Whether the document also gives the script's directory, so that its bare name is an abbreviation."""
        needle = f"/{get_base_name(self._text)} ".encode(errors="surrogateescape")
        return needle in self._document.data

    @property
    def has_template_with_same_name(self) -> bool:
        return self._same_name_file is not None and is_template_path(self._same_name_file)

    @property
    def is_in_unknown_tree(self) -> bool:
        """Whether the path has two or more directories, of which the skill has none."""
        return self._target.count("/") > 1 and not (self.has_directory or self.is_anchored)

    @property
    def is_data_file(self) -> bool:
        return not self.is_bare_name and self._text.endswith((".json", ".jsonl", ".csv", ".db", ".sqlite", ".log"))

    @property
    def is_quoted_or_heading(self) -> bool:
        """Whether the path is in a heading, or in a code span that has a sentence or a setting, but no command."""
        is_quotation = self._node.kind == "Code" and " " in self._node.detail and not self.is_executed
        return is_quotation or self._node.find_ancestor("Heading") is not None

    @property
    def omits_leading_directory(self) -> bool:
        return (
            self._same_name_file is not None
            and "/" in self._target
            and self._same_name_file.endswith(f"/{self._target}")
        )

    @property
    def is_followed_reference(self) -> bool:
        """Whether the text tells the agent to use the file, or the file exists under a similar path."""
        is_instruction = self.is_executed or self.is_anchored or self.follows_pointer or self.follows_see
        return is_instruction or self.is_in_inventory or self.has_file_with_same_name or self.has_similar_file

    @property
    def has_existence_test(self) -> bool:
        return has_existence_test(self._skill, self._target)

    @property
    def has_other_owner(self) -> bool:
        return not self.is_anchored and has_other_owner(self._skill, self._reference)

    @property
    def uses_other_checkout(self) -> bool:
        documents = filter(None, (self._document, self._skill.entry))
        return any(has_clone_command(self._skill, document) for document in documents)

    @property
    def has_ownership_evidence(self) -> bool:
        """Whether the path is anchored, resembles a bundled file, or shares its directory with a resolved path."""
        if self.is_anchored or self.starts_with_skill_name or self.is_bare_name:
            return True
        if self.is_in_references and (self.is_in_entry or self.has_directory):
            return True
        return self.has_resolved_siblings or self.has_file_with_same_name or self.has_similar_file

    @property
    def exists_in_ancestor(self) -> bool:
        paths = (join_path(ancestor, self._target) for ancestor in self._skill.ancestors)
        return any(map(self._skill.file_system.exists, paths))

    @property
    def is_about_skills(self) -> bool:
        return is_about_other_skills(self._skill)

    @property
    def is_copy_of_bundled_file(self) -> bool:
        return self.has_file_with_same_name and get_base_name(self._text) in _list_copied_files(self._skill)

    @property
    def has_resolved_siblings(self) -> bool:
        """Whether the document names a bundled file in the same directory."""
        return get_parent(self._target) in _list_resolved_directories(self._skill, self._document)

    @property
    def document_names_external_paths(self) -> bool:
        """Whether the document names other unbundled paths, which suggests that it describes another tree."""
        return bool(_list_unbundled_paths(self._skill, self._document) - {self._text})

    @property
    def has_similar_file(self) -> bool:
        return _has_similar_file(self._skill, self._target)

    @property
    def document_runs_bundled_scripts(self) -> bool:
        return bool(_list_mentioned_scripts(self._skill, self._document))

    @property
    def is_among_project_commands(self) -> bool:
        return _is_among_project_commands(self._skill, self._document, self._node)

    @property
    def starts_sentence(self) -> bool:
        return not any(map(str.isalpha, self._text_before))

    @property
    def is_in_inventory(self) -> bool:
        """Whether the path starts an item under a heading such as "Resources"."""
        headings = self._document.list_enclosing_headings(self._span.start)[:2] if self.starts_sentence else []
        return any(has_cue("inventory-heading", heading.text) for heading in headings)

    @property
    def follows_pointer(self) -> bool:
        return has_cue("pointer", self._text_before)

    @property
    def follows_see(self) -> bool:
        return self.follows_pointer and "see" in self._text_before.lower().split()

    @property
    def omits_scripts_directory(self) -> bool:
        """Whether the command is like `python run.py`, in a code block, while the skill has `scripts/run.py`."""
        if not (self._invocation and self._invocation.has_launcher and self.is_in_code_block):
            return False
        documents = filter(None, (self._document, self._skill.entry))
        is_in_scripts = (self._same_name_file or "").startswith("scripts/")
        return is_in_scripts and not any(_works_in_scripts_directory(self._skill, document) for document in documents)

    @property
    def is_in_complete_script(self) -> bool:
        return self._node.starts_with("#!")

    @property
    def is_possible_page(self) -> bool:
        """Whether `SKILL.md` names a Markdown file that is neither bundled elsewhere nor common in projects."""
        is_page = self._target.endswith(".md") and self._target.lower() not in CONVENTIONAL_NAMES
        return is_page and self.is_in_entry and not self.has_file_with_same_name

    @property
    def entry_names_pages_with_dot(self) -> bool:
        return _has_dot_prefixed_pages(self._skill)

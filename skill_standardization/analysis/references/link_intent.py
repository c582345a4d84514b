"""Evidence that the missing target of a link is not meant to be bundled."""

from skill_standardization.analysis.references.features import is_about_other_skills
from skill_standardization.analysis.references.generated_files import is_generated
from skill_standardization.analysis.references.resolution import BUNDLE_DIRECTORIES, get_first_directory
from skill_standardization.core.paths import get_base_name, get_parent, make_relative
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import Link

_PROJECT_DIRECTORIES = "docs", "src", "app", "packages", "public"
_OUTPUT_INTRODUCTION = compile_lazily(
    r"(?i)(?:created|generated|outputs?|produces?|生成|输出|出力|생성)[^\n.]{0,20}[:\uff1a]\W*\Z"
)
IMAGE_SUFFIXES = ".png", ".jpg", ".jpeg", ".svg", ".gif", ".webp"
_OUTLINE_PLACEHOLDER = compile_lazily(r"(?::| [-\u2013\u2014]) \[[A-Z][a-z ]+\]\s*$")


def may_exist_elsewhere(skill: Skill, document: Document, name: str) -> bool:
    """Return whether the link target `name` may exist after an installation or a run, or in a copied project."""
    if (
        "~/" in name
        or "/mnt/" in f"/{name}"
        or get_base_name(name).lower().startswith(("readme_", "readme-", "readme.zh"))
    ):
        return True
    if "/" not in name:
        return is_generated(skill, name)
    if name.startswith("../") or document is skill.entry:
        return False
    written_directory = get_first_directory(make_relative(skill.get_path(name), get_parent(document.path)))
    if written_directory in _PROJECT_DIRECTORIES and written_directory not in skill.top_directories:
        return True
    return get_parent(name) not in skill.directories and get_first_directory(name) not in BUNDLE_DIRECTORIES


def is_illustration(skill: Skill, document: Document, link: Link) -> bool:
    """Return whether `link` embeds an image, or is in an outline, a sample skill or a list of outputs."""
    line = document.get_text_before(link.span.start) + document.get_text_after(link.span.end)
    is_image = link.path.lower().endswith(IMAGE_SUFFIXES) and ("![" in line or "<img" in line)
    is_in_sample = document is not skill.entry and is_about_other_skills(skill)
    return (
        is_image or is_in_sample or _OUTLINE_PLACEHOLDER.search(line) is not None or _is_in_output_list(document, link)
    )


def _is_in_output_list(document: Document, link: Link) -> bool:
    """Return whether `link` is in a list whose lead-in says that its files are created."""
    container = document.find_node(link.span.start).find_ancestor("List")
    introduction = (
        document.text(document.align_offset(max(container.start - 60, 0)), container.start) if container else ""
    )
    return _OUTPUT_INTRODUCTION.search(introduction) is not None

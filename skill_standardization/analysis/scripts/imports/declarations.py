"""Whether a skill names a package that its scripts import."""

from skill_standardization.core.paths import join_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill

_DEPENDENCY_FILE = compile_lazily(
    r"(?i)(?:^|/)(?:[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]+|pyproject\.toml|setup\.(?:py|cfg)"
    r"|[^/]*manifest\.(?:ya?ml|json)|Pipfile|environment[^/]*\.ya?ml|pixi\.toml|package\.json|deno\.jsonc?"
    r"|Dockerfile[^/]*)$"
)
_PROJECT_FILES = ("requirements.txt", "pyproject.toml", "package.json")
_INSTALL_COMMAND = compile_lazily(rb"(?: install| add| --with)\b(?:[^\n\\]|\\\r?\n){0,500}+")
_INLINE_METADATA = compile_lazily(rb"# /// script\s(?:[^\n]*+\n){1,100}?# ///")


@memoize
def _read_declarations(skill: Skill) -> bytes:
    """Return the dependency files, PEP 723 blocks and installation commands, in lower case."""
    paths = [skill.get_path(name) for name in skill.files if _DEPENDENCY_FILE.search(name)]
    root = skill.enclosing_skill if skill.plugin_root is None else skill.plugin_root
    if root is not None:
        paths += filter(skill.file_system.exists, (join_path(root, name) for name in _PROJECT_FILES))
    texts = [source.data for path in paths if (source := skill.read_source(path))]
    for source in skill.docs_and_scripts:
        texts += _INSTALL_COMMAND.findall(source.data) + _INLINE_METADATA.findall(source.data)
    return b"\n".join(texts).lower()


def _contains_word(text: bytes, name: str) -> bool:
    """Search the lower-case `text` for `name`, with `-` and `_` interchangeable."""
    word = name.lower().encode()
    for spelling in {word, word.replace(b"_", b"-")}:
        start = text.find(spelling)
        while start >= 0:
            end = start + len(spelling)
            if not (text[max(start - 1, 0) : start].isalnum() or text[end : end + 1].isalpha()):
                return True
            start = text.find(spelling, end)
    return False


@memoize
def is_declared(skill: Skill, name: str) -> bool:
    """Return whether a dependency file or an installation command names the package `name`."""
    return _contains_word(_read_declarations(skill), name)


@memoize
def is_documented(skill: Skill, name: str) -> bool:
    """Return whether the package `name` is declared, or a doc mentions it."""
    return any(_contains_word(doc.lower_case, name) for doc in skill.docs) or is_declared(skill, name)

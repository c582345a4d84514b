"""One skill's queries about the other skills of its repository. They are logged for the cache."""

from collections.abc import Iterable, Iterator
from itertools import islice

from skill_standardization import data
from skill_standardization.core.paths import (
    ENTRY_FILE,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    list_ancestors,
    normalize_skill_name,
)
from skill_standardization.model.repository import Repository
from skill_standardization.model.skill_files import SkillFiles
from skill_standardization.parsers.frontmatter import Frontmatter


class Siblings:
    def __init__(self, repository: Repository, skill: SkillFiles) -> None:
        self._repository = repository
        self._skill = skill
        self._file_system = skill.file_system
        self._parent = get_parent(skill.directory)

    def _list_install_directories(self, plugin_root: str | None) -> list[str]:
        """Return the directories whose skills a host loads together with this skill."""
        directories, grandparent = [self._parent], get_parent(self._parent)
        if get_base_name(self._parent) == "skills":
            host = get_base_name(grandparent)
            hosts = (other for group in data.load("hosts")["folders-read-together"] if host in group for other in group)
            directories += (join_path(get_parent(grandparent), f"{other}/skills") for other in hosts)
        elif get_base_name(grandparent) == "skills" and plugin_root == get_parent(grandparent):
            categories = self._file_system.list_subdirectories(grandparent)
            directories += [grandparent, *(join_path(grandparent, name) for name in categories)]
        return [path for path in dict.fromkeys(directories) if path == self._parent or self._is_real_directory(path)]

    def _is_real_directory(self, path: str) -> bool:
        located = self._file_system.locate(path)
        return located is not None and located.real_path == path and located.kind == "directory"

    def iter_with_name(self, name: str, plugin_root: str | None, *, thorough: bool) -> Iterator[tuple[str, str, bytes]]:
        """Yield the directory, name and entry file of each skill that installs beside this one and is named `name`.

        Names are compared in normalized form. Unless `thorough`, only directories called `name` are opened.
        """
        if not self._skill.directory or not is_under(self._skill.directory, ""):
            return
        key, find_skills = normalize_skill_name(name), self._repository.find_skills_with_name
        for parent in self._list_install_directories(plugin_root):
            directories = self._file_system.record(find_skills, parent, key) if thorough else [join_path(parent, name)]
            for directory in directories:
                entry_path = join_path(directory, ENTRY_FILE)
                if directory != self._skill.directory and self._file_system.exists(entry_path):
                    source = self._skill.read_source(entry_path)
                    other_name = source and Frontmatter(source).string("name")
                    if source and other_name and normalize_skill_name(other_name.text) == key:
                        yield directory, other_name.text.strip(), source.data

    def find_in_project(self, name: str) -> list[str]:
        """Return the directories of the skills, anywhere in the project, whose name or directory name is `name`."""
        return self._file_system.record(self._repository.find_in_project, name)

    def find_similar_names(self, name: str) -> list[str]:
        return self._file_system.record(self._repository.find_similar_names, name)

    def was_changed_skill(self, name: str) -> bool:
        """Return whether `--changed` or `--staged` changes a skill that was named `name`."""
        return self._file_system.record(self._repository.find_base_skill, name) is not None

    def find_with_file(self, names: Iterable[str], file_name: str) -> str | None:
        """Return the first of `names` that contains `file_name` and is beside this skill or beside its parent."""
        ancestors = filter(self._file_system.can_access, list_ancestors(self._skill.directory)[1:])
        parents = [self._parent, *islice(ancestors, 1, 2)] if self._skill.directory else []
        paths = ((name, join_path(parent, f"{name}/{file_name}")) for parent in parents for name in names)
        return next((name for name, path in paths if self._file_system.exists(path)), None)

    def find_adjacent(self, name: str) -> str | None:
        """Return the directory of the skill `name`, if it is beside or inside this skill."""
        return next(filter(self._is_skill, (join_path(self._parent, name), self._skill.get_path(name))), None)

    def find_similar_adjacent(self, name: str) -> list[str]:
        return self._file_system.record(self._repository.find_similar_in_directory, self._parent, name)

    def contains_path(self, path: str) -> bool:
        """Return whether `path`, which is outside this skill, is in another skill."""
        return any(map(self._is_skill, filter(self._file_system.can_access, list_ancestors(path)[1:])))

    def _is_skill(self, directory: str) -> bool:
        return self._file_system.exists(join_path(directory, ENTRY_FILE))

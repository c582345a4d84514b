"""Merge the configuration file and the options into the Settings of each path."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from skill_standardization import data
from skill_standardization.config.loader import load_house_rules
from skill_standardization.config.options import Options
from skill_standardization.config.patterns import compile_path_patterns, normalize_for_matching
from skill_standardization.core.caching import cached_property
from skill_standardization.core.errors import ConfigError, SkillStdError, UsageError
from skill_standardization.core.messages import Message, add_suggestion, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.settings import Settings
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.native_paths import iter_ancestors
from skill_standardization.rules.registry import EVERY_CHECK, Check, CheckSet, register_house_checks

if TYPE_CHECKING:
    from pathspec import PathSpec

    from skill_standardization.config.plugins import Plugin

_UNPADDED_RULE_PREFIX = compile_lazily(r"^R-?(?=\d\b)")


def collect_ids(checks: Iterable[Check]) -> set[str]:
    return {id for check in checks for id in (check.id, check.rule)}


def require_known_ids(
    ids: Sequence[str], checks: CheckSet, error_type: type[SkillStdError] = UsageError, prefix: str = ""
) -> None:
    """Raise `error_type` for the first of `ids` that is neither a rule nor a check."""
    known_ids = sorted(collect_ids(checks.list_all())) if ids else []
    for name in ids:
        if name not in known_ids:
            same_suffix = [id for id in known_ids if id.partition("/")[2] == name.rpartition("/")[2].lower()]
            normalized = _UNPADDED_RULE_PREFIX.sub("R-0", name[:1].upper() + name[1:])
            message = Message("{prefix}unknown rule or check {id}.", prefix=prefix, id=format_code(name))
            raise error_type(add_suggestion(message, normalized, same_suffix or known_ids, 0 if same_suffix else 0.5))


def _merge_tables(tables: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {key: value for table in tables for key, value in table.items()}


class Config:
    """The configuration of one project. Its patterns are relative to `base`, the configuration file's directory."""

    def __init__(
        self,
        values: Mapping[str, Any],
        options: Options,
        base: str = "",
        root: str = "",
        is_in_skill: bool = False,
        path: str | None = None,
    ) -> None:
        self.values = values
        self.overrides: Sequence[Mapping[str, Any]] = values.get("overrides", ())
        self.options = options
        self.base = base
        self.root = root
        self.is_in_skill = is_in_skill
        """Whether the configuration file is inside a skill, and so does not apply to the security checks."""
        self.path = path
        """The display path of the configuration file, or None if there is none."""
        self.fail_on: str = options.fail_on or values.get("fail-on", "warning")
        self.named_directories: frozenset[str] = frozenset()
        """The paths that the user gave. A skill at one of them is treated as installed."""
        self.selections: dict[Hashable, Any] = {}
        """A cache for `engine.selection`."""
        self._settings: dict[tuple[int, ...], Settings] = {}

    @cached_property
    def _exclude_spec(self) -> "PathSpec[Any]":
        return compile_path_patterns(self.values["exclude"])

    @cached_property
    def _override_specs(self) -> "list[PathSpec[Any]]":
        return [compile_path_patterns(override["paths"]) for override in self.overrides]

    def load_plugins(self) -> "list[Plugin]":
        if not self.values.get("plugins"):
            return []
        from skill_standardization.config.plugins import load_plugin

        return [load_plugin(name, self.root) for name in self.values["plugins"]]

    @cached_property
    def checks(self) -> CheckSet:
        checks = [check for plugin in self.load_plugins() for check in plugin.checks]
        if entries := self.values.get("house-rules"):
            from skill_standardization.config.house_rules import build_house_checks

            checks += register_house_checks(build_house_checks(entries, self.path, self._make_match_path))
        return CheckSet(checks)

    @property
    def extended_ids(self) -> tuple[str, ...]:
        """The ids of `extend-select`. `--select` replaces those of the configuration file."""
        configured_ids = () if self.options.select else self.values.get("extend-select", ())
        return (*configured_ids, *self.options.extend_select)

    def _load_house_rules(self, files: FileSystem | None) -> None:
        directory = os.path.realpath(os.path.dirname(self.path or ""))
        if self.root not in iter_ancestors(directory):  # `--config` names a file outside the project
            files = DiskFileSystem(directory)
        load_house_rules(self.values, self.path, files or DiskFileSystem(self.root), self.base)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the checks, which a spawned worker loads under the import guard, and the unpicklable path patterns."""
        omitted_keys = "checks", "_exclude_spec", "_pack_exclude_spec", "_override_specs"
        return {key: value for key, value in self.__dict__.items() if key not in omitted_keys} | {"selections": {}}

    def validate(self, files: FileSystem | None = None) -> "Config":
        """Load the plugins and house rules, and raise an error for an unknown id. `files` defaults to the disk."""
        if self.values.get("house-rules"):
            self._load_house_rules(files)
        checks = self.checks
        for table in (self.values, *self.overrides):
            ids = [id for key in ("select", "extend-select", "ignore", "severity") for id in table.get(key, ())]
            require_known_ids(ids, checks, ConfigError, f"{self.path}: ")
        require_known_ids([*self.options.select, *self.options.extend_select, *self.options.ignore], checks)
        return self

    def replace_options(self, options: Options) -> "Config":
        config = Config(self.values, options, self.base, self.root, self.is_in_skill, self.path)
        config.named_directories = self.named_directories
        return config

    def remove_selection(self) -> "Config":
        """Return a copy that also runs the checks that `select` and `--ignore` omit."""
        select = (EVERY_CHECK, *(self.options.select or self.values.get("select", ())))
        return self.replace_options(self.options._replace(select=select, ignore=(), extend_select=self.extended_ids))

    def _make_match_path(self, path: str) -> str:
        return normalize_for_matching(path.removeprefix(f"{self.base}/") if self.base else path)

    def excludes(self, path: str) -> bool:
        """Return whether `exclude` matches `path`. The path of a directory must end in a slash."""
        return "exclude" in self.values and self._exclude_spec.match_file(self._make_match_path(path))

    @cached_property
    def _pack_exclude_spec(self) -> "PathSpec[Any]":
        return compile_path_patterns(self.values.get("pack-exclude", ()))

    def excludes_from_pack(self, path: str) -> bool:
        return self._pack_exclude_spec.match_file(self._make_match_path(path))

    def excludes_skill(self, path: str) -> bool:
        """Return whether discovery skips `path`. A skill cannot exclude itself from the security checks."""
        return not self.is_in_skill and self.excludes(path)

    @cached_property
    def security_config(self) -> "Config":
        """The configuration that applies to the security checks."""
        values = {"plugins": self.values.get("plugins", ())}
        return Config(values, self.options, self.base, self.root) if self.is_in_skill else self

    def get_settings(self, path: str) -> Settings:
        if not self._override_specs:
            return self.get_override_settings(())
        match_path = self._make_match_path(path)
        indexes = tuple(index for index, spec in enumerate(self._override_specs) if spec.match_file(match_path))
        return self.get_override_settings(indexes)

    def get_override_settings(self, indexes: tuple[int, ...]) -> Settings:
        """Return the settings of a path that matches exactly the overrides at `indexes`."""
        if indexes not in self._settings:
            self._settings[indexes] = self._build_settings([self.values, *(self.overrides[index] for index in indexes)])
        return self._settings[indexes]

    def _build_settings(self, tables: list[Mapping[str, Any]]) -> Settings:
        merged = _merge_tables(tables)
        vocabulary = dict(data.load("vocabulary"))
        for table in tables:
            for name, words in table.get("vocabulary", {}).items():
                vocabulary[name] = [*vocabulary[name], *words]
        severity_ids = (id for table in (self.values, *self.overrides) for id in table.get("severity", ()))
        select = self.options.select or merged.get("select", ())
        return Settings(
            profile=self.options.profile or merged.get("profile", "auto"),
            hosts=tuple(self.options.hosts or merged.get("hosts", ())),
            select=(*select, *self.extended_ids) if select else (),
            ignore=(*self.options.ignore, *(id for table in tables for id in table.get("ignore", ()))),
            severity=_merge_tables(table.get("severity", {}) for table in tables),
            with_severity=()
            if self.options.select
            else tuple(id for id in severity_ids if id not in self.extended_ids),
            thresholds=data.load("thresholds") | _merge_tables(table.get("thresholds", {}) for table in tables),
            vocabulary=vocabulary,
            expect_version=self.options.expect_version,
        )

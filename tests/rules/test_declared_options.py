"""Each check declares exactly the options that it and its fixer read on the examples of its page."""

from functools import wraps

import pytest
from helpers import disable_prefilters
from pages import CHECKS, load_check_examples

from skill_standardization import data
from skill_standardization.core.settings import Settings
from skill_standardization.model.collection import Collection
from skill_standardization.model.repository import Repository
from skill_standardization.rules.registry import CheckSet

TABLES = "thresholds", "vocabulary"
CONFIGURATION_KEYS = {
    f"{table}.{key}" for table in TABLES for key in data.load("schemas/config.schema")["$defs"][table]["properties"]
}
OPTIONS_BY_ATTRIBUTE = {
    Settings: {"hosts": "--host", "profile": "--profile", "expect_version": "--expect-version"},
    Collection: {"hosts": "--host"},
    Repository: {"base_files": "--changed", "base_skill_names": "--changed", "changed_paths": "--changed"},
}


class RecordingTable:
    def __init__(self, name, values, options):
        self._name, self._values, self._options = name, values, options

    def __getitem__(self, key):
        self._options.update({f"{self._name}.{key}"} & CONFIGURATION_KEYS)
        return self._values[key]


def record_options(function, options):
    """Wrap the check or fixer `function`, so that it adds each option that it reads to the set `options`."""

    def get_attribute(instance, name):
        value = object.__getattribute__(instance, name)
        if option := OPTIONS_BY_ATTRIBUTE[type(instance)].get(name):
            options.add(option)
        return RecordingTable(name, value, options) if type(instance) is Settings and name in TABLES else value

    @wraps(function)
    def run(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            for owner in OPTIONS_BY_ATTRIBUTE:
                patch.setattr(owner, "__getattribute__", get_attribute)
            results = list(function(*arguments))
        if any(getattr(result, "condition", None) for result in results):  # the engine looks it up for each host
            options.add("--host")
        return iter(results)

    return run


@pytest.mark.parametrize("check", CHECKS.values(), ids=CHECKS)
def test_declared_options_equal_the_options_that_are_read(check, workspace, monkeypatch):
    options, list_profile = set(), CheckSet.list_profile
    fixer = check.fixer and check.fixer._replace(run=record_options(check.fixer.run, options))
    recording_check = check._replace(run=record_options(check.run, options), fixer=fixer)
    monkeypatch.setattr(
        CheckSet,
        "list_profile",
        lambda *arguments: [recording_check if item is check else item for item in list_profile(*arguments)],
    )
    for index, example in enumerate(load_check_examples(check.id)):
        directory = workspace.root / str(index) / "project"
        directory.mkdir(parents=True)
        example.write(directory, "\n")
        monkeypatch.chdir(directory)
        with disable_prefilters():  # a prefilter that several checks share reads the options of all of them
            workspace.audit("--select", check.id, "--no-cache", "--workers", "1", *example.options)
    assert sorted(options) == sorted(check.options)


def test_each_configuration_key_is_declared_by_a_check():
    assert {option for check in CHECKS.values() for option in check.options} >= CONFIGURATION_KEYS

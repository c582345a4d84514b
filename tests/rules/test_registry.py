"""Declaring and collecting checks."""

import pytest

from skill_standardization import ConfigError, Severity, check
from skill_standardization.rules.registry import CheckSet, list_builtin_checks


def test_a_second_function_cannot_declare_an_existing_check_id():
    checks = list_builtin_checks()

    def check_duplicate(skill):
        yield from ()

    check_duplicate.__module__ = checks[0].run.__module__
    with pytest.raises(ValueError, match=checks[0].id):
        check(checks[0].id, Severity.NOTE, guidance="Remove it.")(check_duplicate)
    assert list_builtin_checks() == checks


def test_a_check_set_rejects_different_checks_with_one_id():
    first, second = (builtin._replace(id="ACME-01/owner") for builtin in list_builtin_checks()[:2])
    assert CheckSet([first, first]).list_all() == [*list_builtin_checks(), first]
    with pytest.raises(ConfigError, match="ACME-01/owner"):
        CheckSet([first, second])

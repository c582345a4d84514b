"""Applying edits in memory."""

import pytest
from fuzzing import configure_fuzzing
from hypothesis import given
from hypothesis import strategies as st

from skill_standardization.core.changes import Edit
from skill_standardization.engine.fixes.apply import FixRefusedError, Splice, apply_changes
from skill_standardization.lsp.session import audit_containing_skill

PATH, CONTENT = "bread-plan/digits.txt", b"0123456789"


@pytest.fixture
def skill(workspace):
    workspace.write(PATH, CONTENT)
    workspace.write("skillstd.toml", "")
    return audit_containing_skill(str(workspace.write_skill()), {}).skill


@configure_fuzzing(100)
@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 2), st.binary(max_size=2)), min_size=1, max_size=4))
def test_simultaneous_edits_equal_sequential_edits_or_are_refused(skill, replacements):
    splices = sorted(Splice(start, start + size, text) for start, size, text in replacements)
    edits = [Edit(PATH, 1, start, CONTENT[start:end], text) for start, end, text in splices]
    if any(splice.overlaps(other) for index, splice in enumerate(splices) for other in splices[:index]):
        with pytest.raises(FixRefusedError):
            apply_changes(skill, edits)
        return
    expected = bytearray(CONTENT)
    for start, end, text in reversed(splices):
        expected[start:end] = text
    assert apply_changes(skill, edits).files[PATH].content == expected

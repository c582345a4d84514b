"""The signature of a text."""

from fuzzing import configure_fuzzing
from hypothesis import given
from hypothesis import strategies as st

from skill_standardization.core.near_duplicates import compute_signature


@configure_fuzzing(200)
@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_text_has_the_signature_that_the_unicode_tokenizer_gives(suffix):
    text = f"Bakes 2 rye_loaves, then SLICES them.{suffix}"
    assert compute_signature(text) == compute_signature(f"{text}。") != ""

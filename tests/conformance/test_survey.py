import pytest
import survey
from model_types import LISTING, REFUSED, rotary_types


def test_each_rotary_type_is_read_or_refused_by_name():
    rotary = set(rotary_types())
    unread = rotary - set(LISTING["model_types"]())
    assert unread <= set(REFUSED), "run tests/conformance/survey.py"
    assert len(unread) <= len(rotary) / 20


@pytest.mark.sampled
def test_a_draft_is_like_a_family_that_behaves_the_same():
    family = survey.draft("glm4").partition("like ")[2].partition(";")[0]
    assert "LAYOUT = 'interleaved'" in LISTING["rules_of"](family)
    assert "READS_FRACTION = true" in LISTING["rules_of"](family)


@pytest.mark.sampled
def test_a_draft_tells_what_a_model_without_a_like_does():
    assert "layer 3 turns channels 0-31 of 32" in survey.draft("nanochat")

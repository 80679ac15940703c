import posenc
from model_types import LISTING


def test_the_manual_lists_each_model_type():
    assert sorted(LISTING["model_types"]()) == sorted(posenc.families())
    current = LISTING["PAGE"].read_text(encoding="utf-8") == LISTING["page"]()
    assert current, "run python3 docs/list_families.py"

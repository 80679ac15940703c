import re
from pathlib import Path

import posenc


def test_the_manual_lists_each_model_type():
    page = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
    listed = re.findall(r"`(.+?)`", page.partition("## Known model types")[2])
    assert sorted(listed) == sorted(posenc.families())

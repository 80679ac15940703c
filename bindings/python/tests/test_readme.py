import re
from pathlib import Path

import pytest

README = (Path(__file__).parents[1] / "README.md").read_text()
# Its first example downloads a model, which tests/python patches.
README += (Path(__file__).parents[3] / "docs/pytorch.md").read_text().partition("### Rotary")[2]


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", README, re.DOTALL), ids=len)
def test_the_example_runs(example):
    exec(example, {})

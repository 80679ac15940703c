"""Checks recorded reference cases: python check_cases.py FOLDER

FOLDER/configs holds config files, and FOLDER/cases a JSON file for each case. A case names its
`config` and `layer`, and gives `head_dim`, `rotary_dim`, `rotary_start`, `layout`,
`sequence_length`, `inv_freq`, `attention_factor`, and an `input` and `output` row for each of its
`positions` (a list for each axis, where there are several).
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import posenc
from numpy.testing import assert_allclose, assert_equal


def check_case(case, configs):
    options = posenc.Config.load(configs / case["config"]).rope_options(case["layer"])
    for ours, theirs in [("layout",) * 2, ("dim", "head_dim"), ("rotary_dim",) * 2]:
        assert_equal(options.get(ours, 0), case[theirs], theirs)
    assert_equal(options.get("rotary_start", 0), case["rotary_start"], "rotary_start")

    rope = posenc.Rope(**options, sequence_length=case["sequence_length"], cache_positions=-1)
    info = rope.describe()
    assert_allclose(info.frequencies, case["inv_freq"], rtol=2e-6, err_msg="frequencies")
    assert_allclose(info.amplitude, case["attention_factor"], rtol=2e-6, err_msg="amplitude")

    ids = np.ascontiguousarray(np.atleast_2d(case["positions"]).T)
    rows = np.array(case["input"], np.float32)
    output = rope.apply(rows[None, :, None], dims="bshd", ids=ids[None])[0, :, 0]
    # The cases were recorded with float32 angles.
    tolerance = (2e-6 + 4e-7 * np.abs(ids).max(1, keepdims=True)) * info.amplitude
    excess = np.max(np.abs(output - case["output"]) / tolerance)
    assert excess <= 1, f"the output is off by {excess:.3g} tolerances"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    paths = sorted(folder.glob("cases/*.json"))
    if not paths:
        parser.error(f"{folder / 'cases'} holds no case")
    failures = 0
    for path in paths:
        try:
            check_case(json.loads(path.read_bytes()), folder / "configs")
        except (AssertionError, posenc.Error) as error:
            failures += 1
            print(f"{path.name}: {error}")
    print(f"{len(paths) - failures} of {len(paths)} cases pass")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

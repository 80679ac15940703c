import json

import numpy as np
import posenc
import pytest
from ml_dtypes import bfloat16
from random_rotations import verdict
from safetensors.numpy import save_file

LLAMA3 = {"base": 5e5, "scaling": "llama3", "factor": 8, "original_length": 8192}
YARN = {"base": 1e6, "scaling": "yarn", "factor": 4, "original_length": 32768}


def rotate(x, offset=0, ids=None, **options):
    rope = posenc.Rope(**{"layout": "half", "dim": x.shape[-1]} | options)
    return rope.apply(x, dims="shd", offset=offset, ids=ids)


@pytest.fixture
def identify(command):
    return lambda *arguments: command("identify", *arguments, "--dims", "shd", "--json")


@pytest.mark.parametrize("seed", range(12))
def test_a_random_rotation(seed):
    assert not verdict(seed).startswith("wrong")


@pytest.mark.parametrize(
    ("options", "offset", "dtype"),
    [
        ({"base": 1e4}, 0, np.float32),
        ({"base": 1e4}, -40, np.float16),
        ({"base": 123456.789}, 3_000_017, np.float32),
        ({"base": 5e5}, 1_000_003, bfloat16),
        ({"base": 1e4, "layout": "interleaved", "rotary_start": 96, "rotary_dim": 32}, 7, bfloat16),
        ({"base": 1e6, "rotary_dim": 64, "amplitude": 1.25}, 0, bfloat16),
        ({"base": 3e4, "scaling": "linear", "factor": 2.7}, 5000, np.float16),
        ({"base": 1e6, "scaling": "proportional", "fraction": 0.25}, 100, np.float32),
        (LLAMA3, 9000, bfloat16),
        (YARN, 20000, bfloat16),
        (YARN | {"no_truncate": True, "amplitude": 1}, 0, np.float32),
        *(({"base": 1e4, "layout": f"compat_{n}"}, 11, bfloat16) for n in ("swapped", "roll")),
        *(({"base": 1e4, "layout": f"compat_{n}"}, 0, np.float32) for n in ("gather", "tiled")),
    ],
    ids=str,
)
def test_the_very_options_come_back(identify, normal, options, offset, dtype):
    x = normal(128, 2, 128).astype(dtype)
    result = identify(x, rotate(x, offset, **options))
    assert result.status == 0
    assert result.json["options"] == {"layout": "half", "dim": 128} | options
    assert result.json["offset"] == offset


def test_float32_angles_are_seen_through(identify, normal):
    x = normal(128, 2, 128)
    found = identify(x, rotate(x, 1_048_000, base=5e5, float32_angles=True)).json
    assert (found["options"]["base"], found["offset"]) == (5e5, 1_048_000)
    assert "float32" in found["notes"][0]


def test_frequencies_of_no_formula_are_listed(identify, normal):
    x, frequencies = normal(64, 1, 16), [0.9, -0.3, 0, 0.011, 2.5, 0.2, 0.004, 0.07]
    found = identify(x, rotate(x, 321, scaling="explicit", frequencies=frequencies)).json
    assert found["offset"] == 321
    assert found["options"]["frequencies"] == pytest.approx(frequencies, abs=1e-9)


def test_float32_does_not_excuse_an_offset_that_it_cannot_hold():
    assert "offset" not in verdict(148)


@pytest.mark.parametrize("layout", ["half", "compat_tiled"])
def test_turning_backward_is_named(identify, normal, layout):
    x = normal(64, 1, 32)
    after = rotate(x, ids=-np.arange(9, 73), layout=layout)
    found = identify(x, after).json
    assert (found["offset"], found["options"]["frequencies"][0]) == (9, -1)
    assert "backward" in found["notes"][0] and "Swapped files" in found["notes"][1]


def test_the_printed_python_reproduces_the_dump(command, normal):
    x = normal(32, 2, 16)
    after = rotate(x, 5, scaling="explicit", frequencies=np.linspace(1, 0.1, 8), amplitude=2)
    out = command("identify", x, after, "--dims", "shd").out
    names = {"posenc": posenc, "before": x}
    exec(out.partition("# Python")[2], names)
    np.testing.assert_allclose(names["after"], after, atol=1e-5)
    for field in ".layout = POSENC_LAYOUT_HALF", ".pair_count = 8", "offset = 5;", "residual":
        assert field in out


def test_position_0_alone_decides_nothing(identify, normal):
    x = normal(1, 4, 64)
    assert "position 0" in identify(x, rotate(x)).json["undecided"][0]


@pytest.mark.parametrize("base", [1e4, 7.5e5])
def test_one_token_is_a_guess_and_says_so(identify, normal, base):
    x = normal(1, 4, 64)
    found = identify(x, rotate(x, 777, base=base)).json
    assert (found["options"], found["offset"]) == ({"layout": "half", "dim": 64, "base": base}, 777)
    assert "one token" in found["undecided"][0]


def test_a_scaling_that_rounding_hides_is_left_open(identify, normal):
    x = normal(4, 1, 128).astype(bfloat16)
    found = identify(x, rotate(x, **LLAMA3 | {"original_length": 2**17})).json
    assert "scaling" not in found["options"]
    assert any("too slow" in sentence for sentence in found["undecided"])


def test_no_change_is_no_rotation(identify, normal):
    x = normal(8, 1, 16)
    assert identify(x, x.astype(np.float16)).json["options"] == {"layout": "none", "dim": 16}


def test_nothing_fits(identify, normal):
    x = normal(64, 2, 32)
    rotated = rotate(x, 3)
    spoilt = rotated.copy()
    spoilt[40, 1, 7] += 0.01
    packed = rotate(x, ids=np.arange(64) % 20)
    for after in normal(64, 2, 32), x + normal(64, 1, 32), 0 * x, np.nan * x, spoilt, packed:
        result = identify(x, after)
        assert (result.status, result.json["options"]) == (1, None)
    assert "consecutive positions" in result.json["reason"]


def test_a_known_offset_and_rounding_are_used(identify, normal):
    x = normal(64, 2, 32)
    noisy = rotate(x, 50) * (1 + 1e-4 * normal(64, 2, 32))
    assert identify(x, noisy).status == 1
    assert identify(x, noisy, "--rounding", 3e-4, "--offset", 50).json["options"]["base"] == 1e4
    assert identify(x, rotate(x, 50), "--offset", 51).status == 1


def test_safetensors_in_bhsd(command, normal):
    x = normal(2, 3, 32, 16).astype(bfloat16)
    after = posenc.Rope(layout="interleaved", dim=16).apply(x, dims="bhsd", offset=4)
    save_file({"q": x, "k": x}, "in.safetensors")
    save_file({"q": after}, "out.safetensors")
    result = command("identify", "in.safetensors:q", "out.safetensors", "--dims", "bhsd", "--json")
    assert json.loads(result.out)["options"] == {"layout": "interleaved", "dim": 16, "base": 1e4}
    assert (result.json["offset"], result.json["precision"]) == (4, "bfloat16")

"""Dumps in each format, and of each type that the library stores."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch
from posenc import Blocks, Rope, RopePart

MODEL = {"model_type": "llama", "head_dim": 64}
SHAPE = 96, 2, 64
CHANNEL_SIZES = [6, 1, 1, 0.2] * 16
STORES = [
    *((dtype, scales) for dtype in ("float8_e4m3fn", "float8_e5m2") for scales in ("none", "head")),
    *(("float8_e4m3fn", scales) for scales in ("tensor", "channel")),
    *(("int8", scales) for scales in ("tensor", "head", "channel", "powers")),
    ("q8_0", "none"),
    ("q4_0", "none"),
]


@pytest.fixture
def x(normal):
    return normal(*SHAPE) * np.float32(CHANNEL_SIZES)


def stored(x, dtype, kind="none", offset=4000, **options):
    """A cache, its scales, and the values that it stands for."""
    rope = Rope(**{"dim": 64, "layout": "half"} | options)
    if dtype.startswith("q"):
        cache = Blocks.zeros(SHAPE, dtype)
    else:
        cache = np.zeros(SHAPE, getattr(ml_dtypes, dtype, np.int8))
    fixed = {"tensor": np.array(0.23, "f4"), "channel": np.linspace(0.2, 0.3, 64, dtype="f4")}
    scales = np.zeros(SHAPE[:2], "f4") if kind in ("head", "powers") else None
    fields = {"fixed_scales": fixed.get(kind)}
    part = RopePart(x, cache, out_scales=scales, power_of_two_scales=kind == "powers", **fields)
    rope.apply_parts([part], dims="shd", offset=offset)
    back = RopePart(cache, np.empty_like(x), in_scales=scales, no_rotation=True, **fields)
    return cache, scales, rope.apply_parts([back], dims="shd")[0]


@pytest.fixture
def check(command):
    def run(before, after, *flags):
        return command(
            "check", MODEL, before, after, "--dims=shd", "--offset=4000", "--json", *flags
        )

    return run


@pytest.mark.parametrize(("dtype", "scales"), STORES)
def test_a_widened_cache_is_recognised_and_its_faults_are_named(check, x, dtype, scales):
    right = check(x, stored(x, dtype, scales)[2]).json
    assert right["matches"] and f"is in {dtype}" in " ".join(right["notes"])
    if dtype == "q4_0":  # which rounds the small channels to zero, so that they show no base
        x = x / np.float32(CHANNEL_SIZES)
    for changes, words in [
        ({"layout": "interleaved"}, "pairs are interleaved"),
        ({"offset": 4001}, "one too high"),
        ({"base": 500_000}, "500000"),
    ]:
        (difference,) = check(x, stored(x, dtype, scales, **changes)[2]).json["differences"]
        assert words in difference


def test_an_amplitude_shows_through_fp8(check, x):
    (difference,) = check(x, stored(x, "float8_e4m3fn", amplitude=1.14)[2]).json["differences"]
    assert "the amplitude is 1.1" in difference


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
def test_fp8_as_it_is_stored(check, x, dtype):
    cache, scales, _ = stored(x, dtype, "head")
    tensor = torch.from_numpy(cache.view(np.uint8)).view(getattr(torch, dtype))
    safetensors.torch.save_file({"k": tensor}, "k.safetensors")
    torch.save(tensor, "k.pt")
    np.savez("k.npz", k=cache, scales=scales)
    for after in cache, cache.view(np.uint8), "k.safetensors", "k.pt", "k.npz:k":
        assert check(x, after, "--scales", "k.npz:scales", "--bytes", dtype).status == 0
    assert "give --bytes" in check(x, cache.view(np.uint8)).err


def test_integers_as_they_are_stored(check, x):
    codes = stored(x, "int8", "tensor")[0]
    assert check(x, codes, "--scales", 0.23).status == 0
    assert "give --scales" in check(x, codes).err
    assert "has shape (5,)" in check(x, codes, "--scales", np.ones(5)).err
    for dtype in "q8_0", "q4_0":
        assert check(x, stored(x, dtype)[0].data, "--bytes", dtype).status == 0
    assert "no q8_0 blocks" in check(x, codes.view(np.uint8), "--bytes", "q8_0").err


def test_several_tensors_in_one_file(check, x):
    before = torch.from_numpy(x).bfloat16()
    after = Rope(dim=64, layout="half").apply(before, dims="shd", offset=4000)
    torch.save({"before": before, "after": after.requires_grad_(), "step": 3}, "dump.pt")
    torch.save([before, after], "list.pth")
    np.savez_compressed("dump.npz", before=before.float(), after=after.detach().float())
    for file, *names in (
        ("dump.pt", "before", "after"),
        ("list.pth", 0, 1),
        ("dump.npz", "before", "after"),
    ):
        assert check(*(f"{file}:{name}" for name in names)).status == 0
    assert "holds after, before; choose one" in check("dump.pt", x).err


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_no_file_runs_code(check, x):
    torch.save(Payload(), "object.pt")
    np.savez("object.npz", np.array([Payload()]))
    for name in "text.pt", "text.npz":
        Path(name).write_text("some words")
    for name in "object.pt", "object.npz", "text.pt", "text.npz":
        result = check(x, name)
        assert (result.status, result.err.count("\n")) == (2, 1) and f"{name} is no" in result.err
    assert not Path("ran").exists()

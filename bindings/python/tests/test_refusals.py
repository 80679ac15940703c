"""Bad input raises an error that names it, and nothing is written."""

import numpy as np
import posenc
import pytest
import torch
from numpy.lib.stride_tricks import as_strided
from posenc import InvalidError, RangeError, UnsupportedError
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

SHAPE = (2, 3, 4)


def ones(shape=SHAPE, dtype=np.float32):
    return np.ones(shape, dtype)


def unaligned_tensor():
    return torch.frombuffer(bytearray(9), dtype=torch.half, offset=1)[None]


def freed_tensor(*shape, dtype=torch.float32):
    tensor = torch.ones(shape, dtype=dtype)
    tensor.untyped_storage().resize_(0)
    return tensor


@pytest.fixture
def rope():
    return posenc.Rope(dim=4, layout="half")


@pytest.fixture
def out():
    array = np.full(SHAPE, 7, np.float32)
    yield array
    assert (array == 7).all()


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: ones().tolist(), TypeError, "x is a list"),
        (lambda: ones(dtype=np.uint8), InvalidError, "dtype uint8"),
        (lambda: ones(dtype=np.dtype("f4").newbyteorder()), InvalidError, "dtype [<>]f4"),
        (ones, InvalidError, "give dims"),
        (lambda: ones((2, 3, 1, 4)), InvalidError, "give dims"),
        (lambda: ones(97, np.uint8)[1:].view("f4").reshape(6, 4), InvalidError, "aligned"),
        (unaligned_tensor, InvalidError, "clone"),
        (lambda: as_strided(ones(23), SHAPE, (48, 16, 4)), RangeError, "the 92 bytes"),
        (lambda: as_strided(ones(24), SHAPE, (-48, 16, 4)), RangeError, "the 96 bytes"),
        (lambda: freed_tensor(*SHAPE), RangeError, "the 0 bytes"),
        (lambda: torch.ones(SHAPE, device="meta"), UnsupportedError, "on meta"),
        (lambda: torch.ones(SHAPE).to_sparse(), UnsupportedError, "sparse"),
        (lambda: torch.ones(SHAPE)._neg_view(), UnsupportedError, "negated"),
        (lambda: torch.ones(1, 1, *SHAPE), InvalidError, "5 dimensions"),
        (lambda: torch.ones(SHAPE, requires_grad=True), InvalidError, "requires grad"),
    ],
)
def test_bad_input(rope, out, make, error, words):
    with pytest.raises(error, match=words):
        rope.apply(make(), out)


@pytest.mark.parametrize(
    ("x", "words"),
    [
        (ones((2, 3, 8))[..., ::2], "channels 2 apart"),
        (ones(dtype=np.float64), "dtype.*float64"),
        (ones((2, 2, 4)), "shapes differ"),
    ],
)
def test_input_that_the_library_refuses(rope, out, x, words):
    with pytest.raises(InvalidError, match=words):
        rope.apply(x, out, dims="bsd")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ({"dims": "bhsd"}, InvalidError, "not 'bhsd'"),
        ({"dims": "ssd"}, InvalidError, "distinct letters"),
        ({"dims": "dsx"}, InvalidError, "apart"),
        ({"offset": 2**64 + 1}, RangeError, "offset is 18446744073709551617"),
        ({"offset": 2**33}, RangeError, "position|offset"),
        ({"offset": 1.5}, TypeError, "offset is 1.5"),
        ({"threads": 2**32 + 1}, RangeError, "threads is 4294967297"),
        ({"ofset": 1}, TypeError, "ofset"),
        ({"sequence_count": 9}, TypeError, "sequence_count"),
        ({"operation": "undo"}, InvalidError, "forward, backward, inverse, shift"),
        ({"offsets": [1]}, InvalidError, r"offsets has shape \(1,\); it must be \(2,\)"),
        ({"offsets": [1, 2, 3]}, InvalidError, "offsets has shape"),
        ({"offsets": np.empty(2, "V0")}, InvalidError, "must hold integers"),
        ({"offsets": [0.5, 1]}, InvalidError, "must hold integers"),
        ({"offsets": np.uint64([2**64 - 1, 0])}, RangeError, "does not fit in int64"),
        ({"offsets": as_strided(np.int64([0]), (2,), (8,))}, RangeError, "offsets reaches"),
        ({"offsets": freed_tensor(2, dtype=torch.int64)}, RangeError, "offsets reaches"),
        ({"cu_seqlens": []}, InvalidError, "cu_seqlens has shape"),
        ({"cu_seqlens": [0, 2**32 + 3]}, RangeError, "does not fit in int32"),
        ({"cu_seqlens": [0, 1, 2, 3], "offsets": [0, 0]}, InvalidError, r"must be \(3,\)"),
        ({"ids": 5}, InvalidError, "ids has shape"),
        ({"ids": [0, 1]}, InvalidError, "ids"),
        ({"ids": [0, 1, float("nan")]}, RangeError, "(?i)nan"),
        ({"key_offset": 1}, posenc.Error, "key_offset"),
    ],
)
def test_bad_call(rope, out, call, error, words):
    with pytest.raises(error, match=words):
        rope.apply(ones(), out, **{"dims": "bsd", **call})


@pytest.mark.parametrize(
    ("slots", "error", "words"),
    [
        ([], InvalidError, "slots has 0 entries"),
        (np.arange(6), TypeError, "slots is one array"),
        ([[0, 1, 2]], InvalidError, r"slots\[0\] has shape \(3,\)"),
        ([[0, 1, 2, 0, 1, 3]], RangeError, "slot"),
    ],
)
def test_bad_slots(rope, out, slots, error, words):
    with pytest.raises(error, match=words):
        rope.apply_many([ones()], [out], dims="bsd", slots=slots)


def test_slots_need_an_output(rope):
    with pytest.raises(InvalidError, match="slots need an array"):
        rope.apply_many([ones()], dims="bsd", slots=[range(6)])


def test_an_output_may_not_overwrite_positions(rope):
    out = np.zeros(SHAPE, np.float32)
    inside = out.reshape(-1).view(np.int64)
    for call in {"ids": inside[-3:]}, {"offsets": inside[:2]}, {"slots": [inside[2:8]]}:
        with pytest.raises(InvalidError, match="overlaps"):
            rope.apply_many([ones()], [out], dims="bsd", **call)
    assert not out.any()


def test_every_output_must_be_writable(rope):
    frozen = np.frombuffer(bytes(48), np.float32).reshape(3, 4)
    x = ones((3, 4))
    for write in (
        lambda: rope.apply(x, frozen),
        lambda: rope.apply_many([x], [frozen]),
        lambda: rope.export_tables(posenc.Tables(x, frozen, "per_channel", "by_position")),
        lambda: posenc.Sinusoidal(dim=4).fill(frozen),
        lambda: posenc.Learned(x).accumulate_gradient(x, frozen),
    ):
        with pytest.raises(InvalidError, match="read-only"):
            write()


def test_an_expanded_output_overlaps_itself(rope):
    with pytest.raises(InvalidError, match="overlap"):
        rope.apply(ones(), torch.zeros(1, 3, 4).expand(SHAPE), dims="bsd")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"layout": None}, InvalidError, "layout"),
        ({"layout": "neox"}, InvalidError, "layout is 'neox'; it must be one of half, interleaved"),
        ({"dim": 5}, InvalidError, "5"),
        ({"dim": 2**64 + 4}, RangeError, "64 bits"),
        ({"base": "1e4"}, TypeError, "base is '1e4'"),
        ({"theta": 1e4}, TypeError, "theta"),
        ({"pair_count": 2}, TypeError, "pair_count"),
        ({"scaling": "explicit", "frequencies": [1.0]}, InvalidError, "is 1; it must be 2"),
        ({"scaling": "explicit", "frequencies": []}, InvalidError, "frequencies has 0"),
        ({"short_factors": [1, 1], "long_factors": [1]}, InvalidError, "long_factors has 1"),
        ({"sections": [2], "axis_count": 3}, InvalidError, "sections has 1 entries; it needs 3"),
        ({"sections": [2**32 + 2]}, RangeError, "32 bits"),
    ],
)
def test_bad_options(options, error, words):
    with pytest.raises(error, match=words):
        posenc.Rope(**{"dim": 4, "layout": "half", **options})


def test_slopes_must_cover_the_heads():
    with pytest.raises(InvalidError, match="slopes has 2 entries; it needs 8"):
        posenc.Alibi(heads=8, slopes=[0.5, 0.25])


def test_a_tensor_that_is_traced_or_has_a_tangent_is_refused(rope):
    x = torch.ones(3, 4)
    plan = rope.plan([posenc.RopePart(x)], dims="sd")
    for call in lambda x: rope.apply(x), lambda x: plan.run():
        with pytest.raises(UnsupportedError, match="being traced"):
            make_fx(call)(x)
    with forward_ad.dual_level(), pytest.raises(UnsupportedError, match="tangent"):
        rope.apply(forward_ad.make_dual(x, x))

"""Each method reaches its C function with the right arguments."""

from functools import partial

import numpy as np
import posenc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from posenc import nn


def empty(*shape):
    return np.full(shape, np.nan, np.float32)


def test_rope_reports_what_it_resolved():
    rope = posenc.Rope(
        dim=4,
        layout="half",
        scaling="longrope",
        factor=4,
        original_length=16,
        sequence_length=17,
        short_factors=[1, 1],
        long_factors=np.float32([1, 4]),
        axis_layout="sections",
        sections=[1, 1],
        cache_positions=10,
    )
    assert rope.describe() == posenc.RopeInfo(
        isa=posenc.resolve_isa(),
        axis_count=2,
        cache_positions=10,
        amplitude=pytest.approx(1.224745),
        softmax_multiplier=1,
        frequencies=pytest.approx((1, 0.0025)),
        pair_axes=(0, 1),
    )
    assert posenc.Rope(dim=4, layout="none").describe().frequencies == ()


def test_rope_shifts_and_inverts(normal):
    rope, x = posenc.Rope(dim=8, layout="interleaved"), normal(5, 8)
    y = rope.apply(x, offset=100)
    assert_allclose(rope.apply(y, offset=100, operation="inverse"), x, atol=1e-6)
    assert_allclose(rope.apply(y, offset=-100, operation="shift"), rope.apply(x), atol=1e-6)


@pytest.mark.parametrize(("columns", "width"), [("per_pair", 4), ("per_channel", 8)])
def test_exported_tables_give_the_handles_own_rotation(columns, width, normal):
    rope, x = posenc.Rope(dim=8, layout="half", base=500), normal(2, 3, 8)
    other = posenc.Rope(dim=8, layout="half")
    expected = [rope.apply(x, dims="bsd", offsets=[1, 6])]
    by_position = posenc.Tables(*empty(2, 9, width), columns, "by_position")
    rope.export_tables(by_position)
    rotated = other.apply_many([x], dims="bsd", tables=by_position, offsets=[1, 6])
    assert_array_equal(rotated, expected)
    by_token = posenc.Tables(*empty(2, 2, 3, width), columns, "by_token")
    rope.export_tables(by_token, offsets=[1, 6])
    assert_array_equal(other.apply_many([x], dims="bsd", tables=by_token), expected)


def test_sinusoidal():
    whisper = posenc.Sinusoidal(dim=4, order="sin_cos", exponent_shift=1, input_scale=2)
    encoding = whisper.fill(empty(1, 4), offset=1)
    assert_allclose(encoding, [[0.841471, 0.0001, 0.540302, 1]], atol=1e-6)
    assert_allclose(whisper.apply(np.ones((1, 4), np.float32), ids=[1]), encoding + 2)


def test_learned_reads_its_weights_on_every_call(normal):
    weights, x = normal(6, 4), normal(2, 3, 4)
    learned = posenc.Learned(weights, row_offset=2)
    weights += 1
    assert learned.weights is weights
    assert_array_equal(learned.apply(x, offset=1), x + weights[3:])
    with pytest.raises(posenc.RangeError, match="4"):
        learned.apply(x, offset=2)


def test_learned_gradient(normal):
    gradient, total = normal(1, 3, 4), np.ones((3, 4), np.float32)
    posenc.Learned(dim=4, max_positions=3).accumulate_gradient(gradient, total, ids=[2, 0, 2])
    a, b, c = gradient[0]
    assert_allclose(total, 1 + np.stack([b, 0 * b, a + c]), atol=1e-6)


def test_alibi(normal):
    alibi, scores = posenc.Alibi(heads=4, first_head=2), normal(2, 2, 1, 3)
    assert alibi.slopes() == (2**-6, 2**-8)
    bias = -np.float32(alibi.slopes())[:, None, None] * np.float32([4, 3, 2])
    assert_array_equal(alibi.fill(empty(1, 2, 1, 3), offset=4)[0], bias)
    assert_array_equal(alibi.apply(scores, ids=[9], key_ids=[4, 5, 6], key_offset=1), scores + bias)
    assert posenc.Alibi(slopes=[0.5, 0.125], scale=2).slopes() == (1, 0.25)


def test_t5_and_its_gradient(normal):
    weights = normal(32, 2)
    t5 = posenc.T5(weights, bidirectional=True)
    assert_array_equal(t5.fill(empty(1, 2, 1, 3), offset=1)[0, :, 0], weights[[1, 0, 17]].T)
    gradient, total = normal(1, 2, 1, 3), np.zeros_like(weights)
    t5.accumulate_gradient(gradient, total, offset=1)
    assert_array_equal(total[[1, 0, 17]].T, gradient[0, :, 0])
    assert np.count_nonzero(total) == 6


def test_temperature(normal):
    temperature, q = posenc.Temperature(formula="log_n", original_length=4), normal(2, 5)
    assert_allclose(temperature.apply(q, ids=[2, 15]), q * [[1], [2]], rtol=1e-6)


def test_rerope_scores_are_products_of_its_rotations(normal):
    rerope = posenc.Rerope(rope={"dim": 8, "layout": "half"}, window=3, leak=2)
    q, k = normal(1, 4, 2, 8), normal(1, 1, 7, 8)

    def product(q_part, k_part):
        queries = rerope.rotate(q, part=q_part, dims="bhsd", offset=5)
        return queries @ rerope.rotate(k, part=k_part, dims="bhsd").swapaxes(2, 3)

    distance = np.arange(5, 7)[:, None] - np.arange(7)
    expected = np.where(distance < 3, product("near", "near"), product("far_query", "far_key"))
    expected[:, :, distance < 0] = -np.inf
    assert_allclose(rerope.apply(q, k, dims="bhsd", offset=5), expected, atol=1e-5)
    assert_allclose(rerope.apply(q, k, empty(1, 4, 2, 7), dims="bhsd", ids=[5, 6]), expected, 1e-5)


def test_sinusoids_with_axes_an_offset_and_padding():
    options = {"position_offset": 2, "padding_position": -1, "has_padding": True}
    sinusoidal = posenc.Sinusoidal(dim=6, axis_dims=[2, 4], **options)
    out = sinusoidal.fill(np.ones((1, 6), np.float32), ids=[[[1, -1]]])
    assert out[0] == pytest.approx([np.sin(3), np.cos(3), 0, 0, 0, 0])
    with pytest.raises(posenc.InvalidError, match="axis_dims has 2 entries; it needs 3"):
        posenc.Sinusoidal(dim=6, axis_count=3, axis_dims=[2, 4])


def test_a_table_is_resampled_past_its_class_token():
    grid = {"interpolation": "bilinear", "grid_height": 1, "grid_width": 2}
    learned = posenc.Learned(np.float32([[9], [0], [3]]), align_corners=True, **grid)
    assert learned.resample(1, 4).ravel() == pytest.approx([9, 0, 1, 2, 3])
    with pytest.raises(posenc.InvalidError, match="out"):
        learned.resample(1, 4, np.zeros((4, 1), np.float32))
    with pytest.raises(posenc.InvalidError, match="height"):
        learned.resample(-1, 4)


def test_queries_with_no_position_are_the_last_of_the_keys(normal):
    for bias in posenc.Alibi(heads=2), posenc.T5(normal(32, 2)):
        whole = bias.fill(empty(1, 2, 5, 5))
        assert_array_equal(bias.fill(empty(1, 2, 2, 5)), whole[:, :, 3:])
        assert_array_equal(bias.fill(empty(1, 2, 2, 5), offset=0), whole[:, :, :2])
    rerope, x = posenc.Rerope(rope={"dim": 4, "layout": "half"}, window=2), normal(5, 4)
    assert_allclose(rerope.apply(x[4:], x), rerope.apply(x, x)[:, :, 4:], atol=1e-6)


@pytest.mark.parametrize("queries", [0, 1, 2, 5])
def test_queries_follow_keys_that_have_positions(normal, queries):
    ids = np.array([[3, 4, 9, 20, 21], [0, 0, 1, 2, 7]])
    table = {"table": normal(9, 2)}
    for fill, terms in (
        (posenc.Alibi(heads=2).fill, {}),
        (posenc.T5(normal(32, 2)).fill, {}),
        (posenc.Relative(map="clipped", lowest=-4, highest=4).fill, table),
    ):
        for keys, places in (
            ({"key_offset": 0}, {"offset": 0}),
            ({"key_offset": 100}, {"offset": 100}),
            ({"key_ids": ids[0].tolist()}, {"ids": ids[0]}),
            ({"key_ids": ids, "key_offset": 6}, {"ids": ids, "offset": 6}),
        ):
            whole = fill(empty(2, 2, 5, 5), **terms, **keys, **places)
            last = fill(empty(2, 2, queries, 5), **terms, **keys)
            assert_array_equal(last, whole[:, :, 5 - queries :])


@pytest.mark.parametrize("keys", [{"key_offset": 100}, {"key_ids": [3, 4, 9]}])
def test_handles_and_modules_place_queries_alike(keys):
    alibi, module = posenc.Alibi(heads=2), nn.AlibiBias(2)
    assert_array_equal(alibi.fill(empty(1, 2, 3, 3), **keys), module.bias(3, 3, **keys))
    for fill in partial(alibi.fill, empty(1, 2, 4, 3)), partial(module.bias, 4, 3):
        with pytest.raises(posenc.InvalidError, match="4 queries cannot be the last of 3 keys"):
            fill(**keys)
    assert_array_equal(alibi.fill(empty(1, 2, 4, 3)), module.bias(4, 3, offset=0))

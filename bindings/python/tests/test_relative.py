"""`Relative` against its formula, written with NumPy's indexing."""

import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from posenc import T5, InvalidError, RangeError, Relative

CLIPPED = Relative(map="clipped", lowest=-3, highest=4)
BATCH, HEADS, QUERIES, KEYS = 2, 3, 5, 11


@pytest.fixture
def terms(normal):
    return {
        "table": normal(8, HEADS),
        "by_query": normal(BATCH, HEADS, QUERIES, 8),
        "by_key": normal(BATCH, HEADS, KEYS, 8),
        "gate": normal(BATCH, HEADS, QUERIES, 1),
    }


def formula(offset, table, by_query, by_key, gate):
    i, j = np.indices((QUERIES, KEYS))
    rows = np.clip(i + offset - j, -3, 4) + 3
    return gate * (table.T[:, rows] + by_query[:, :, i, rows] + by_key[:, :, j, rows])


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_every_term(terms, normal, wrap):
    x, given = normal(BATCH, HEADS, QUERIES, KEYS), {name: wrap(a) for name, a in terms.items()}
    expected = x + 0.5 * formula(2, **terms)
    assert_allclose(CLIPPED.apply(wrap(x), **given, scale=0.5, offset=2), expected, atol=1e-5)
    alone = CLIPPED.fill(wrap(np.empty_like(x)), **given)
    assert_allclose(alone, formula(KEYS - QUERIES, **terms), atol=1e-5)
    swapped = {name: a if name == "table" else a.swapaxes(1, 2) for name, a in given.items()}
    scores = wrap(x).swapaxes(1, 2)
    assert CLIPPED.apply(scores, scores, dims="bshd", **swapped, scale=0.5, offset=2) is scores
    assert_allclose(x, expected, atol=1e-5)


def test_gradients_are_added(terms, normal):
    upstream = normal(BATCH, HEADS, QUERIES, KEYS)
    leaves = {name: torch.tensor(a, requires_grad=True) for name, a in terms.items()}
    (2 * formula(1, **leaves)).backward(torch.from_numpy(upstream))
    gradients = {name: np.ones_like(a) for name, a in terms.items()}
    CLIPPED.accumulate_gradient(upstream, gradients, **terms, scale=2, offset=1)
    for name, leaf in leaves.items():
        assert_allclose(gradients[name], 1 + leaf.grad.numpy(), atol=1e-4)
    with pytest.raises(TypeError, match="'bias'"):
        CLIPPED.accumulate_gradient(upstream, {"bias": gradients["table"]})


def test_a_tile_needs_only_the_rows_that_it_reaches(terms):
    assert (CLIPPED.rows, CLIPPED.reach(2, 3, offset=2)) == (8, range(3, 7))
    assert CLIPPED.reach(1, 2, batch=2, ids=[[0], [1]], key_ids=[0, 2]) == range(1, 5)
    table, tile = terms["table"], np.empty((1, HEADS, 2, 3), np.float32)
    expected = CLIPPED.fill(tile.copy(), table=table, offset=2)
    assert_array_equal(CLIPPED.fill(tile, table=table[3:7], first_row=3, offset=2), expected)
    with pytest.raises(RangeError, match="row"):
        CLIPPED.fill(tile, table=table[3:6], first_row=3, offset=2)


def test_explicit_axes_survive_a_pickle():
    axes = [{"lowest": -1, "rows": np.array([2, -1, 0])}, {"rows": [0, 3]}]
    handle = pickle.loads(pickle.dumps(Relative(axes=axes)))
    table, out = np.float32([[1], [2], [3], [4], [5], [6]]), np.empty((1, 1, 1, 3), np.float32)
    handle.fill(out, table=table, ids=[[[1, 1]]], key_ids=[[[0, 0], [1, 0], [5, 1]]])
    assert out.ravel().tolist() == [4, 0, 3]
    with pytest.raises(InvalidError, match="axes has 2 entries; it needs 3"):
        Relative(axes=axes, axis_count=3)


def test_t5_is_one_of_the_maps(normal):
    table, scores = normal(32, 2), normal(1, 2, 40, 40)
    handle = Relative(map="t5", buckets=32, bidirectional=True)
    assert_array_equal(
        handle.apply(scores, table=table), T5(table, bidirectional=True).apply(scores)
    )

"""Handles are freed, and nothing is freed while it is in use."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import posenc
import pytest
import torch
from numpy.testing import assert_array_equal


@pytest.fixture
def destroyed(monkeypatch):
    """The names of the destroy functions that have run."""
    names = []
    for kind in posenc.Rope, posenc.Sinusoidal, posenc.Learned:
        name = f"{kind.__name__.lower()}_destroy"
        spy = partial(lambda name, real, p: (names.append(name), real(p)), name, kind._c.destroy)
        monkeypatch.setattr(kind._c, "destroy", spy)
    return names


def test_a_handle_is_destroyed_once(destroyed):
    with posenc.Rope(dim=4, layout="half") as rope:
        assert destroyed == []
    rope.close()
    assert destroyed == ["rope_destroy"]
    with pytest.raises(posenc.InvalidError, match="this Rope is closed"):
        rope.describe()
    posenc.Sinusoidal(dim=4)
    assert destroyed == ["rope_destroy", "sinusoidal_destroy"]


def test_an_own_table_outlives_its_handle(destroyed):
    with posenc.Learned(dim=4, max_positions=3) as learned:
        first_row = learned.weights[0]
    assert destroyed == []
    assert_array_equal(first_row, [0, 1, 0, 1])
    del first_row
    assert destroyed == ["learned_destroy"]


def test_borrowed_weights_live_as_long_as_the_handle(normal):
    weights = normal(3, 4)
    alive, learned = weakref.ref(weights), posenc.Learned(weights)
    del weights
    gc.collect()
    assert_array_equal(learned.fill(np.empty((3, 4), np.float32)), alive())
    learned.close()
    assert alive() is None


def test_a_parameter_whose_data_was_replaced_is_refused():
    parameter = torch.nn.Parameter(torch.ones(3, 4))
    learned = posenc.Learned(parameter)
    parameter.data = torch.zeros(3, 4)
    with torch.no_grad(), pytest.raises(posenc.InvalidError, match="moved"):
        learned.fill(torch.empty(3, 4))


@pytest.mark.parametrize("size", [0, 1 << 20])
def test_weights_whose_storage_moved_are_refused(size):
    weights = torch.ones(3, 4)
    learned = posenc.Learned(weights)
    weights.untyped_storage().resize_(size)
    with pytest.raises(posenc.Error, match="weights"):
        learned.fill(torch.empty(3, 4))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_compute_the_same(clone, normal):
    x, frequencies = normal(3, 4), [1.0, 0.5]
    rope = posenc.Rope(dim=4, layout="half", scaling="explicit", frequencies=frequencies)
    frequencies[0] = 9.0
    learned = posenc.Learned(dim=4, max_positions=3, row_offset=2)
    learned.weights[:] = normal(5, 4)
    for handle in rope, learned:
        assert_array_equal(clone(handle).apply(x), handle.apply(x))
    rerope = posenc.Rerope(rope={"dim": 4, "layout": "half", "base": 50}, window=1)
    assert_array_equal(clone(rerope).apply(x, x), rerope.apply(x, x))


def test_threads_share_a_handle_and_keep_their_own_errors(normal):
    rope, x = posenc.Rope(dim=64, layout="half", threads=1), normal(256, 64)

    def work(offset):
        with pytest.raises(posenc.InvalidError, match=str(1000 + offset)):
            rope.apply(np.ones((1, 1000 + offset), np.float32))
        return rope.apply(x, offset=offset)

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(work, range(32))), [work(n) for n in range(32)])

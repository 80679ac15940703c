"""`nn.RelativeBias` on each of its routes, against rows that are written out here."""

import pytest
import torch
from posenc import Error, InvalidError, nn
from torch.testing import assert_close

LINE = torch.arange(6)[:, None] - torch.arange(6)
DY, DX = (cell[:, None] - cell for cell in (torch.arange(6) // 3, torch.arange(6) % 3))
# Each map, with the rows of 6 × 6 scores for each of its separate axes.
MAPS = {
    "clipped": ({"map": "clipped", "lowest": -2, "highest": 3}, [LINE.clamp(-2, 3) + 2]),
    "band": (
        {"axes": [{"lowest": -1, "rows": [-1, 1, 0, -1]}]},
        [torch.tensor([-1, 1, 0, -1])[LINE.clamp(-1, 2) + 1]],
    ),
    "swin": ({"map": "window", "height": 2, "width": 3}, [(DY + 1) * 5 + DX + 2]),
    "sam": ({"map": "window", "height": 2, "width": 3, "separate_axes": True}, [DY + 1, DX + 5]),
    "separate": (
        {
            "axes": [{"lowest": 0, "rows": [0, 1]}, {"lowest": -1, "rows": [2, -1, 1]}],
            "separate_axes": True,
        },
        [LINE.clamp(0, 1), torch.tensor([2, -1, 1])[LINE.clamp(-1, 1) + 1]],
    ),
}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
    torch.compiler.reset()


def leaves(module, dtype=torch.float32):
    """Scores, a table, the terms by query and by key, and a gate. The batch shares by_key."""
    rows = module.rows
    shapes = (2, 3, 6, 6), (rows, 3), (2, 3, 6, rows), (1, 3, 6, rows), (2, 3, 6, 1)
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]


def by_module(module, scores, table, by_query, by_key, gate, **call):
    return module(
        scores, table=table, by_query=by_query, by_key=by_key, gate=gate, scale=0.5, **call
    )


def by_formula(axes, scores, table, by_query, by_key, gate):
    query, key = torch.arange(6)[:, None], torch.arange(6)
    for rows in axes:
        total = table.T[:, rows] + by_query[:, :, query, rows] + by_key[:, :, key, rows]
        scores = scores + 0.5 * gate * total * (rows >= 0)
    return scores


def with_gradients(y, inputs):
    return y, torch.autograd.grad(y.sin().sum(), inputs)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", MAPS)
def test_values_and_gradients(name, dtype):
    options, axes = MAPS[name]
    module = nn.RelativeBias(**options)
    inputs = leaves(module, dtype)
    ours, expected = by_module(module, *inputs), by_formula(axes, *inputs)
    assert_close(with_gradients(ours, inputs), with_gradients(expected, inputs))


@pytest.mark.parametrize(
    ("options", "axes"),
    [
        ({"map": "clipped", "lowest": -2, "highest": 3, "reversed": True, "beyond": "nothing"}, 1),
        ({"map": "clipped", "lowest": -1, "highest": 4, "beyond": "refuse"}, 1),
        ({"map": "clipped", "lowest": -3, "highest": 3, "beyond": "refuse", "class_tokens": 2}, 1),
        ({"map": "deberta", "buckets": 4, "max_distance": 9}, 1),
        ({"map": "t5", "buckets": 8, "max_distance": 9}, 1),
        ({"map": "t5", "buckets": 8, "bidirectional": True, "spatial_buckets": 4}, 3),
        ({"map": "window", "height": 2, "width": 3, "class_tokens": 2}, 2),
        ({"map": "window", "height": 4, "width": 3, "separate_axes": True}, 2),
        ({"axes": [{"lowest": 0, "rows": [0, 3]}, {"lowest": -1, "rows": [2, -1, 1]}]}, 2),
    ],
    ids=str,
)
def test_plain_rows_are_the_librarys_and_so_are_the_refusals(options, axes):
    module, scores = nn.RelativeBias(2, **options), torch.zeros(2, 2, 3, 4)

    def outcome(scores, call):
        try:
            return module(scores, **call).float()
        except Error:
            return None

    calls = [{"offset": offset, "key_offset": offset // 2} for offset in range(-2, 16)]
    for low, high in (0, 2), (-1, 2), (0, 5), (-9, 30):
        for count in {1, axes}:
            ids, key_ids = (torch.randint(low, high, (2, tokens, count)) for tokens in (3, 4))
            calls += [{"ids": ids, "key_ids": key_ids}, {"ids": ids + 0.5, "key_ids": key_ids}]
    for call in calls:
        assert_close(outcome(scores.double(), call), outcome(scores, call), msg=str(call))


def test_second_derivatives_transforms_and_graphs():
    options, axes = MAPS["sam"]
    module = nn.RelativeBias(**options)
    inputs = leaves(module)

    def ours(*inputs):
        return by_module(module, *inputs)

    def second(y):
        first = torch.autograd.grad(y.sin().sum(), inputs, create_graph=True)
        return torch.autograd.grad(sum(each.square().sum() for each in first), inputs)

    assert_close(second(ours(*inputs)), second(by_formula(axes, *inputs)), rtol=1e-4, atol=1e-4)
    expected = with_gradients(ours(*inputs), inputs)
    compiled = torch.compile(ours, fullgraph=True, backend="aot_eager")
    assert_close(with_gradients(compiled(*inputs), inputs), expected)
    of_all = torch.func.grad(lambda *inputs: ours(*inputs).sin().sum(), (0, 1, 2, 3, 4))
    assert_close(of_all(*inputs), expected[1])
    assert ours(*(each.to("meta") for each in inputs)).shape == (2, 3, 6, 6)


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_one_graph_serves_any_length_and_checks_positions(backend):
    module = nn.RelativeBias(2, map="clipped", lowest=-20, highest=20, beyond="refuse")
    compiled = torch.compile(module, fullgraph=True, dynamic=True, backend=backend)
    for keys in 5, 9:
        scores, ids = torch.randn(3, 2, 4, keys), torch.randint(9, (3, 4))
        with torch._dynamo.config.patch(error_on_recompile=keys != 5):
            assert_close(compiled(scores, ids=ids), module(scores, ids=ids))
    with pytest.raises((Error, RuntimeError), match="outside the map"):
        compiled(scores, ids=ids + 99)


def test_its_own_table_trains_and_exports():
    module, scores = (
        nn.RelativeBias(3, map="t5", buckets=32, bidirectional=True),
        torch.randn(2, 3, 9, 200),
    )
    t5 = nn.T5Bias(3, bidirectional=True)
    module.load_state_dict(t5.state_dict())
    assert_close(*(with_gradients(each(scores), [each.weight]) for each in (module, t5)))
    assert torch.equal(module.bias(1, 50), t5.bias(50, 50)[:, :, -1:])
    program = torch.export.export(
        module, (scores,), dynamic_shapes=({3: torch.export.Dim("keys", min=9)},)
    )
    assert_close(program.module()(scores[..., :40]), module(scores[..., :40]))


def test_ids_of_several_axes_on_both_routes():
    module = nn.RelativeBias(3, map="t5", buckets=8, bidirectional=True, spatial_buckets=16)
    scores, ids = torch.randn(2, 6, 3, 6), torch.randint(300, (2, 6, 3))
    place = {"ids": ids, "key_ids": ids, "dims": "bshd"}
    assert_close(module(scores, **place), module(scores.double(), **place).float())
    each = torch.vmap(lambda x, ids: module(x, ids=ids, key_ids=ids, dims="shd"))(scores, ids)
    assert_close(each, module(scores, **place))
    for x in scores, scores.double():
        with pytest.raises(InvalidError, match="3 axes, so the keys need"):
            module(x, ids=ids, dims="bshd")
        with pytest.raises(InvalidError, match="3 axes, so the queries need"):
            module(x, offset=0, key_ids=ids, dims="bshd")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("value", [0.0, 2.0])
@pytest.mark.parametrize("gate", [None, torch.arange(4.0).view(1, 1, 4, 1)])
def test_a_learned_scale_trains(dtype, value, gate):
    module, scores = nn.RelativeBias(3, **MAPS["clipped"][0]), torch.zeros(2, 3, 4, 5, dtype=dtype)
    scale, unscaled = torch.tensor(value, requires_grad=True), module(scores, gate=gate)
    y = module(scores, gate=gate, scale=scale)
    assert_close(y, value * unscaled)
    assert_close(torch.autograd.grad(y.sum(), scale)[0], unscaled.sum().float())


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({}, "no term"),
        ({"table": torch.ones(6, 2)}, r"table has shape \(6, 2\); it must be \(6, 3\)"),
        ({"by_query": torch.ones(2, 3, 4, 5)}, r"by_query .* needs \(2, 3, 4, 6\)"),
        ({"by_key": torch.ones(2, 3, 4, 6)}, r"by_key .* needs \(2, 3, 5, 6\)"),
    ],
)
def test_refusals(terms, words):
    with pytest.raises(InvalidError, match=words):
        nn.RelativeBias(**MAPS["clipped"][0])(torch.ones(2, 3, 4, 5), **terms)

"""What Python's users hand over is taken as it is, and a refusal speaks in their terms."""

import json
import re

import numpy as np
import posenc
import pytest
from numpy.testing import assert_array_equal
from posenc import Config, Rope, RopePart

X = np.ones((2, 5, 1, 8), np.float32)
AXES = {"axis_layout": "sections", "sections": [2, 1, 1]}
KEYS = {"model_type": "llama", "head_dim": 64, "rope_theta": 5e5}


def rope(**options):
    return Rope(**{"dim": 8, "layout": "half", **options})


def apply(x=X, out=None, handle=None, **call):
    return (handle or rope()).apply(x, out, dims="bshd", **call)


def step(**fields):
    return rope().apply_parts([RopePart(**{"x": X, **fields})], dims="bshd")


def test_ids_of_tokens_by_axes(normal):
    x, ids, handle = normal(2, 5, 1, 8), np.arange(15).reshape(5, 3), rope(**AXES)
    assert_array_equal(apply(x, None, handle, ids=ids), apply(x, None, handle, ids=ids[None]))
    square, x = ids[:3], x[:1, :3]
    assert_array_equal(apply(x, None, handle, ids=square), apply(x, None, handle, ids=square[None]))


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        (lambda: apply(ids=np.zeros((3, 5))), "(5,) or (2, 5), or with several axes (5, axes)"),
        (lambda: apply(ids=np.zeros((3, 2, 5))), "permute(1, 2, 0)"),
        (lambda: apply(handle=rope(**AXES), ids=np.zeros((5, 2))), "ids' number of axes is 2"),
        (lambda: apply(ids=np.zeros(5, np.float16)), "it must be int32, int64, float32 or float64"),
        (lambda: apply(X[..., :6]), "the width of x is 6"),
        (lambda: apply(X[..., :6], ids=range(5)), "the width of x is 6"),
        (lambda: apply(X.astype(float)), "x.dtype is float64; it must be float32, float16 or"),
        (lambda: apply(X, X[:1].copy()), "shapes differ: x has"),
        (lambda: apply(X[:, 1:], X[:, :-1]), "out overlaps x,"),
        (lambda: apply(offset=2**33), "offset starts"),
        (lambda: apply(key_offset=1), "key_offset is set"),
        (lambda: apply(cu_seqlens=[0, 5]), "cu_seqlens needs a batch of 1, not 2"),
        (lambda: apply(X[:1], cu_seqlens=[0, 2, 4]), "from 0 to 4 over 2 sequences"),
        (lambda: rope().apply_many([X, X[:1]], dims="bshd"), "the batch size of inputs[1] is 1"),
        (lambda: rope().apply_many([]), "the number of inputs is 0"),
        (lambda: rope(layout=None), "layout is missing"),
        (lambda: rope(sections=[4]), "axis_layout 'single'"),
        (lambda: rope(scaling="explicit", frequencies=[1.0]), "options is 1; it must be 4"),
        (lambda: posenc.Temperature(), "must be one of llama4, ministral3"),
        (
            lambda: posenc.Rerope(rope={"dim": 8, "layout": "compat_roll"}, window=1),
            "'compat_roll'",
        ),
        (lambda: posenc.Sinusoidal(dim=8).fill(X[0, :, 0], operation="backward"), "fill()"),
        (lambda: step(x=X[..., :6]), "the width of parts[0].x is 6"),
        (lambda: step(paged=True), "parts[0].slots is None"),
        (lambda: Config({**KEYS, "model_type": "homemade"}), "family= reads it as another"),
        (lambda: Config({"a": 1}), "family="),
        (lambda: Config(KEYS, family="homemade"), "posenc.families()"),
    ],
)
def test_no_message_names_what_only_c_has(refused, words):
    with pytest.raises(posenc.Error, match=re.escape(words)) as caught:
        refused()
    only_in_c = r"POSENC_|posenc_|NULL|\bcall\.|\bin[.\[]|\.(batch|seq|heads|dim)\b|_count"
    assert not re.search(only_in_c, str(caught.value))


def test_a_config_is_taken_in_any_form(tmp_path):
    class Transformers:
        def to_dict(self):
            extras = {"dtype": np.dtype("f4"), "limit": (0, float("inf")), "id2label": {0: "a"}}
            return KEYS | extras | {"head_dim": np.int64(64)}

    (tmp_path / "config.json").write_text(json.dumps(KEYS))
    expected = Config.parse(json.dumps(KEYS)).rope_options(0)
    assert (expected["dim"], expected["base"]) == (64, 5e5)
    for source in KEYS, Transformers(), tmp_path, str(tmp_path), tmp_path / "config.json":
        assert Config(source).rope_options(0) == Config.load(source).rope_options(0) == expected
    renamed = {**KEYS, "model_type": "homemade", "num_attention_heads": 8, "hidden_size": 512}
    assert Config(renamed, family="llama").rope_options(0) == expected


def test_a_source_that_is_no_config(tmp_path):
    with pytest.raises(posenc.FileError, match="no config.json and 0 GGUF files"):
        Config(tmp_path)
    with pytest.raises(TypeError, match="source is a list; it must be a dict"):
        Config([KEYS])

"""What Python's users hand over is taken as it is, and a refusal names its cause."""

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
        (lambda: apply(X[..., :6]), "in.dim is 6; it must be 8"),
        (lambda: apply(X.astype(float)), "float64"),
        (lambda: apply(X[:, 1:], X[:, :-1]), "out overlaps in"),
        (lambda: apply(key_offset=1), "key_offset is set"),
        (lambda: rope().apply_many([]), "inputs is empty"),
        (lambda: rope(layout=None), "layout is None; it must be one of half, interleaved"),
        (lambda: posenc.Temperature(), "must be one of llama4, ministral3"),
        (lambda: step(x=X[..., :6]), "parts[0].in.dim is 6"),
        (lambda: Config({**KEYS, "model_type": "homemade"}), '"homemade"'),
    ],
)
def test_a_refusal_names_its_cause(refused, words):
    with pytest.raises(posenc.Error, match=re.escape(words)):
        refused()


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

"""`describe` and `plot`."""

import struct
from pathlib import Path

import numpy as np
import posenc
import pytest
from posenc._cli.figures import draw

GEMMA = {"model_type": "gemma3_text", "num_hidden_layers": 12}
LLAMA = {
    "model_type": "llama",
    "num_hidden_layers": 2,
    "max_position_embeddings": 4096,
    "rope_theta": 5e5,
}
DEBERTA = {"model_type": "deberta-v2", "relative_attention": True, "position_buckets": 256}
DEBERTA |= {"pos_att_type": ["p2c", "c2p"]}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 1024}


def write_gguf(path, base):
    def text(value):
        return struct.pack("<Q", len(value)) + value.encode()

    counts = {"block_count": 2, "context_length": 4096, "embedding_length": 4096}
    keys = [text("general.architecture") + struct.pack("<I", 8) + text("llama")]
    keys += [text("llama.rope.freq_base") + struct.pack("<If", 6, base)]
    for name, count in (counts | {"attention.head_count": 32}).items():
        keys.append(text(f"llama.{name}") + struct.pack("<II", 4, count))
    Path(path).write_bytes(b"GGUF" + struct.pack("<IQQ", 3, 0, len(keys)) + b"".join(keys))


def test_equal_layers_are_grouped(command):
    out = command("describe", GEMMA).out
    assert "layers 0-4, 6-10: 8 heads" in out and "layers 5, 11: " in out
    groups = command("describe", GEMMA, "--json").json["towers"]["model"]["groups"]
    assert [g["rope"] for g in groups] == [posenc.Config(GEMMA).rope_options(n) for n in (0, 5)]


@pytest.mark.parametrize(
    ("model", "lines"),
    [
        ({"model_type": "qwen2_vl", "vision_config": {}}, ["vision: ", "sections [16, 24, 24]"]),
        ({"model_type": "t5"}, ["encoder: t5", "decoder: t5", "t5: bidirectional True"]),
        ({"model_type": "roberta"}, ["added to embeddings, learned", "row_offset 2"]),
        ({"model_type": "bloom"}, ["alibi: heads 8"]),
        (DEBERTA, ["relative: map deberta, buckets 256"]),
        (GEMMA | {"query_pre_attn_scalar": 16}, ["the softmax scale is 0.25\n"]),
        ({"model_type": "deepseek_v4"}, ["output is turned back"]),
        (LLAMA | {"rope_scaling": YARN}, ["multiplied by 1.138629"]),
        ({"model_type": "qwen2", "num_attention_heads": 8}, ["warning: ", "num_key_value_heads"]),
    ],
)
def test_describe_prints(command, model, lines):
    result = command("describe", model)
    assert (result.status, result.err) == (0, "")
    assert all(line in result.out for line in lines)


def test_a_checkpoint_against_its_conversion(command):
    Path("converted").mkdir()
    write_gguf("converted/model.gguf", 1e4)
    differences = command("describe", LLAMA, "converted", "--json").json["differences"]
    assert [text.split(": ")[2] for text in differences] == [
        "base",
        "layout",
        "frequencies of pairs 1-63",
    ]
    assert "permutes" in command("describe", LLAMA, "converted/model.gguf").out


def test_models_are_compared_by_what_they_compute(command):
    spelt_otherwise = LLAMA | {"rope_scaling": {"rope_type": "linear", "factor": 1.0}}
    assert "are the same" in command("describe", LLAMA, spelt_otherwise).out
    out = command("describe", GEMMA, GEMMA | {"query_pre_attn_scalar": 16}).out
    assert "softmax_scale: 0.0625 against 0.25" in out
    dynamic = LLAMA | {"rope_scaling": {"rope_type": "dynamic", "factor": 2.0}}
    assert "frequencies at length 8192" in command("describe", LLAMA, dynamic).out
    out = command("describe", GEMMA, GEMMA | {"rope_theta": 2e6, "num_hidden_layers": 13}).out
    assert "layers: 12 against 13" in out and "layers 5, 11: base: 1000000 against 2000000" in out


def test_an_option_that_only_one_model_sets_is_a_difference(command):
    encoder = {"model_type": "t5", "num_layers": 1, "num_decoder_layers": 1}
    out = command("describe", encoder, encoder | {"num_layers": 2}).out
    assert "layer 1: t5 bidirectional: none against True" in out
    one, other = (LLAMA | {"max_position_embeddings": 2**20 + extra} for extra in (0, 1))
    assert "max_positions: 1048576 against 1048577" in command("describe", one, other).out


def curves(model, table=None):
    figure = draw(posenc.Config(model), [[0]], table)
    return [[line.get_ydata() for line in axes.lines] for axes in figure.get_axes()]


def test_wavelengths_and_scores():
    (before, after, trained, _), (plain_scores, *_) = curves(LLAMA | {"rope_scaling": YARN})
    frequencies = 5e5 ** (-np.arange(64) / 64)
    np.testing.assert_allclose(before, 2 * np.pi / frequencies)
    assert ((after / before)[[0, -1]].tolist(), trained[0]) == (pytest.approx([1, 4]), 1024)
    assert plain_scores[0] == pytest.approx(np.cos(frequencies).mean(), abs=1e-6)


def test_biases():
    ((first_head, *_),) = curves({"model_type": "bloom"})
    assert first_head[:2].tolist() == [-0.5, -1]
    ((buckets,),) = curves({"model_type": "t5"})
    assert buckets[[0, len(buckets) // 2, -1]].tolist() == [15, 0, 31]
    weights = np.arange(32 * 8, dtype=np.float32).reshape(32, 8)
    np.testing.assert_array_equal(curves({"model_type": "t5"}, weights)[0][3], 8 * buckets + 3)


@pytest.mark.parametrize("family", ["llama4_text", "m2m_100"])
def test_plot_writes_a_picture(command, family):
    assert command("plot", {"model_type": family}).status == 0
    assert Path("posenc.png").read_bytes().startswith(b"\x89PNG")


def test_a_tower_within_a_tower(command):
    encoder = {"vision_config": {}, "text_config": {}}
    model = {"model_type": "t5gemma2", "encoder": encoder, "decoder": {}}
    assert "encoder/vision: siglip" in command("describe", model).out
    x = np.ones((4, 768), np.float32)
    assert "--table" in command("check", model, x, x, "--tower", "encoder/vision").err


def test_a_relative_map_is_drawn():
    (line,) = draw(posenc.Config(DEBERTA), [[0]], None).axes[0].lines
    rows = dict(line.get_xydata())
    assert (rows[-640], rows[-1], rows[0], rows[100], rows[640]) == (0, 255, 256, 356, 511)

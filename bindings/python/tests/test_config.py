"""Configs give keyword arguments that the handles take as they are."""

import json
import mmap
import struct
from pathlib import Path

import numpy as np
import posenc
import pytest
from posenc import Segment

MODELS = Path(__file__).parents[2] / "testing" / "models"
PHI3 = {
    "model_type": "phi3",
    "hidden_size": 16,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 3,
    "max_position_embeddings": 64,
    "original_max_position_embeddings": 16,
    "rope_theta": 10000,
    "rope_scaling": {"type": "longrope", "short_factor": [1, 1], "long_factor": [1, 4]},
}


def parse(**fields):
    return posenc.Config.parse(json.dumps(fields))


def test_describes_a_model_and_its_layers(tmp_path):
    path = tmp_path / "modèle.json"
    path.write_text(json.dumps(PHI3))
    config = posenc.Config.load(path)
    assert config.describe() == posenc.ConfigInfo(family="phi3", layers=3, max_positions=64)
    assert config.describe_layer(2) == posenc.LayerInfo(
        attends=True, encodings={"rope"}, same_as=0, heads=4, key_heads=2, dim=4, softmax_scale=0.5
    )


def test_options_outlive_their_config():
    with parse(**PHI3) as config:
        options = config.rope_options(0)
    assert options["long_factors"] == [1, 4]
    info = posenc.Rope(**options, sequence_length=17).describe()
    assert info.frequencies == pytest.approx((1, 0.0025))
    assert info.amplitude == pytest.approx(1.224745)


def test_attention_side_options():
    bloom = parse(model_type="bloom", hidden_size=16, n_head=2, n_layer=1)
    assert posenc.Alibi(**bloom.alibi_options(0)).slopes() == (2**-4, 2**-8)
    assert bloom.rope_options(0)["layout"] == "none"
    assert bloom.temperature_options(0) == {"formula": "none"}
    with pytest.raises(posenc.UnsupportedError):
        bloom.t5_options(0)
    t5 = parse(model_type="t5", d_model=16, d_kv=8, num_heads=2, num_layers=1)
    assert t5.t5_options(0)["bidirectional"] is True
    decoder = posenc.T5(np.ones((32, 2), np.float32), **t5.t5_options(1))
    assert decoder.fill(np.zeros((1, 2, 3, 3), np.float32)).all()


def test_an_unknown_model_needs_a_family(tmp_path):
    path = tmp_path / "config.json"
    path.write_text(json.dumps({**PHI3, "model_type": "homemade"}))
    with pytest.raises(posenc.UnsupportedError, match="homemade"):
        posenc.Config.load(path)
    assert "phi3" in posenc.families()
    assert posenc.Config.load(path, family="phi3").describe().family == "phi3"
    assert posenc.Config.parse(path.read_bytes(), family="phi3").describe().family == "phi3"


def test_refusals(tmp_path):
    with pytest.raises(posenc.FileError, match="absent.json"):
        posenc.Config.load("absent.json")
    with pytest.raises(posenc.InvalidError, match="NUL"):
        posenc.Config.load(f"{tmp_path}\0/config.json")
    with pytest.raises(posenc.InvalidError, match="JSON"):
        posenc.Config.parse("{")
    for layer in 3, -1, 2**32:
        with pytest.raises(posenc.RangeError, match=str(layer)):
            parse(**PHI3).rope_options(layer)


def test_a_warning_points_at_the_line_that_loads():
    with pytest.warns(posenc.ConfigWarning, match="num_key_value_heads") as caught:
        config = posenc.Config.load(MODELS / "warned.json")
    assert [(str(w.message), w.filename) for w in caught] == [(*config.warnings(), __file__)]
    assert parse(model_type="qwen2").warnings() == []


def test_a_tower_outlives_its_config():
    with posenc.Config.load(MODELS / "t5.json") as config:
        assert config.towers() == ["encoder", "decoder"]
        with pytest.raises(posenc.UnsupportedError, match="vision"):
            config.tower("vision")
        config.tower("decoder").close()
        encoder, decoder = map(config.tower, config.towers())
    assert encoder.t5_options(0)["bidirectional"]
    assert "bidirectional" not in decoder.t5_options(0)


def test_a_prompts_ids_and_where_decoding_goes_on():
    config = posenc.Config.load(MODELS / "qwen2_vl.json")
    prompt = [Segment.text(3), Segment.image(4, 6)]
    assert config.describe_positions(prompt) == posenc.PositionsInfo(9, 3, False, 6)
    ids, following = config.positions(prompt)
    assert (ids.shape, ids.dtype, ids[0, -1].tolist()) == ((1, 9, 3), np.int64, [3, 4, 5])
    assert repr(following) == "6"
    assert config.positions([Segment.video(2, 2, 4)]).ids[0, -1].tolist() == [1, 0, 1]
    assert config.positions([]).ids.size == 0
    with pytest.raises(posenc.InvalidError, match="seconds_per_frame"):
        config.positions([Segment.video(2, 2, 4, -1)])
    with pytest.raises(posenc.InvalidError, match="text, image, video"):
        config.positions([Segment("audio", 1)])


def test_fractional_ids_are_floats():
    ids = posenc.Config.load(MODELS / "dinov3.json").positions([Segment.image(2, 2)]).ids
    assert ids.dtype == np.float64 and (ids % 1).all()


def test_added_embeddings():
    roberta, m2m = (posenc.Config.load(MODELS / f"{name}.json") for name in ("roberta", "m2m"))
    padding = {"has_padding": True, "padding_position": -1}
    assert roberta.learned_options() == {"dim": 8, "max_positions": 8, "row_offset": 2, **padding}
    assert m2m.sinusoidal_options().items() >= {"position_offset": 2, **padding}.items()
    with pytest.raises(posenc.UnsupportedError):
        roberta.sinusoidal_options()


def llama_gguf():
    """What models/llama.gguf holds: one layer, heads of 4 channels, and the factors 1 and 5."""

    def text(words):
        return struct.pack("<Q", len(words)) + words.encode()

    sizes = {
        "block_count": 1,
        "context_length": 64,
        "embedding_length": 8,
        "attention.head_count": 2,
    }
    head = b"GGUF" + struct.pack("<IQQ", 3, 1, 1 + len(sizes))
    head += text("general.architecture") + struct.pack("<I", 8) + text("llama")
    head += b"".join(text(f"llama.{key}") + struct.pack("<II", 4, n) for key, n in sizes.items())
    head += text("rope_freqs.weight") + struct.pack("<IQIQ", 1, 2, 0, 0)
    return head + bytes(-len(head) % 32) + struct.pack("<2f24x", 1, 5)


def test_gguf_from_a_path_and_from_a_mapping():
    path = MODELS / "llama.gguf"
    assert path.read_bytes() == llama_gguf()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapping:
        options = posenc.Config.parse(mapping).rope_options(0)
    assert options == posenc.Config.load(path).rope_options(0)
    assert posenc.Rope(**options).describe().frequencies == pytest.approx((1, 0.002))


def test_a_folder_is_read_from_the_file_that_describes_its_weights(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    (tmp_path / "model.gguf").write_bytes(b"GGUF")
    (tmp_path / "training_args.bin").touch()
    with pytest.raises(posenc.Error, match="GGUF"):
        posenc.Config(tmp_path)
    (tmp_path / "model.safetensors").touch()
    assert posenc.Config(tmp_path).describe().family == "llama"


def test_consolidated_weights_are_described_by_params_json(tmp_path):
    params = '{"dim": 8, "n_layers": 2, "n_heads": 2, "rope_theta": 1e6}'
    (tmp_path / "params.json").write_text(params)
    assert posenc.Config(tmp_path).rope_options(0)["layout"] == "interleaved"
    (tmp_path / "config.json").write_text('{"model_type": "mistral"}')
    (tmp_path / "consolidated.safetensors").touch()
    assert posenc.Config(tmp_path).rope_options(0)["layout"] == "interleaved"
    (tmp_path / "model.safetensors").touch()
    assert posenc.Config(tmp_path).rope_options(0)["layout"] == "half"


def test_the_rotated_slice_of_latent_attention():
    config = posenc.Config({"model_type": "deepseek_v3"})
    whole, rotated = config.rope_options(0), config.rope_slice_options(0)
    assert (whole["dim"], whole["rotary_start"], rotated["dim"]) == (192, 128, 64)
    assert "rotary_start" not in rotated

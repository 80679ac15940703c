"""`posenc identify` and `posenc check`, on dumps of transformers' own rotations."""

import importlib
import json

import pytest
import torch
import transformers
from posenc._cli import main
from safetensors.torch import save_file

LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
ORIGINAL = "original_max_position_embeddings"
MODELS = {
    "Llama": (
        LLAMA3 | {"rope_theta": 5e5, ORIGINAL: 8192},
        {"dim": 128, "base": 5e5, "scaling": "llama3", "factor": 8, "original_length": 8192},
    ),
    "Qwen2": (
        {"rope_type": "yarn", "factor": 4.0, "rope_theta": 1e6, ORIGINAL: 32768},
        {"dim": 128, "base": 1e6, "scaling": "yarn", "factor": 4, "original_length": 32768},
    ),
    "GPTNeoX": (
        {"rope_type": "default", "rope_theta": 1e4, "partial_rotary_factor": 0.25},
        {"dim": 96, "rotary_dim": 24, "base": 1e4},
    ),
}


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [(torch.float32, 120_000), (torch.bfloat16, 0)],
    ids=str,
)
@pytest.mark.parametrize("name", MODELS)
def test_a_dump_of_transformers(name, dtype, offset, tmp_path, capsys):
    parameters, options = MODELS[name]
    kind = getattr(transformers, f"{name}Config")
    config = kind(rope_parameters=dict(parameters), max_position_embeddings=131072)
    config.save_pretrained(tmp_path)
    code = importlib.import_module(kind.__module__.replace("configuration_", "modeling_"))
    q = torch.randn(1, 4, 256, options["dim"]).to(dtype)
    tables = getattr(code, f"{name}RotaryEmbedding")(config)(q, offset + torch.arange(256)[None])
    file = tmp_path / "dump.safetensors"
    save_file({"before": q, "after": code.apply_rotary_pos_emb(q, q, *tables)[0]}, file)
    dump = f"{file}:before", f"{file}:after", "--dims", "bhsd"

    assert main(["identify", *dump, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["options"], found["offset"]) == ({"layout": "half"} | options, offset)
    main(["check", str(tmp_path), *dump, "--offset", str(offset), "--json"])
    differences = json.loads(capsys.readouterr().out)["differences"]
    assert all("float32" in sentence and offset > 1e5 for sentence in differences)

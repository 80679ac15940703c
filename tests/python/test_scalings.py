"""Scalings against transformers' modeling_rope_utils, and float32 angles against PyTorch."""

import posenc
import pytest
import torch
from transformers import LlamaConfig
from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding, apply_rotary_pos_emb

ORIGINAL = 4096
# Our names for transformers' parameters, where they differ.
RENAMED = {
    "attention_factor": "amplitude",
    "low_freq_factor": "low_frequency_factor",
    "high_freq_factor": "high_frequency_factor",
    "original_max_position_embeddings": "original_length",
    "short_factor": "short_factors",
    "long_factor": "long_factors",
    "partial_rotary_factor": "fraction",
}
SCALINGS = [
    ("linear", {"factor": 2.5}),
    ("dynamic", {"factor": 1.0}),
    ("dynamic", {"factor": 4.0}),
    ("llama3", {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}),
    ("llama3", {"factor": 32.0, "low_freq_factor": 1.5, "high_freq_factor": 7.0}),
    ("llama3", {"factor": 16.0, "low_freq_factor": 1.0, "high_freq_factor": 1.0}),
    ("yarn", {"factor": 4.0}),
    ("yarn", {"factor": 1.0}),
    ("yarn", {"factor": 8.0, "truncate": False}),
    ("yarn", {"factor": 8.0, "beta_fast": 12.0, "beta_slow": 3.0}),
    ("yarn", {"factor": 8.0, "beta_fast": 5000.0, "beta_slow": 1e-9}),
    ("yarn", {"factor": 8.0, "attention_factor": 0.75}),
    ("yarn", {"factor": 40.0, "mscale": 1.0, "mscale_all_dim": 0.707}),
    ("yarn", {"factor": 40.0, "mscale": 0.707}),
    ("longrope", {"factor": 32.0}),
    ("longrope", {"factor": 1.0}),
    ("longrope", {"factor": 32.0, "attention_factor": 1.1}),
    ("proportional", {"partial_rotary_factor": 0.25}),
    ("proportional", {"partial_rotary_factor": 0.7, "factor": 8.0}),
]


def llama_config(dim, **rope_parameters):
    return LlamaConfig(
        head_dim=dim, max_position_embeddings=ORIGINAL, rope_parameters=rope_parameters
    )


def assert_same_schedule(rope, frequencies, amplitude):
    info = rope.describe()
    assert info.frequencies == pytest.approx(frequencies.tolist(), rel=2e-6, abs=0)
    assert info.amplitude == pytest.approx(amplitude, rel=1e-12)


@pytest.mark.parametrize(("dim", "base"), [(6, 100.0), (64, 1e4), (96, 1.5e5), (128, 1e6)])
@pytest.mark.parametrize(("kind", "parameters"), SCALINGS, ids=str)
def test_scaling(kind, parameters, dim, base):
    parameters = dict(parameters)
    if kind in ("llama3", "yarn", "longrope"):
        parameters["original_max_position_embeddings"] = ORIGINAL
    if kind == "longrope":
        factors = 1 + torch.rand(2, dim // 2) * torch.tensor([[1], [50]])
        parameters["short_factor"], parameters["long_factor"] = factors.tolist()
    config = llama_config(dim, rope_type=kind, rope_theta=base, **parameters)

    options = {RENAMED.get(name, name): value for name, value in parameters.items()}
    options |= {"scaling": kind, "no_truncate": not options.pop("truncate", True)}
    if kind == "dynamic":
        options |= {"scaling": "dynamic_ntk", "original_length": ORIGINAL}
    for length in 1, ORIGINAL, ORIGINAL + 1, 100_000:
        rope = posenc.Rope(dim=dim, layout="half", base=base, sequence_length=length, **options)
        assert_same_schedule(rope, *ROPE_INIT_FUNCTIONS[kind](config, seq_len=length))


def test_ntk_is_dynamic_ntk_at_a_fixed_length():
    """transformers has no static NTK, but its dynamic one with factor 1 scales by length / L."""
    config = llama_config(64, rope_type="dynamic", rope_theta=1e4, factor=1.0)
    rope = posenc.Rope(dim=64, layout="half", scaling="ntk", factor=6)
    assert_same_schedule(rope, *ROPE_INIT_FUNCTIONS["dynamic"](config, seq_len=6 * ORIGINAL))


@pytest.mark.parametrize("start", [0, 131_000, 1_048_500, 10_485_700, 2**24 - 32, 2**32 - 64])
def test_float32_angles_follow_pytorch(start):
    embedding = LlamaRotaryEmbedding(llama_config(128, rope_type="default", rope_theta=5e5))
    q, ids = torch.randn(1, 2, 64, 128), start + torch.arange(64)[None]
    expected, _ = apply_rotary_pos_emb(q, q, *embedding(q, ids))
    pair_lengths = torch.hypot(*q.chunk(2, -1)).repeat(1, 1, 1, 2)

    def worst_error(float32_angles):
        rope = posenc.Rope(
            dim=128,
            layout="half",
            scaling="explicit",
            frequencies=embedding.inv_freq,
            float32_angles=float32_angles,
        )
        return ((rope.apply(q, dims="bhsd", offset=start) - expected).abs() / pair_lengths).max()

    assert worst_error(float32_angles=True) <= 1e-6
    if start:
        assert worst_error(float32_angles=False) > 1e-3

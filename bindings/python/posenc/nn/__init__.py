"""PyTorch modules and functions, for any device, with autograd, `torch.compile` and `torch.func`.

Importing this registers the operators `torch.ops.posenc`, which a strict export needs.
To replace a class of ITFormer, Cerebros or tiled.py without other changes, see `posenc.compat`.
"""

from ._attention import AlibiBias, QueryTemperature, RelativeBias, T5Bias
from ._embeddings import LearnablePositionalEmbedding, SinusoidalPositionalEncoding
from ._rotary import RotaryPositionalEncoding, rotate
from ._step import fused_step

__all__ = [
    "AlibiBias",
    "LearnablePositionalEmbedding",
    "QueryTemperature",
    "RelativeBias",
    "RotaryPositionalEncoding",
    "SinusoidalPositionalEncoding",
    "T5Bias",
    "fused_step",
    "rotate",
]

"""Transformer positional encodings from libposenc, on NumPy arrays and torch tensors.

The `torch.nn.Module`s are in `posenc.nn` and `posenc.compat`. Only those and `patch` import torch.
"""

from ._call import CallOptions
from .attention import (
    T5,
    Alibi,
    AlibiOptions,
    Rerope,
    ReropeOptions,
    T5Options,
    Temperature,
    TemperatureOptions,
)
from .config import Config, ConfigInfo, LayerInfo, families
from .embeddings import Learned, LearnedOptions, Sinusoidal, SinusoidalOptions
from .errors import (
    AllocationError,
    ConfigWarning,
    Error,
    FileError,
    InvalidError,
    RangeError,
    UnsupportedError,
)
from .machine import library_version, resolve_isa
from .parts import Blocks, Norm, RopePart
from .patching import Patch, patch, unpatch
from .rope import Rope, RopeInfo, RopeOptions, Tables
from .segments import Positions, PositionsInfo, Segment

__all__ = [
    "T5",
    "Alibi",
    "AlibiOptions",
    "AllocationError",
    "Blocks",
    "CallOptions",
    "Config",
    "ConfigInfo",
    "ConfigWarning",
    "Error",
    "FileError",
    "InvalidError",
    "LayerInfo",
    "Learned",
    "LearnedOptions",
    "Norm",
    "Patch",
    "Positions",
    "PositionsInfo",
    "RangeError",
    "Rerope",
    "ReropeOptions",
    "Rope",
    "RopeInfo",
    "RopeOptions",
    "RopePart",
    "Segment",
    "Sinusoidal",
    "SinusoidalOptions",
    "T5Options",
    "Tables",
    "Temperature",
    "TemperatureOptions",
    "UnsupportedError",
    "families",
    "library_version",
    "patch",
    "resolve_isa",
    "unpatch",
]

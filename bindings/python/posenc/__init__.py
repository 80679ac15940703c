"""Transformer positional encodings from libposenc, on NumPy's, torch's and DLPack's arrays.

The `torch.nn.Module`s are in `posenc.nn` and `posenc.compat`. Only those and `patch` import torch.
"""

from ._abi import (
    AlibiOptions,
    LearnedOptions,
    RelativeOptions,
    ReropeOptions,
    RopeOptions,
    SinusoidalOptions,
    T5Options,
    TemperatureOptions,
)
from ._call import CallOptions
from .attention import T5, Alibi, Rerope, Temperature
from .config import Config, ConfigInfo, LayerInfo, families
from .embeddings import Learned, Sinusoidal
from .errors import (
    AllocationError,
    ConfigWarning,
    DeviceError,
    Error,
    FileError,
    InvalidError,
    RangeError,
    UnsupportedError,
)
from .machine import library_version, resolve_isa
from .parts import Blocks, Norm, RopePart
from .patching import Patch, patch, unpatch
from .plans import Plan
from .relative import Relative
from .rope import Rope, RopeInfo, Tables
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
    "DeviceError",
    "FileError",
    "InvalidError",
    "LayerInfo",
    "Learned",
    "LearnedOptions",
    "Norm",
    "Patch",
    "Plan",
    "Positions",
    "PositionsInfo",
    "RangeError",
    "Relative",
    "RelativeOptions",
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

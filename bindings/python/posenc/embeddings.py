"""Encodings that are added to embeddings."""

from typing import Required, Unpack

from . import _abi
from ._enums import Order
from ._handle import Additive, HandleOptions, Trainable
from ._views import Array


class SinusoidalOptions(HandleOptions, total=False):
    """The fields of `posenc_sinusoidal_options`."""

    dim: Required[int]
    order: Order
    base: float
    cache_positions: int
    exponent_shift: float
    input_scale: float
    zero_pad: bool


class Sinusoidal(Additive):
    """Sines and cosines of any position, negative and fractional ones too."""

    _variant = "sinusoidal"
    _options_struct = _abi.SinusoidalOptions

    def __init__(self, **options: Unpack[SinusoidalOptions]) -> None:
        super().__init__(options)


class LearnedOptions(HandleOptions, total=False):
    """The fields of `posenc_learned_options`."""

    dim: int
    max_positions: int
    row_offset: int
    input_scale: float


class Learned(Trainable):
    """A table of positions: borrowed [rows, dim] `weights`, or its own that starts as sinusoids."""

    _variant = "learned"
    _options_struct = _abi.LearnedOptions

    def __init__(self, weights: "Array | None" = None, **options: Unpack[LearnedOptions]) -> None:
        super().__init__(weights, options)

"""Encodings that are added to embeddings."""

import ctypes
from typing import Any, Required, Unpack

from . import _abi, _structs
from ._call import Integers
from ._enums import Interpolation, Order
from ._handle import Additive, HandleOptions, Trainable
from ._views import Array, check_no_gradient, is_tensor, mark_written, new_like, view


class SinusoidalOptions(HandleOptions, total=False):
    """The fields of `posenc_sinusoidal_options`."""

    dim: Required[int]
    order: Order
    base: float
    cache_positions: int
    exponent_shift: float
    input_scale: float
    zero_pad: bool
    position_offset: int
    padding_position: int
    has_padding: bool
    axis_count: int
    axis_dims: Integers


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
    padding_position: int
    has_padding: bool
    interpolation: Interpolation
    grid_height: int
    grid_width: int
    align_corners: bool
    antialias: bool


class Learned(Trainable):
    """A table of positions: borrowed [rows, dim] `weights`, or its own that starts as sinusoids."""

    _variant = "learned"
    _options_struct = _abi.LearnedOptions

    def __init__(self, weights: "Array | None" = None, **options: Unpack[LearnedOptions]) -> None:
        super().__init__(weights, options)

    def resample(self, height: int, width: int, out: "Array | None" = None) -> Any:
        """Writes and returns the [class tokens + height × width, dim] table for another grid."""
        height = _structs.integer("height", height, ctypes.c_int64)
        width = _structs.integer("width", width, ctypes.c_int64)
        table = self.weights
        if is_tensor(table):
            check_no_gradient("weights", table)
        if out is None:
            patches = self._options.get("grid_height", 0) * self._options.get("grid_width", 0)
            rows = len(table) - patches + max(height, 0) * max(width, 0)
            out = new_like(table, (rows, table.shape[1]))
        self._invoke("resample", height, width, view("out", out, "sd", "write"))
        mark_written(out)
        return out

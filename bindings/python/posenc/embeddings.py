"""Encodings that are added to embeddings."""

from typing import Any, Unpack

from ._abi import LearnedOptions, SinusoidalOptions
from ._handle import Additive, Trainable
from ._library import Functions
from ._views import Array, output, view


class Sinusoidal(Additive):
    """Sines and cosines of any position, negative and fractional ones too."""

    _c, _dims = Functions("posenc_sinusoidal_"), ".bsd"

    def __init__(self, **options: Unpack[SinusoidalOptions]) -> None:
        super().__init__("sinusoidal", SinusoidalOptions, options)


class Learned(Trainable):
    """A table of positions: borrowed [rows, dim] `weights`, or its own that starts as sinusoids."""

    _c, _dims = Functions("posenc_learned_"), ".bsd"

    def __init__(self, weights: "Array | None" = None, **options: Unpack[LearnedOptions]) -> None:
        super().__init__("learned", LearnedOptions, options, weights)

    def resample(self, height: int, width: int, out: "Array | None" = None) -> Any:
        """Writes and returns the [class tokens + height × width, dim] table for another grid."""
        self._loan.renew()
        table = view("weights", self.weights, "sd")
        patches = self._options.get("grid_height", 0) * self._options.get("grid_width", 0)
        rows = table.seq - patches + max(height, 0) * max(width, 0)
        out, target = output("out", out, table, "sd", (rows, table.dim))
        self._c.resample(self._open_pointer(), height, width, target)
        return out

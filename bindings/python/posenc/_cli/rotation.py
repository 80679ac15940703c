"""A candidate rotation, and how far a dump is from it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..rope import RopeInfo
from .dumps import Dump
from .pairing import Options, Pairing, changed, handle
from .precision import FLOAT32, Precision, Values

# A value may be off by this many roundings: the input's, the table's, the product's and the sum's.
MOST_ROUNDINGS = 4


def float32_error(angles: Values, frequencies: Values) -> Values:
    """The usual error of each pair's angles, in code that works them out in float32.

    An exponential's error grows with its argument, and ggml multiplies up from pair to pair.
    """
    exponents = np.abs(np.log(np.maximum(np.abs(frequencies), 1e-12)))
    relative = FLOAT32.unit * (1 + 2 * exponents + np.arange(len(frequencies)) / 2)
    error: Values = np.abs(angles) * relative
    return error


def consecutive(offset: int, tokens: int) -> Values:
    return np.arange(offset, offset + tokens).reshape(1, -1, 1)


@dataclass(frozen=True)
class Residual:
    """The errors of a dump's values, each relative to the length of its pair."""

    errors: Values
    roundings: Values  # the errors, in units of the rounding that is allowed for

    @property
    def wrong(self) -> Values:
        return ~(self.roundings <= MOST_ROUNDINGS)

    @property
    def fits(self) -> bool:
        """Whether no value is wrong, and no channel is a little off throughout."""
        typical = np.sqrt(np.mean(np.square(self.roundings), axis=(0, 1, 2)))
        return not self.wrong.any() and typical.max() <= 1 + 3 / self.roundings[..., 0].size ** 0.5

    def summary(self) -> dict[str, float]:
        errors = np.nan_to_num(self.errors.astype(float), nan=1, posinf=1)
        return {"rms": float(np.sqrt(np.mean(errors**2))), "max": float(errors.max())}


@dataclass(frozen=True, eq=False)
class Rotation:
    """Keywords of `Rope`, and positions as [batch or 1, seq, axes or 1]."""

    options: Options
    positions: Values
    overrides: Options = field(default_factory=dict)  # of what the library resolves the options to
    angle_precision: Precision | None = None  # to which the angles were rounded

    @cached_property
    def info(self) -> RopeInfo:
        return replace(handle(self.options).describe(), **self.overrides)

    @property
    def pairing(self) -> Pairing:
        return Pairing.of(self.options)

    @property
    def frequencies(self) -> Values:
        return np.array(self.info.frequencies)

    @cached_property
    def angles(self) -> Values:
        """As [batch or 1, seq, pairs]."""
        ids = np.broadcast_to(self.positions, (*self.positions.shape[:2], self.info.axis_count))
        angles: Values = ids[..., list(self.info.pair_axes)] * self.frequencies
        return self.angle_precision.round(angles) if self.angle_precision else angles

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=changed(self.options, changes))

    def overriding(self, **resolved: Any) -> Self:
        return replace(self, overrides=self.overrides | resolved)

    def residual(self, dump: Dump, float32_angles: bool = True) -> Residual:
        """Allows for the dump's rounding, and if asked for angles worked out in float32."""
        expected, lengths = dump.before.copy(), np.abs(dump.before)
        # A quantised store rounds once, so it is allowed less than a chain of 16-bit steps.
        noise = dump.noise * (0.7 if dump.precision.quantised else 1)
        allowed = np.full((*self.positions.shape[:2], 1, dump.dim), noise, np.float32)
        if self.options["layout"] != "none":
            channels, amplitude = self.pairing.channels, self.info.amplitude
            by_cos, by_sin, pairs = self.pairing.terms(dump.before)
            angles = self.angles[:, :, None]
            cos, sin = ((amplitude * f(angles)).astype(np.float32) for f in (np.cos, np.sin))
            expected[..., channels] = cos[..., pairs] * by_cos + sin[..., pairs] * by_sin
            lengths[..., channels] = amplitude * np.hypot(by_cos, by_sin)
            if float32_angles:
                allowed[..., channels] += float32_error(angles, self.frequencies)[..., pairs]
        errors = np.abs(dump.after - expected) / (lengths + dump.smallest)
        return Residual(errors, errors / allowed)

    def fits(self, dump: Dump, float32_angles: bool = True) -> bool:
        """Tries a few tokens of one head first, which is where most candidates fail."""
        few = np.s_[:, :: dump.tokens // 32 + 1]
        probe = replace(self, positions=self.positions[few])
        if probe.residual(dump[*few, -1:], float32_angles).wrong.any():
            return False
        return self.residual(dump, float32_angles).fits

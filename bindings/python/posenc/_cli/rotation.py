"""A candidate rotation, run by the library and compared with a dump."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..rope import RopeInfo
from .dumps import Dump
from .pairing import Options, Pairing, apply_tables, handle
from .precision import FLOAT32, Precision, Values


def float32_slack(frequencies: Values) -> Values:
    """The usual relative error of each pair's angles, in code that works them out in float32.

    An exponential's error grows with its argument, and ggml multiplies up from pair to pair.
    """
    exponents = np.abs(np.log(np.maximum(np.abs(frequencies), 1e-12)))
    slack: Values = FLOAT32.unit * (1 + 2 * exponents + np.arange(len(frequencies)) / 2)
    return slack


def consecutive(offset: int, tokens: int) -> Values:
    return np.arange(offset, offset + tokens).reshape(1, -1, 1)


@dataclass(frozen=True)
class Residual:
    """The errors of a dump's values, each relative to the length of its pair."""

    errors: Values
    roundings: Values  # the same, in units of the rounding that is allowed for

    @property
    def wrong(self) -> Values:
        """Four roundings: the input's, the table's, the product's and the sum's."""
        return ~(self.roundings <= 4)

    @property
    def wrong_channels(self) -> Values:
        """Also those that are a little off throughout."""
        count = self.roundings[..., 0].size
        typical = np.sqrt(np.mean(np.square(self.roundings), axis=(0, 1, 2)))
        channels: Values = self.wrong.any(axis=(0, 1, 2)) | (typical > 1 + 3 / np.sqrt(count))
        return channels

    @property
    def fits(self) -> bool:
        return not self.wrong_channels.any()

    def summary(self) -> dict[str, float]:
        errors = np.nan_to_num(self.errors.astype(float), nan=1, posinf=1)
        return {"rms": float(np.sqrt(np.mean(errors**2))), "max": float(errors.max())}


@dataclass(frozen=True, eq=False)
class Rotation:
    """Keywords of `Rope`, and positions as [batch or 1, seq, axes or 1]."""

    options: Options
    positions: Values
    angle_precision: Precision | None = None  # to which the angles were rounded

    @cached_property
    def info(self) -> RopeInfo:
        return handle(self.options).describe()

    @property
    def frequencies(self) -> Values:
        return np.array(self.info.frequencies)

    @property
    def ids(self) -> Values:
        shape = *self.positions.shape[:2], self.info.axis_count
        return np.ascontiguousarray(np.broadcast_to(self.positions, shape), float)

    @property
    def angles(self) -> Values:
        angles: Values = self.ids[..., list(self.info.pair_axes)] * self.frequencies
        return self.angle_precision.round(angles) if self.angle_precision else angles

    def with_options(self, **changes: object) -> Self:
        """None removes an option."""
        options = {k: v for k, v in (self.options | changes).items() if v is not None}
        return replace(self, options=options)

    def with_frequencies(self, frequencies: Values) -> Self:
        options = Pairing.of(self.options).options() | {
            "scaling": "explicit",
            "frequencies": frequencies.tolist(),
        }
        if self.info.amplitude != 1:
            options["amplitude"] = self.info.amplitude
        if self.info.axis_count > 1:
            axes = {"axis_count": self.info.axis_count, "pair_axes": self.info.pair_axes}
            options |= {"axis_layout": "explicit"} | axes
        return replace(self, options=options)

    def apply(self, x: Values) -> Values:
        rope = handle(self.options)
        if self.angle_precision:
            factors = self.info.amplitude * np.exp(1j * self.angles)
            return apply_tables(rope, x, factors.real, factors.imag)
        return rope.apply(x, dims="bshd", ids=self.ids)

    def residual(self, dump: Dump, float32_angles: bool = True) -> Residual:
        """Allows for the dump's rounding, and if asked for angles worked out in float32."""
        lengths = np.abs(dump.before)
        # A quantised store rounds once, so it is allowed less than a chain of 16-bit steps.
        noise = dump.noise * (0.7 if dump.precision.quantised else 1)
        allowed = np.full((*self.positions.shape[:2], 1, dump.dim), noise, np.float32)
        if self.options["layout"] != "none":
            pairing = Pairing.of(self.options)
            cosine, sine, pairs = pairing.terms(dump.before)
            lengths[..., pairing.channels] = self.info.amplitude * np.hypot(cosine, sine)
            if float32_angles:
                slack = np.abs(self.angles) * float32_slack(self.frequencies)
                allowed[..., pairing.channels] += slack[:, :, None, pairs]
        errors = np.abs(dump.after - self.apply(dump.before)) / (lengths + dump.smallest)
        return Residual(errors, errors / allowed)

    def fits(self, dump: Dump, float32_angles: bool = True) -> bool:
        """Tries one head first, which is where most candidates fail."""
        return all(self.residual(d, float32_angles).fits for d in (dump.sample(1), dump))

"""From measured turns to each pair's frequency and phase, and from those to an offset.

A pair's angle is (offset + token) × frequency, a line. Its slope gives the frequency, whatever
the offset. Its height is known only up to whole turns, but the pairs together fix the offset, as
the hands of a clock fix the time.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .pairing import Turns
from .precision import Values

UNKNOWN = 10.0  # an error, in radians, that says nothing of an angle


def wrap(angles: Values) -> Values:
    wrapped: Values = angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
    return wrapped


@dataclass(frozen=True)
class Lines:
    """For each pair a slope, and its phase at token `centre`, with their standard errors."""

    slope: Values
    slope_error: Values
    centre: Values
    phase: Values
    phase_error: Values
    scatter: Values  # of single tokens about the line
    noise: Values  # the most of that scatter that rounding explains
    amplitude: float
    amplitude_error: float
    direction: int = 1  # -1 if the slopes and phases are those of the dump, negated

    def forward(self) -> Self:
        """The lines, mirrored if they turn backward, since no formula has negative frequencies."""
        sign = -1 if self.slope[0] < -4 * self.slope_error[0] else 1
        return replace(self, slope=sign * self.slope, phase=sign * self.phase, direction=sign)

    def frequencies_at(self, offset: int) -> tuple[Values, Values]:
        """The best frequencies that follow no formula, and their errors."""
        position = offset + self.centre
        information = self.slope_error**-2 + (position / self.phase_error) ** 2
        excess = wrap(self.phase - position * self.slope)
        return self.slope + excess * position / self.phase_error**2 / information, information**-0.5


def fit_lines(turns: Turns, noise: float) -> Lines:
    """For one sequence, whose values are rounded by `noise`."""
    weights = turns.weights[0] + 1e-30
    phasors = np.exp(1j * np.angle(turns.factors[0]))
    tokens, pairs = phasors.shape
    total = weights.sum(0)
    index = np.arange(tokens)[:, None]
    centre = (weights * index).sum(0) / total
    distance = index - centre

    # The lag doubles, so that the slope from the previous lag can always count the whole turns.
    slope, lag = np.zeros(pairs), 1
    while lag <= tokens // 2:
        steps = phasors[lag:] * phasors[:-lag].conj() * np.minimum(weights[lag:], weights[:-lag])
        slope += wrap(np.angle(steps.sum(0)) - lag * slope) / lag
        lag *= 2
    level = phasors * np.exp(-1j * slope * distance)
    phase = np.angle((weights * level).sum(0))
    left = wrap(np.angle(level) - phase)
    leverage = (weights * distance**2).sum(0) + 1e-60
    tilt, lift = (weights * distance * left).sum(0) / leverage, (weights * left).sum(0) / total
    slope, phase, left = slope + tilt, phase + lift, left - lift - tilt * distance

    variance = (weights * left**2).sum(0) / max(tokens - 2, 1)
    scatter = np.sqrt(variance * tokens / total)
    if tokens < 32:  # too few for a pair to know its own noise
        variance = np.lib.stride_tricks.sliding_window_view(np.pad(variance, 2), 5).max(1)
    variance = np.maximum(variance, (0.4 * noise) ** 2)
    # A pair that is small beside an integer type's step has less weight, and more noise.
    own = noise * np.sqrt(np.maximum(tokens / total, 1))
    # A pair that hardly moves is rounded the same way in every token, which no average removes.
    bias = 0.3 * own / np.sqrt(1 + tokens * np.minimum(np.abs(slope) / own, 1))
    # Float32 angles have such a bias too, where a step is nearly a whole number of last places.
    fast = np.abs(slope) > np.abs(slope).max() / 4
    excess = np.sqrt(np.maximum(scatter**2 - own**2, 0))[fast] / np.abs(slope[fast])
    bias = np.hypot(bias, 0.5 * excess.max(initial=0) * slope)
    slope_error = np.sqrt(variance / leverage + 12 * (bias / tokens) ** 2)
    phase_error = np.sqrt(variance / total + bias**2)
    return Lines(
        slope,
        np.minimum(slope_error, UNKNOWN),
        centre,
        phase,
        np.minimum(phase_error, UNKNOWN),
        scatter,
        own,
        turns.amplitude,
        0.25 * noise * turns.amplitude,
    )


def find_offsets(
    frequencies: Values, errors: Values, phase: Values, phase_error: Values, centre: Values
) -> list[tuple[int, float]]:
    """The likeliest offsets, best first, each with the log of its odds against mere chance.

    Halves ranges of offsets, and drops those in which some pair cannot reach its phase. Slow pairs
    rule out wide ranges, and faster ones join in as the ranges narrow.
    """

    def misses(offsets: Values, pairs: Values | slice) -> tuple[Values, Values]:
        positions = offsets[:, None] + centre[pairs]
        miss = np.abs(wrap(positions * frequencies[pairs] - phase[pairs]))
        return miss, np.sqrt(phase_error[pairs] ** 2 + (positions * errors[pairs]) ** 2)

    def oddness(offsets: Values) -> Values:
        prior: Values = 1.5 * np.log(2 + np.abs(offsets)) + 3 * (offsets < 0)
        return prior

    width, kept = 2**31, 2**17 // max(int(np.sum(np.abs(frequencies) > errors)), 4)
    starts = np.array([-width, 0, width])
    while width > 1:
        width //= 2
        starts = np.concatenate([starts, starts + width])
        reach = np.abs(frequencies) * (width - 1) / 2
        useful = reach < np.pi
        miss, error = misses(starts + (width - 1) / 2, useful)
        starts = starts[(miss <= reach[useful] + 6 * error + 3 * errors[useful] * width).all(1)]
        starts = starts[np.argsort(oddness(starts))[: max(kept, 1024)]]
    miss, error = misses(starts, slice(None))
    chance = np.sqrt(2 * np.pi)
    odds = np.where(error < chance, np.log(chance / error) - (miss / error) ** 2 / 2, 0).sum(1)
    odds -= oddness(starts)
    return [(int(starts[i]), float(odds[i])) for i in np.argsort(-odds)[:4]]

"""The formulas that `identify` tries, simplest first, each fitted to the pairs' slopes.

NTK scaling only changes the base, and LongRoPE is a list of frequencies, so neither is here.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .angles import Lines, wrap
from .fitting import Fit, roundings
from .pairing import Options


def _start(lines: Lines, pairing: Options, **values: object) -> Fit:
    """Takes the base from the fastest pairs, which scalings leave alone or slow down alike."""
    pairs = len(lines.slope)
    step = max(pairs // 16, 1)
    base = 1e4
    if pairs > 1 and lines.slope[0] > lines.slope[step] > 0:
        base = np.exp(min(np.log(lines.slope[0] / lines.slope[step]) * pairs / step, 60))
    values = {"base": float(base)} | values | {"amplitude": lines.amplitude}
    free = tuple(name for name, value in values.items() if isinstance(value, float))
    return Fit(lines, pairing | values, free)


def _roughly(fit: Fit) -> Fit:
    """Raises the errors to 2%, so that a search from afar is not caught on a ramp's kink."""
    error = np.hypot(fit.lines.slope_error, 0.02 * fit.lines.slope)
    return replace(fit, lines=replace(fit.lines, slope_error=error))


def _solve(start: Fit) -> Fit:
    return replace(_roughly(start).solved(), lines=start.lines).solved()


def _linear_factor(lines: Lines) -> float:
    return 1 / max(float(lines.slope[0]), 1e-9)


def plain(lines: Lines, pairing: Options) -> Iterator[Fit]:
    start = _start(lines, pairing)
    yield _solve(start if len(lines.slope) > 1 else start.fix(base=None))


def plain_from_one_token(lines: Lines, pairing: Options) -> Iterator[Fit]:
    """One token has no slopes. But the steps between its slow pairs' angles are geometric too."""
    steps = wrap(np.diff(lines.phase[::-1]))
    steps = steps[: np.argmax(np.append(np.abs(steps) > 2, True))]
    (seen,) = np.nonzero(steps > 4 * lines.phase_error.min())
    bases = [1e4]
    if len(seen) > 1:
        growth = np.polyfit(seen, np.log(steps[seen]), 1, w=steps[seen])[0]
        bases += roundings(float(np.exp(np.clip(growth * len(lines.phase), 0, 60))))[:5]
    for base in dict.fromkeys(bases):
        yield _start(lines, pairing).fix(base=base)


def linear(lines: Lines, pairing: Options) -> Iterator[Fit]:
    yield _solve(_start(lines, pairing, scaling="linear", factor=_linear_factor(lines)))


def proportional(lines: Lines, pairing: Options) -> Iterator[Fit]:
    pairs = len(lines.slope)
    moved = (lines.slope > 4 * lines.slope_error) | (np.abs(lines.phase) > 4 * lines.phase_error)
    turning = int(np.flatnonzero(moved).max(initial=0)) + 1
    if 1 < turning < pairs:
        candidates = [*roundings(turning / pairs), (turning + 0.5) / pairs]
        fraction = next(each for each in candidates if int(each * pairs) == turning)
        start = _start(lines, pairing, scaling="proportional", factor=_linear_factor(lines))
        yield _solve(start.fix(fraction=fraction, factor=None))
        yield _solve(start.fix(fraction=fraction))


def _ramps(lines: Lines, pairing: Options, end: str, ratio: float, **fixed: object) -> list[Fit]:
    """Fits of a ramp that spans about `ratio` in wavelength, best first."""
    if len(lines.slope) < 4 or abs(lines.slope[0] - 1) > 6 * lines.slope_error[0] + 1e-6:
        return []
    start = _start(lines, pairing, **fixed, factor=4.0, original_length=4096.0, **{end: ratio})
    rough = _roughly(start)
    grid = [
        rough.set(factor=factor, original_length=2.0**power)
        for factor, power in itertools.product((1.5, 4.0, 12.0, 40.0), range(5, 22))
    ]
    fits = []
    for point in sorted(grid, key=lambda fit: fit.cost)[:3]:
        fits.append(_solve(replace(point, lines=lines)))
        if fits[-1].plausible:
            break
    return sorted(fits, key=lambda fit: fit.cost)


def llama3(lines: Lines, pairing: Options) -> Iterator[Fit]:
    yield from _ramps(lines, pairing, "high_frequency_factor", 4.0, scaling="llama3")[:1]


def yarn(lines: Lines, pairing: Options) -> Iterator[Fit]:
    """A ramp that is rounded to whole pairs has no gradient, so it starts from a free one."""
    for free in _ramps(lines, pairing, "beta_fast", 32.0, scaling="yarn", no_truncate=True)[:1]:
        values = free.options()
        length, beta = values["original_length"], values["beta_fast"]
        pair = values["base"] ** (1 / len(lines.slope))  # the ratio of neighbouring wavelengths
        rounded = free.set(no_truncate=None)
        between_ends, by_slow_end = length * (32 / beta) ** 0.5, length / pair**0.5
        for guess in between_ends, by_slow_end:
            yield rounded.fix(original_length=max(round(guess), 1), beta_fast=None).solved()
        yield free.fix(beta_fast=None).solved()
        yield rounded.fix(
            original_length=max(round(by_slow_end), 1), beta_fast=beta / pair
        ).solved()
        yield free


Formula = Callable[[Lines, Options], Iterator[Fit]]
# Those of one rank are equally simple.
RANKS: list[list[Formula]] = [[plain], [linear], [proportional], [llama3, yarn]]

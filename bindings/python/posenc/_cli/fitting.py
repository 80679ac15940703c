"""Fits a scaling's parameters, and the offset, to the lines of a dump's pairs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from .angles import UNKNOWN, Lines, wrap
from .pairing import Options, changed, handle
from .precision import Values
from .rotation import float32_error

# A ramp's ends are given in turns for each original length.
_RAMPS = {
    "llama3": {"low_frequency_factor": 1.0, "high_frequency_factor": 4.0},
    "yarn": {"beta_slow": 1.0, "beta_fast": 32.0},
}
_LIMITS = {
    "base": (1.001, 1e30),
    "factor": (1e-3, 1e9),
    "original_length": (1, 2**31),
    "high_frequency_factor": (1, 1e9),
    "beta_fast": (1, 1e9),
    "amplitude": (1e-30, 1e30),
}
# How much worse a rounder number may fit: 3.7 standard errors.
_ROUNDING_COSTS = 14
_STEP = 2.0**-26  # of a finite difference


def roundings(value: float, binary: bool = False) -> list[float]:
    """Numbers ever nearer to `value`, roundest first. Lengths tend to be round in `binary`."""
    numbers = [(3.3 * digits, float(f"{value:.{digits}g}")) for digits in range(1, 14)]
    if binary:
        steps = 2.0 ** (np.floor(np.log2(value)) - np.arange(8))
        numbers += [(bits, step * round(value / step)) for bits, step in enumerate(steps.tolist())]
        numbers = [(cost, round(number)) for cost, number in numbers]
    return list(dict.fromkeys(number for _, number in sorted(numbers)))


@dataclass(frozen=True, eq=False)
class Fit:
    """Options, and an "offset" among them, of which the `free` ones are being estimated."""

    lines: Lines
    values: Options
    free: tuple[str, ...]
    float32_angles: bool = True  # whether their error is allowed for
    phases: Values | None = None  # with their whole turns; NaN where those are not counted yet

    def set(self, **changes: object) -> Self:
        return replace(self, values=changed(self.values, changes))

    def fix(self, **changes: object) -> Self:
        return replace(self.set(**changes), free=tuple(n for n in self.free if n not in changes))

    @property
    def offset(self) -> float:
        return float(self.values.get("offset", 0))

    def options(self) -> Options:
        options = {name: value for name, value in self.values.items() if name != "offset"}
        for name in options.keys() & _LIMITS:
            options[name] = min(max(options[name], _LIMITS[name][0]), _LIMITS[name][1])
        if length := options.get("original_length"):
            # The library's length is whole, so the ramp's ends take up any fraction.
            options["original_length"] = whole = round(length)
            if whole != length:
                for name, default in _RAMPS[options["scaling"]].items():
                    options[name] = options.get(name, default) * whole / length
        return options

    @cached_property
    def prediction(self) -> Values:
        """Each pair's slope, each pair's phase, and the amplitude."""
        info = handle(self.options()).describe()
        slopes = np.array(info.frequencies)
        return np.concatenate(
            [slopes, (self.offset + self.lines.centre) * slopes, [info.amplitude]]
        )

    @property
    def frequencies(self) -> Values:
        return self.prediction[: len(self.lines.slope)]

    @cached_property
    def _data(self) -> tuple[Values, Values]:
        """What `prediction` should be, and the weight of each entry."""
        lines = self.lines
        phases = np.full_like(lines.slope, np.nan) if self.phases is None else self.phases
        measured = np.concatenate([lines.slope, phases, [lines.amplitude]])
        slope_error = np.hypot(lines.slope_error, self._drift(lines.slope, lines.slope))
        phase_error = np.hypot(lines.phase_error, self._drift(phases, self.frequencies))
        errors = slope_error, phase_error, np.array([lines.amplitude_error])
        return np.nan_to_num(measured), np.nan_to_num(1 / np.concatenate(errors))

    def _drift(self, angles: Values, frequencies: Values) -> Values:
        return self.float32_angles * float32_error(angles, frequencies)

    @property
    def cost(self) -> float:
        """χ², the sum of the squared misses in standard errors."""
        measured, weights = self._data
        return float(np.sum(((self.prediction - measured) * weights) ** 2))

    @property
    def plausible(self) -> bool:
        count = np.count_nonzero(self._data[1])
        return bool(self.cost <= count + 6 * np.sqrt(2 * count) + _ROUNDING_COSTS)

    def _moved(self, point: Values) -> Self:
        """Every free value is 1 where it stands now, and moves in proportion to its size."""
        steps = dict(zip(self.free, np.clip(point - 1, -20, 20).tolist(), strict=True))
        values = {name: self.values[name] * float(np.exp(step)) for name, step in steps.items()}
        if "offset" in steps:
            values["offset"] = self.offset + steps["offset"] * self._size("offset")
        return self.set(**values)

    def _size(self, name: str) -> float:
        return abs(self.offset) + 100 if name == "offset" else float(self.values[name])

    def solved(self) -> Self:
        if not self.free:
            return self
        measured, weights = self._data

        def misses(point: Values) -> Values:
            return np.asarray((self._moved(point).prediction - measured) * weights)

        start = np.ones(len(self.free))
        result = least_squares(misses, start, method="lm", xtol=1e-14, ftol=1e-4, max_nfev=40)
        return self._moved(result.x)

    @cached_property
    def _spread(self) -> tuple[Values, Values]:
        """The standard errors of the free values, relative to their sizes, and of `prediction`."""
        count = len(self.free)
        if not count:
            return np.zeros(0), np.zeros_like(self.prediction)
        moved = [self._moved(1 + step).prediction for step in _STEP * np.eye(count)]
        jacobian = (np.array(moved) - self.prediction).T / _STEP
        # The identity stands for knowing each value's order of magnitude.
        rows = np.vstack([jacobian * self._data[1][:, None], np.eye(count)])
        root = np.linalg.inv(np.linalg.qr(rows, mode="r"))
        return np.linalg.norm(root, axis=1), np.linalg.norm(jacobian @ root, axis=1)

    def errors(self) -> dict[str, float]:
        """The standard error of each free value."""
        spread = zip(self.free, self._spread[0].tolist(), strict=True)
        return {name: error * self._size(name) for name, error in spread}

    @property
    def frequency_errors(self) -> Values:
        drift = self._drift(self.frequencies, self.frequencies)
        errors: Values = np.hypot(self._spread[1][: len(drift)], drift)
        return errors

    def at_offset(self, offset: int) -> Self:
        """Brings in the phases, each when the fit has become good enough to count its turns."""
        fit, pairs = self.set(offset=offset), len(self.lines.slope)
        counted = np.zeros(pairs, bool)
        while not counted.all():
            doubt = fit._spread[1][pairs:-1]
            counted |= doubt <= max(0.5, 2 * doubt[~counted].min())
            expected = fit.prediction[pairs:-1]
            phases = expected + wrap(self.lines.phase - expected)
            known = counted & (self.lines.phase_error < UNKNOWN)
            fit = replace(fit, phases=np.where(known, phases, np.nan)).solved()
        return fit

    def _at_whole_offset(self) -> Self:
        return replace(self.fix(offset=round(self.offset)).solved(), free=self.free)

    def rounded(self, stepwise: Collection[str] = ()) -> Self:
        """With the defaults, and then the roundest numbers, that fit about as well.

        The `stepwise` values are not free, since small changes of them have no effect.
        """
        best = self._at_whole_offset()
        limit = min(best.cost, self.cost + _ROUNDING_COSTS) + _ROUNDING_COSTS

        estimate = best
        drift = self._drift(best.frequencies, best.frequencies)

        def fits(trial: Self) -> bool:
            # Errors of float32 can add up to what looks like another base, as ggml's do.
            near = np.abs(trial.frequencies - estimate.frequencies) <= drift
            miss = abs(trial.prediction[-1] - self.lines.amplitude)
            same = trial.offset == estimate.offset and miss <= 4 * self.lines.amplitude_error
            return trial.cost <= limit or bool(near.all() and same and trial.plausible)

        def first_that_fits(fit: Self, name: str, numbers: list[float | None]) -> Self:
            trials = (fit.fix(**{name: n}).solved()._at_whole_offset() for n in numbers)
            return next((trial for trial in trials if fits(trial)), fit)

        for name in "amplitude", "high_frequency_factor", "beta_fast":
            if name in best.free:
                best = first_that_fits(best, name, [None])
        for name in (*best.free, *stepwise):
            if name != "offset":
                value, reach = best.values[name], 6 * best.errors().get(name, np.inf)
                numbers = roundings(value, binary=name == "original_length")
                near = [n for n in numbers if abs(n - value) <= reach + 2e-5 * value]
                best = first_that_fits(best, name, [*near[:8]])
        return best

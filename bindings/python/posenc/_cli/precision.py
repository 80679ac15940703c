"""Recognises the type that a tensor was stored in by its values, since it is often widened."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Precision:
    """A rounding moves a value by at most `unit` times the sum of its size and `smallest`."""

    name: str
    unit: float
    smallest: Any = 2.0**-126  # a number, or one for each value where scales differ
    quantised: bool = False

    def round(self, values: Values) -> Values:
        fraction, exponent = np.frexp(values)
        rounded: Values = np.ldexp(np.rint(fraction / self.unit) * self.unit, exponent)
        return rounded


BFLOAT16 = Precision("bfloat16", 2.0**-8)
FLOAT16 = Precision("float16", 2.0**-11, 2.0**-14)
FLOAT32 = Precision("float32", 2.0**-24)

# How far a code may be from a whole number, once it has been scaled and rounded to 16 bits.
_BLUR = 0.13


def float_precision(values: Values) -> Precision:
    narrow = BFLOAT16, FLOAT16
    return next((p for p in narrow if np.array_equal(p.round(values), values, True)), FLOAT32)


def _groupings(sizes: Values) -> Iterator[Values]:
    """Views of [batch, seq, heads, dim], whose last axis holds values that may share a scale."""
    dim = sizes.shape[3]
    for width in (width for width in range(min(dim, 32), dim + 1) if dim % width == 0):
        yield sizes.reshape(*sizes.shape[:3], -1, width)
    yield sizes.reshape(-1, *sizes.shape[2:]).transpose(1, 2, 0)  # a channel of all the tokens


def _are_codes(codes: Values) -> Values:
    whole: Values = (np.abs(codes - np.rint(codes)) < _BLUR).all(-1)
    return whole


def _levels(groups: Values) -> Iterator[Values]:
    """Guesses the code of each group's largest size: Q4_0's, int8's, then one from its gaps."""
    gaps = np.diff(np.sort(groups), prepend=0)
    counted = np.rint(groups.max(-1) / np.where(gaps > 0, gaps, np.inf).min(-1))
    yield from (np.full_like(counted, levels) for levels in (8, 127))
    yield np.where(counted <= 128, counted, 127)


def _quantised(groups: Values, is_int: bool) -> tuple[str, float, Values] | None:
    """The type's name and unit, and each group's `smallest`, if nearly all groups are on a grid."""
    peak = groups.max(-1)
    least = np.where(groups > 0, groups, peak[..., None]).min(-1)
    # A few values, or values that are all alike, lie on a grid by chance.
    telling = ((groups > 0).sum(-1) >= 12) & (peak >= 3 * least)
    trial = groups[telling][:: telling.sum() // 256 + 1]
    if not len(trial):
        return None
    ratios = trial / trial.max(-1, keepdims=True)
    if is_int:
        for kind, levels in enumerate(_levels(trial)):
            if _are_codes(ratios * levels[:, None]).mean() > 0.9:
                name = ("q4_0", "q8_0" if groups.shape[-1] == 32 else "int8", "int8")[kind]
                steps, most = peak / np.maximum(list(_levels(groups))[kind], 1), np.median(levels)
                return name, float(0.5 / most), steps * most
        return None
    for name, bits in ("float8_e5m2", 3), ("float8_e4m3fn", 4):
        significands = range(2 ** (bits - 1), 2**bits)  # that the largest value may have
        codes = (np.frexp(ratios * significand)[0] * 2**bits for significand in significands)
        if np.any([_are_codes(each) for each in codes], 0).mean() > 0.9:
            # The step between subnormal values is at most the least value.
            return name, 2.0**-bits, np.minimum(least * 2 ** (bits - 1), peak / 8)
    return None


def precision_of(values: Values) -> Precision:
    """For [batch, seq, heads, dim]. Quantised values may have been multiplied by their scales."""
    sizes = np.abs(np.nan_to_num(values, posinf=0, neginf=0), order="C")
    smallest = np.empty_like(sizes)
    for is_int in True, False:
        for groups, target in zip(_groupings(sizes), _groupings(smallest), strict=True):
            if found := _quantised(groups, is_int):
                target[...] = found[2][..., None] + FLOAT32.smallest
                return Precision(*found[:2], smallest, quantised=True)
    return float_precision(values)

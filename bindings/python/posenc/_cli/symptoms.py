"""Describes a dump that no one rotation explains, by where and how it is wrong."""

from dataclasses import replace

import numpy as np

from ..parts import RopePart
from .angles import UNKNOWN, find_offsets
from .dumps import Dump
from .pairing import handle, measure_turns
from .precision import FLOAT32, Values
from .rotation import Rotation, float32_error
from .wording import listed


def find_shifts(model: Rotation, dump: Dump) -> list[int]:
    """The distances by which all positions may be off."""
    turns = measure_turns(dump, model.pairing)
    excess = np.sum(turns.weights * turns.factors * np.exp(-1j * model.angles), axis=(0, 1))
    worst = float32_error(model.angles, model.frequencies).max(axis=(0, 1))
    error = dump.noise + worst + UNKNOWN * (excess == 0)
    drift = float32_error(model.frequencies, model.frequencies)
    found = find_offsets(model.frequencies, drift, np.angle(excess), error, 0 * error)
    return [shift for shift, odds in found if odds > 0 and shift]


def _hadamard(model: Rotation, dump: Dump) -> str | None:
    rope = handle({"layout": "none", "dim": dump.dim})
    for width in (2**power for power in range(4, 10) if dump.dim % 2**power == 0):
        parts = [RopePart(x, hadamard=width) for x in (dump.before, dump.after)]
        before, after = rope.apply_parts(parts, dims="bshd")
        # A cache behind a Hadamard transform is quantised, so no fit is within a rounding.
        if np.mean(model.residual(replace(dump, before=before, after=after)).errors) < 0.1:
            return (
                f"keys were rotated as stored, behind a Hadamard transform of width {width}: undo "
                "it, rotate, and redo it"
            )
    return None


def _misplaced(model: Rotation, dump: Dump, wrong: Values) -> str | None:
    """Where the first wrong tokens really are, if they are rotated at all."""
    clauses = []
    tokens = np.argwhere(wrong.any(axis=(2, 3)))
    for row, token in tokens[:3]:
        ids = model.positions[min(row, len(model.positions) - 1), token][None, None]
        alone, one = replace(model, positions=ids), dump[row : row + 1, token : token + 1]
        shifts = (s for s in find_shifts(alone, one) if replace(alone, positions=ids + s).fits(one))
        if (shift := next(shifts, None)) is None:
            return None
        place = ids.flat[0]
        clauses.append(f"token {token} is at position {place + shift:.10g}, not {place:.10g}")
    return "; ".join(clauses + ["and so on"] * (len(tokens) > 3))


def _where(wrong: Values) -> str:
    places = []
    for axis, noun in enumerate(("sequence", "token", "head", "channel")):
        hit = wrong.any(axis=tuple(other for other in range(4) if other != axis))
        if not hit.all():
            places.append(listed(noun, np.flatnonzero(hit)))
    return " of ".join(reversed(places)) or "every token"


def describe_fault(model: Rotation, dump: Dump) -> str:
    residual = model.residual(dump)
    wrong = residual.wrong if residual.wrong.any() else residual.roundings > 1
    if not (finite := np.isfinite(dump.after)).all():
        return f"the output is NaN or infinite, or was never written, in {_where(~finite)}"
    if not dump.after[wrong].any():
        return f"the output is zero, or was never written, in {_where(wrong)}"
    if dump.unchanged[wrong].all():
        return f"the rotation is missing in {_where(wrong)}"
    if sentence := _misplaced(model, dump, wrong):
        return f"positions are wrong in {_where(np.max(wrong, axis=3, keepdims=True))}: {sentence}"
    if wrong.any(axis=3).mean() > 0.5:
        error = float(np.mean(residual.errors))
        if error > 0.1 and (sentence := _hadamard(model, dump)):
            return sentence
        misfit = measure_turns(dump, model.pairing).misfit
        if dump.precision is not FLOAT32 and dump.noise < misfit < 0.2:
            return (
                f"pairs have drifted in length by {misfit:.1%}, far more than one rounding, as "
                f"after many small shifts in {dump.precision.name}: shift only once"
            )
    return (
        f"values are wrong in {_where(wrong)}, by up to {residual.summary()['max']:.2g} of a "
        "pair's length, in no known way"
    )

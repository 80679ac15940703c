"""Finds the simplest rotation that explains a dump, and what the dump leaves open."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

import numpy as np

from .angles import Lines, find_offsets, fit_lines
from .dumps import Dump
from .fitting import Fit, roundings
from .pairing import Options, Pairing, changed, find_pairings, measure_turns
from .precision import FLOAT32, Values
from .rotation import Rotation, consecutive
from .scalings import RANKS, Formula, plain_from_one_token
from .wording import ORDER_NOTE, SCALING_NAMES, frequency_phrase, listed, pairing_phrase


@dataclass
class Explanation:
    options: Options
    offset: int
    dump: Dump
    undecided: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    direction: int = 1  # -1 while the options describe a dump that turns backward

    @property
    def rotation(self) -> Rotation:
        return Rotation(self.options, self.direction * consecutive(self.offset, self.dump.tokens))

    def fits(self, float32_angles: bool = True) -> bool:
        # Past 2^24, float32 cannot hold a position, and its error would excuse any angles.
        last = abs(self.offset) + self.dump.tokens
        return last < 2**32 and self.rotation.fits(self.dump, float32_angles and last <= 2**24)


class NothingFits(Exception):
    """Its text says how far the search came."""


def _offsets(
    lines: Lines, frequencies: Values, errors: Values, given: int | None
) -> list[tuple[int, float]]:
    if given is not None:
        return [(given, np.inf)]
    found = find_offsets(frequencies, errors, lines.phase, lines.phase_error, lines.centre)
    return [(offset, odds) for offset, odds in found if odds > found[0][1] - 20]


def _likely_offsets(fit: Fit, given: int | None) -> Iterator[tuple[int, list[int]]]:
    """Each offset with its rivals. If the slopes are rough, round options are tried as well."""

    def search(guess: Fit) -> Iterator[tuple[int, list[int]]]:
        found = _offsets(fit.lines, guess.frequencies, guess.frequency_errors, given)
        offsets = [offset for offset, odds in found if odds > -15]
        return ((offset, offsets) for offset in offsets)

    yield from search(fit)
    if given is None and fit.frequency_errors.max() > 2.0**-22:
        yield from search(replace(fit.rounded(), free=()))


def _hidden_pairs(dump: Dump, lines: Lines, offset: int) -> list[str]:
    frequencies, errors = lines.frequencies_at(offset)
    hidden = np.flatnonzero(np.abs(frequencies) < 4 * errors)
    if not hidden.size or dump.tokens == 1:
        return []
    return [
        f"the frequencies of {listed('pair', hidden)}, too slow to show through the rounding; "
        "later positions would show a scaling of them"
    ]


def _doubts(fit: Fit, rounded: Fit) -> Iterator[str]:
    for name, error in fit.errors().items():
        if name == "offset" and error > 0.2:
            yield f"the offset, to within {np.ceil(3 * error):.0f}, unless the rest is exact"
        elif name != "offset" and name in rounded.values and error > 0.003 * fit.values[name]:
            relative = 3 * error / fit.values[name]
            yield f"{name}, to within {relative:.0%}" if relative < 1 else name
    if "original_length" in fit.values and "original_length" not in fit.free:
        yield "original_length and the betas, among those that round to the same ramp"


def _polished(fit: Fit, dump: Dump, given: int | None) -> Explanation | None:
    """Frees the offset of a fit that has its phases, and rounds its numbers."""
    if given is None:
        fit = replace(fit, free=(*fit.free, "offset")).solved()
    if not fit.plausible:
        return None
    stepwise = [
        n for n in ("original_length", "beta_fast") if n in fit.values and n not in fit.free
    ]
    rounded = fit.rounded(stepwise)
    found = Explanation(rounded.options(), round(rounded.offset), dump, list(_doubts(fit, rounded)))
    found.direction = fit.lines.direction
    if not rounded.plausible or not found.fits():
        return None
    # Float32's error may have excused numbers that are too round. Unless the angles scatter as
    # float32's do, prefer any numbers that fit without that excuse.
    last = abs(found.offset) + dump.tokens
    expected_scatter = 0.3 * FLOAT32.unit * last * fit.frequencies
    even = dump.tokens > 3 and np.sum(fit.lines.scatter) < np.sum(expected_scatter) / 2
    if (
        fit.float32_angles
        and (even or dump.precision is not FLOAT32)
        and not found.fits(float32_angles=False)
    ):
        strict = replace(fit.fix(offset=fit.offset), float32_angles=False)
        exact = _polished(strict.solved(), dump, given)
        if exact and exact.fits(float32_angles=False):
            return exact
    return found


def _by_formula(
    formula: Formula, dump: Dump, pairing: Pairing, lines: Lines, given: int | None
) -> Explanation | None:
    for fit in formula(lines.forward(), changed({}, pairing.changes())):
        if not fit.plausible:
            continue
        for offset, offsets in _likely_offsets(fit, given):
            found = _polished(fit.at_offset(offset), dump, given)
            if found is None:
                continue
            others = [
                str(other)
                for other in offsets
                if other != found.offset and replace(found, offset=other).fits(False)
            ]
            if others:
                found.undecided.append(f"the offset, which could also be {' or '.join(others)}")
            found.undecided += _hidden_pairs(dump, fit.lines, found.offset)
            return found
    return None


def _listing(pairing: Pairing, amplitude: float, frequencies: list[float]) -> Options:
    """The options that give these frequencies as they are."""
    listing = {"scaling": "explicit", "amplitude": None if amplitude == 1 else amplitude}
    return changed(pairing.changes(), listing | {"frequencies": frequencies})


def _reversed(found: Explanation) -> Explanation:
    """No option turns pairs backward, but negative frequencies do."""
    rotation, terms = found.rotation, frequency_phrase(found.options)
    options = _listing(rotation.pairing, rotation.info.amplitude, (-rotation.frequencies).tolist())
    note = f"Pairs turn backward: these are the negated frequencies of {terms}."
    return replace(found, options=options, direction=1, notes=[note, ORDER_NOTE.capitalize()])


def _by_list(dump: Dump, pairing: Pairing, lines: Lines, given: int | None) -> Explanation | None:
    has_amplitude = abs(lines.amplitude - 1) > 4 * lines.amplitude_error
    amplitude = float(f"{lines.amplitude:.8g}") if has_amplitude else 1
    offsets = _offsets(lines, lines.slope, lines.slope_error, given)
    for offset, odds in offsets:
        frequencies, errors = lines.frequencies_at(offset)
        decimals = np.maximum(np.ceil(2 - np.log10(errors)), 6).astype(int)
        rounded = list(map(round, frequencies.tolist(), decimals.tolist()))
        found = Explanation(_listing(pairing, amplitude, rounded), offset, dump)
        # A far enough offset would excuse any angles as float32's, so it has to be a proven one.
        if found.fits(float32_angles=odds > 0):
            if odds < 3 or any(0 < odds - other < 6 for _, other in offsets):
                found.undecided.append("the offset, since other frequencies fit at other offsets")
            found.undecided += _hidden_pairs(dump, lines, offset)
            rough = np.flatnonzero(4 * errors > 0.01 * np.abs(frequencies))
            if rough.size and dump.tokens > 1:
                found.undecided.append(f"the frequencies of {listed('pair', rough)} to within 1%")
            return found
    return None


def _complexity(found: Explanation) -> tuple[int, int, int]:
    """Sorts by the offset's digits, then by whether pairs are hidden, then by the other digits."""
    digits = sum(
        1 + len(list(takewhile(value.__ne__, roundings(value, name == "original_length"))))
        for name, value in found.options.items()
        if isinstance(value, float) or name == "original_length"
    )
    return len(str(abs(found.offset))), any("too slow" in u for u in found.undecided), digits


def _simplest(dump: Dump, pairings: list[Pairing], given: int | None) -> Explanation | None:
    lines = {p: fit_lines(measure_turns(dump, p), dump.noise) for p in pairings}
    # Not even float32 angles stray from their lines by a whole position, up to position 2^24.
    pairings = [p for p, x in lines.items() if np.mean(x.scatter > abs(x.slope) + x.noise) < 0.5]
    ranks = RANKS if dump.tokens > 1 else [[plain_from_one_token]]
    by_formulas = [[partial(_by_formula, formula) for formula in rank] for rank in ranks]
    for methods in [*by_formulas, [partial(_by_list)]]:
        attempts = (method(dump, p, lines[p], given) for p in pairings for method in methods)
        if found := sorted(filter(None, attempts), key=_complexity):
            best = found[0]
            for rival in found[1:2]:
                if (pairing := rival.rotation.pairing) == best.rotation.pairing:
                    other = SCALING_NAMES[rival.options["scaling"]]
                    best.undecided.append(f"the scaling, since {other} fits as well")
                elif _complexity(rival)[0] == _complexity(best)[0]:
                    phrase = pairing_phrase(pairing)
                    best.undecided.append(f"the pairing: it also fits that {phrase}")
            return _reversed(best) if best.direction < 0 else best
    return None


def _explain_at_precision(dump: Dump, given: int | None) -> Explanation:
    if dump.unchanged.all():
        found = Explanation({"layout": "none", "dim": dump.dim}, given or 0, dump)
        if dump.tokens == 1:
            found.undecided.append("anything: at position 0, rotations leave a token as it is")
        return found
    sample = dump.sample()
    pairings = find_pairings(sample)
    if not pairings:
        raise NothingFits(
            "no layout gives this output from this input, whatever the angles. Are --dims right, "
            "do all heads and sequences share their positions, and is the rotation all that lies "
            "between the two tensors?"
        )
    if (simplest := _simplest(sample, pairings, given)) is None:
        raise NothingFits(
            f"{pairing_phrase(pairings[0])}, but the angles are not those of consecutive positions"
            f"{'' if given is None else f' from {given}'}. They may be rounded to 16 bits, or "
            "follow ids or several axes, which `posenc check` can tell. If they are far out in a "
            "16-bit dump, give --offset."
        )
    found = replace(simplest, dump=dump)
    if not found.fits():
        heads = np.flatnonzero(found.rotation.residual(dump).wrong.any(axis=(0, 1, 3)))
        raise NothingFits(f"one rotation explains most heads, but not {listed('head', heads)}.")
    if dump.tokens == 1:
        found.undecided.insert(
            0,
            "the frequencies apart from the position: one token shows only their products, and "
            "those only up to whole turns",
        )
    return found


def explain(dump: Dump, offset: int | None = None) -> Explanation:
    """For sequences at consecutive positions, from `offset` if that is known."""
    if not np.isfinite(dump.after).all():
        raise NothingFits("the output holds NaN or infinity.")
    failures = []
    for reading in dump.as_one_sequence().readings():
        try:
            return _explain_at_precision(reading, offset)
        except NothingFits as failure:
            failures.append(failure)
    raise failures[-1]

"""Finds the fewest mistakes that turn a model's rotation into a dump's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..config import Config
from . import mistakes
from .angles import wrap
from .dumps import Dump
from .estimate import Explanation, NothingFits, explain
from .mistakes import Mistake, possible
from .pairing import Pairing, Turns, changed_channels, find_pairings, measure_turns
from .rotation import Rotation, float32_slack
from .symptoms import describe_fault, find_shifts
from .wording import pairing_phrase

# Models were trained with float32 angles, so their error is a fault only from this size on.
_HARMFUL = 0.01


@dataclass
class Verdict:
    differences: list[str]
    notes: list[str] = field(default_factory=list)


def _explicit(rotation: Rotation) -> Rotation:
    """The same, without the limit that some scalings put on positions."""
    return rotation.with_frequencies(rotation.frequencies)


def _differs(one: Rotation, other: Rotation) -> bool:
    return one.info.pair_axes != other.info.pair_axes or not np.allclose(
        one.frequencies, other.frequencies, rtol=1e-9, atol=0
    )


def _is_near(rotation: Rotation, turns: Turns, noise: float) -> bool:
    """A quick test by the angles alone, which most candidates fail."""
    angles = rotation.angles
    allowed = 8 * (noise + np.abs(angles) * float32_slack(rotation.frequencies))
    miss = np.abs(wrap(np.angle(turns.factors) - angles))
    near = (miss <= allowed) | (turns.weights < 0.5)
    return bool(near.all() and np.abs(rotation.positions).max() < 2**32)


def _search(
    model: Rotation,
    dump: Dump,
    of_frequencies: Callable[[Rotation], Iterator[Mistake]],
    known_shifts: list[int],
) -> list[str] | None:
    """Tries a mistake of pairing, one of frequencies, one of amplitude and one of positions."""
    sample = dump.sample()
    trials = []
    pairings = possible(mistakes.of_pairing(model, find_pairings(sample)))
    for paired, of_pairing in (model, ""), *pairings:
        turns = measure_turns(sample, Pairing.of(paired.options))
        if not turns.misfit <= dump.noise:
            continue
        shifts = list(dict.fromkeys(find_shifts(paired, sample)[:2] + known_shifts))
        variants = [m for m in possible(of_frequencies(paired)) if _differs(m[0], paired)]
        for tuned, of_tuning in (paired, ""), *variants:
            scaled, of_amplitude = mistakes.of_amplitude(tuned, turns.amplitude, dump.noise) or (
                _explicit(tuned),
                "",
            )
            for placed, of_placing in (scaled, ""), *mistakes.of_positions(scaled, shifts):
                sentences = [s for s in (of_pairing, of_tuning, of_amplitude, of_placing) if s]
                trials.append((placed, sentences, turns))
    for rotation, sentences, turns in sorted(trials, key=lambda trial: len(trial[1])):
        if _is_near(rotation, turns, dump.noise) and rotation.fits(dump):
            return sentences
    return None


def _estimate(dump: Dump) -> Explanation | None:
    try:
        return explain(dump)
    except NothingFits:
        return None


def _differences(model: Rotation, config: Config, dump: Dump) -> list[str] | None:
    def known(rotation: Rotation) -> Iterator[Mistake]:
        return mistakes.of_frequencies(rotation, config)

    if sentences := _search(model, dump, known, []):
        return sentences
    if (found := _estimate(dump)) is None or model.positions.shape[2] > 1:
        return None
    shift = int(found.offset - model.positions.flat[0])

    def all_kinds(rotation: Rotation) -> Iterator[Mistake]:
        yield from known(rotation)
        yield from mistakes.of_estimate(rotation, found.rotation)

    return _search(model, dump, all_kinds, [shift] if shift else [])


def _agreement(model: Rotation, config: Config, dump: Dump) -> Verdict:
    """For a dump that fits the model: its float32 angles, and what it is unable to show."""
    verdict = Verdict([])
    exact = _explicit(model).residual(dump, float32_angles=False)
    if not exact.fits:
        worst = exact.summary()["max"]
        sentence = f"angles were worked out in float32, which costs {worst:.2g} of a pair's length"
        (verdict.differences if worst > _HARMFUL else verdict.notes).append(sentence)
    own = Pairing.of(model.options)
    other = replace(own, layout="interleaved" if own.layout == "half" else "half")
    rivals = [m for m in possible(mistakes.of_frequencies(model, config)) if _differs(m[0], model)]
    unseen = [
        sentence.partition(", but")[0]
        for rotation, sentence in [*possible(mistakes.of_pairing(model, [other])), *rivals]
        if _explicit(rotation).fits(dump)
    ]
    if unseen:
        verdict.notes.append(
            f"it would also match if {', or if '.join(unseen[:2])}: dump later positions"
        )
    if dump.precision.quantised:
        verdict.notes.append(
            f"the output is in {dump.precision.name}, whose rounding hides small faults: dump it "
            "before the store too"
        )
    if (multiplier := model.info.softmax_multiplier) != 1:
        verdict.notes.append(
            f"a dump cannot show the softmax multiplier: multiply scores by {multiplier:.7g}"
        )
    return verdict


def diagnose(model: Rotation, config: Config, dump: Dump) -> Verdict:
    if model.options["layout"] == "none":
        if not changed_channels(dump).size:
            return Verdict([])
        found = find_pairings(dump.sample())
        seen = f"{pairing_phrase(found[0])} and rotated" if found else "the output differs"
        return Verdict([f"{seen}, but this layer has no rotation"])
    rotated = changed_channels(dump).size and np.isfinite(dump.after).all()
    for reading in dump.readings():
        if _explicit(model).fits(reading):
            return _agreement(model, config, reading)
        if rotated and (sentences := _differences(model, config, reading)):
            return Verdict(sentences)
    return Verdict([describe_fault(_explicit(model), dump)])

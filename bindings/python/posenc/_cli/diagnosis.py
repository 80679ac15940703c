"""Finds the fewest mistakes that turn a model's rotation into a dump's."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from ..config import Config
from . import mistakes
from .dumps import Dump
from .estimate import NothingFits, explain
from .pairing import find_pairings, measure_turns
from .rotation import Rotation
from .symptoms import describe_fault, find_shifts
from .wording import pairing_phrase

# Models were trained with float32 angles, so their error is a fault only from this size on.
_HARMFUL = 0.01


@dataclass
class Verdict:
    differences: list[str]
    notes: list[str] = field(default_factory=list)


def _search(
    model: Rotation, config: Config, dump: Dump, estimate: Rotation | None = None
) -> list[str] | None:
    """Tries a mistake of pairing, one of frequencies, one of amplitude and one of positions.

    An `estimate` of the dump's own rotation suggests further frequencies, and a further shift.
    """
    sample, trials = dump.sample(), []
    for paired, of_pairing in (model, ""), *mistakes.of_pairing(model, find_pairings(sample)):
        turns = measure_turns(sample, paired.pairing)
        if not turns.misfit <= dump.noise:
            continue
        shifts = find_shifts(paired, sample)[:2]
        if estimate and (shift := int(estimate.positions.flat[0] - model.positions.flat[0])):
            shifts.append(shift)
        for tuned, of_tuning in (paired, ""), *mistakes.of_frequencies(paired, config, estimate):
            scaled, of_amplitude = mistakes.of_amplitude(tuned, turns.amplitude, dump.noise)
            for placed, of_placing in (scaled, ""), *mistakes.of_positions(scaled, shifts):
                sentences = [s for s in (of_pairing, of_tuning, of_amplitude, of_placing) if s]
                trials.append((placed, sentences))
    trials.sort(key=lambda trial: len(trial[1]))
    return next((sentences for rotation, sentences in trials if rotation.fits(dump)), None)


def _differences(model: Rotation, config: Config, dump: Dump) -> list[str] | None:
    sentences = _search(model, config, dump)
    if not sentences and model.positions.shape[2] == 1:
        with suppress(NothingFits):
            return _search(model, config, dump, explain(dump).rotation)
    return sentences


def _agreement(model: Rotation, config: Config, dump: Dump) -> Verdict:
    """For a dump that fits the model: its float32 angles, and what it is unable to show."""
    verdict = Verdict([])
    exact = model.residual(dump, float32_angles=False)
    if not exact.fits:
        worst = exact.summary()["max"]
        sentence = f"angles were worked out in float32, which costs {worst:.2g} of a pair's length"
        (verdict.differences if worst > _HARMFUL else verdict.notes).append(sentence)
    own = model.pairing
    other = replace(own, layout="interleaved" if own.layout == "half" else "half")
    rivals = *mistakes.of_pairing(model, [other]), *mistakes.of_frequencies(model, config)
    if unseen := [sentence.partition(", but")[0] for rival, sentence in rivals if rival.fits(dump)]:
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
        if dump.unchanged.all():
            return Verdict([])
        found = find_pairings(dump.sample())
        seen = f"{pairing_phrase(found[0])} and rotated" if found else "the output differs"
        return Verdict([f"{seen}, but this layer has no rotation"])
    rotated = not dump.unchanged.all() and np.isfinite(dump.after).all()
    for reading in dump.readings():
        if model.fits(reading):
            return _agreement(model, config, reading)
        if rotated and (sentences := _differences(model, config, reading)):
            return Verdict(sentences)
    return Verdict([describe_fault(model, dump)])

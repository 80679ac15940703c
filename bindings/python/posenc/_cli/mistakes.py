"""The mistakes that ports are known to make. Each is a rotation to try, and a sentence."""

import itertools
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..config import Config
from ..errors import Error
from .models import layer_groups, unscaled
from .pairing import Options, Pairing, changed
from .precision import BFLOAT16, FLOAT16
from .rotation import Rotation
from .wording import (
    BACKWARD,
    SCALING_NAMES,
    brief,
    frequency_phrase,
    layout_phrase,
    listed,
    range_phrase,
    shift_phrase,
)

Mistake = tuple[Rotation, str]


def _scaling_name(options: Options) -> str:
    return SCALING_NAMES.get(options.get("scaling", ""), "the model")


def _possible(mistakes: Iterable[Mistake]) -> Iterator[Mistake]:
    """Leaves out the mistakes that this model's other options do not allow."""
    for rotation, sentence in mistakes:
        with suppress(Error):
            _ = rotation.info
            yield rotation, sentence


def _of_range(model: Rotation) -> Iterator[Mistake]:
    own = model.pairing
    if fraction := model.options.get("fraction"):
        width = int(fraction * own.width / 2) * 2
        yield (
            model.with_options(scaling=None, fraction=None, factor=None, rotary_dim=width),
            f"{width} channels are rotated as a head of their own (partial rotary), but this model "
            f"turns the first {width // 2} pairs of the whole head (proportional)",
        )
    elif own.width < own.dim:
        whole = {"rotary_dim": None, "rotary_start": None, "fraction": (own.width + 1) / own.dim}
        yield (
            model.with_options(scaling="proportional", **whole),
            f"the first {own.width // 2} pairs of the whole head turn (proportional), but this "
            f"model rotates {range_phrase(own)} as a head of their own (partial rotary)",
        )


def _of_layout(model: Rotation, pairings: list[Pairing]) -> Iterator[Mistake]:
    own = model.pairing
    for pairing in pairings:
        clauses = []
        if pairing.layout != own.layout:
            habit = "splits halves" if own.layout == "half" else "interleaves them"
            clauses.append(f"{layout_phrase(pairing.layout)}, but this model {habit}")
        elif own.block_dim:
            clauses.append(f"halves are split across the head, not in blocks of {own.block_dim}")
        if pairing.channels != own.channels:
            clauses.append(
                f"{range_phrase(pairing)} are rotated, but this model rotates {range_phrase(own)}"
            )
        if clauses:
            yield model.with_options(**pairing.changes()), "; ".join(clauses)


def of_pairing(model: Rotation, pairings: list[Pairing]) -> Iterator[Mistake]:
    return _possible([*_of_range(model), *_of_layout(model, pairings)])


def _of_scaling(model: Rotation, config: Config) -> Iterator[Mistake]:
    options = model.options
    scaling, length = options.get("scaling"), options.get("original_length", 0)
    if scaling == "longrope":
        long = options["sequence_length"] > length
        used, right = ("short", "long") if long else ("long", "short")
        yield (
            model.with_options(sequence_length=length if long else length + 1),
            f"LongRoPE's {used} factors are used, but a sequence of {options['sequence_length']} "
            f"tokens takes the {right} ones (the short ones serve up to {length})",
        )
    if scaling or "frequency_factors" in options:
        what = f"the {SCALING_NAMES[scaling]} scaling is" if scaling else "frequency factors are"
        yield replace(model, options=unscaled(options)), f"{what} not applied"
    if scaling == "yarn":
        rounds = not options.get("no_truncate")
        yield (
            model.with_options(no_truncate=rounds),
            "the ends of YaRN's ramp are not rounded to whole pairs, but this model rounds them"
            if rounds
            else "the ends of YaRN's ramp are rounded to whole pairs, but this model sets "
            "truncate to false",
        )
    advertised = config.describe().max_positions
    if scaling in ("yarn", "llama3") and advertised:
        yield (
            model.with_options(factor=advertised / length),
            f"{_scaling_name(options)}'s factor is the ratio of the lengths, {advertised} / "
            f"{length}, but this model's is {brief(options['factor'])}",
        )
        yield (
            model.with_options(original_length=advertised),
            f"the advertised length, {advertised}, is used as the original, but this "
            f"model's is {length}",
        )


def _of_axes(model: Rotation) -> Iterator[Mistake]:
    phrases = {
        "sections": "take the axes in sections",
        "cycled": "cycle through the axes",
        "axial": "restart their frequencies on each axis",
    }
    if (own := model.options.get("axis_layout")) in phrases:
        for other in phrases:
            sentence = f"pairs {phrases[other]}, but this model's {phrases[own]}"
            yield model.with_options(axis_layout=other), sentence


def _of_known_frequencies(model: Rotation, config: Config) -> Iterator[Mistake]:
    yield from _of_scaling(model, config)
    kept = model.pairing.changes() | {"sequence_length": model.options["sequence_length"]}
    for layers in layer_groups(config):
        other = dict(config.rope_options(layers[0]))
        if other["layout"] != "none":
            yield (
                replace(model, options=changed(other, kept)),
                f"the frequencies are those of {listed('layer', layers, 3)}, but this layer has "
                "others",
            )
    if base := model.options.get("base"):
        sentence = f"the base is the default, 10000, but this model's is {brief(base)}"
        yield model.with_options(base=1e4), sentence
    yield from _of_axes(model)
    yield model.overriding(frequencies=-model.frequencies), BACKWARD
    yield model.overriding(frequencies=2 * model.frequencies), "the rotation is applied twice"
    for precision in BFLOAT16, FLOAT16:
        rounded = model.overriding(frequencies=precision.round(model.frequencies))
        yield rounded, f"frequencies were rounded to {precision.name}"


def _of_estimate(model: Rotation, found: Rotation) -> Iterator[Mistake]:
    """Mistakes that are in no list, from the options that were estimated from the dump."""
    own, seen = model.options, found.options
    if model.pairing != found.pairing:
        return
    if own.get("scaling") == "dynamic_ntk" and "scaling" not in seen:

        def at_length(length: int) -> Rotation:
            return model.with_options(sequence_length=length)

        last = -found.frequencies[-1]
        above = bisect_left(range(2**32), last, 1, key=lambda n: -at_length(n).frequencies[-1])
        for length in above, above - 1:
            yield (
                at_length(length),
                f"the base is {brief(seen.get('base'))}, which dynamic NTK gives a sequence of "
                f"about {length} tokens, but this one has {own['sequence_length']}",
            )
    for name in "base", "factor", "original_length":
        if name in seen and name in own:
            yield (
                model.with_options(**{name: seen[name]}),
                f"the {name.replace('_', ' ')} is {brief(seen[name])}, but this model's is "
                f"{brief(own[name])}",
            )
    if seen.get("scaling") == "explicit":
        differ = ~np.isclose(found.frequencies, model.frequencies, rtol=1e-3, atol=0)
        pair = int(np.argmax(differ))
        sentence = (
            f"the frequencies differ at {listed('pair', np.flatnonzero(differ))}: pair {pair} has "
            f"{found.frequencies[pair]:.6g}, but this model's has {model.frequencies[pair]:.6g}"
        )
    else:
        sentence = (
            f"the frequencies are those of {frequency_phrase(seen)}, but this model has "
            f"{frequency_phrase(own)}"
        )
    yield model.overriding(frequencies=found.frequencies), sentence


def of_frequencies(
    model: Rotation, config: Config, estimate: Rotation | None = None
) -> Iterator[Mistake]:
    """The mistakes that change a pair's frequency or its axis."""
    estimated = _of_estimate(model, estimate) if estimate else ()
    for other, sentence in _possible([*_of_known_frequencies(model, config), *estimated]):
        same_axes = other.info.pair_axes == model.info.pair_axes
        if not (same_axes and np.allclose(other.frequencies, model.frequencies, 1e-9, 0)):
            yield other, sentence


def of_positions(model: Rotation, shifts: list[int]) -> Iterator[Mistake]:
    for precision in BFLOAT16, FLOAT16:
        name, positions = precision.name, precision.round(model.positions.astype(float))
        if not np.array_equal(positions, model.positions):
            yield replace(model, positions=positions), f"positions were rounded to {name}"
        rounded = replace(model, angle_precision=precision)
        yield rounded, f"angles were rounded to {name}"
        rounded = rounded.overriding(frequencies=precision.round(model.frequencies))
        sentence = f"angles were rounded to {name}, and so were positions and frequencies"
        yield replace(rounded, positions=positions), sentence
    first = model.positions.flat[0]
    for shift in shifts:
        sentence = f"{shift_phrase(shift)}: they start at {first + shift:.10g}, not {first:.10g}"
        if shift > 0 and model.info.axis_count > 1:
            sentence += " (after an image, go on from the largest id, not from the token count)"
        yield replace(model, positions=model.positions + shift), sentence
    if 1 < (axes := model.positions.shape[2]) <= 4:
        for order in itertools.islice(itertools.permutations(range(axes)), 1, None):
            sentence = f"the axes of the positions are taken in the order {order}"
            yield replace(model, positions=model.positions[..., order]), sentence
        sentence = f"every pair follows the first axis, but this model has {axes}"
        yield replace(model, positions=model.positions[..., :1]), sentence


def of_amplitude(rotation: Rotation, measured: float, tolerance: float) -> Mistake:
    """The rotation with the measured amplitude. The sentence is empty if that is its own."""
    own, softmax = rotation.info.amplitude, rotation.info.softmax_multiplier
    whose = f"{_scaling_name(rotation.options)}'s amplitude"
    folded = f"the softmax multiplier, {softmax:.7g}, is in the amplitude, but it belongs on scores"
    known = [
        (own, ""),
        (1, f"{whose} is missing: pairs should be multiplied by {own:.7g}"),
        (own**2, f"{whose}, {own:.7g}, is applied twice"),
        (own * softmax, folded),
        (own * softmax**0.5, f"the root of {folded}"),
        (measured, f"the amplitude is {measured:.5g}, but this model's is {own:.7g}"),
    ]
    amplitude, sentence = next(k for k in known if abs(k[0] - measured) <= tolerance * measured)
    return rotation.overriding(amplitude=amplitude), sentence

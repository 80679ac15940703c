"""Checks embeddings before and after a sinusoidal or learned table was added to them."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..embeddings import Learned, Sinusoidal
from ..errors import Error
from .dumps import Dump
from .pairing import Options
from .precision import FLOAT32, Values
from .wording import shift_phrase

# Changes to the options, and a sentence. "shift" and "axes" change the positions.
Mistake = tuple[Options, str]

_ORDERS = {
    "interleaved": "sines and cosines interleaved",
    "sin_cos": "sines before cosines",
    "cos_sin": "cosines before sines",
}


def _of_sinusoids(options: Options) -> Iterator[list[Mistake]]:
    own = _ORDERS[options.get("order", "interleaved")]
    yield [
        ({"order": order}, f"the table has {phrase}, but this model has {own}")
        for order, phrase in _ORDERS.items()
        if phrase != own
    ]
    shift = options.get("exponent_shift", 0)
    divisors = ["the number of pairs", "one less than the number of pairs"][:: -1 if shift else 1]
    sentence = f"exponents are divided by {divisors[1]}, but this model's by {divisors[0]}"
    yield [({"exponent_shift": int(not shift)}, sentence)]
    if options.get("has_padding"):
        unpadded = {"has_padding": False, "padding_position": 0}
        yield [(unpadded, "padding gets a position, but this model adds zeros to it")]
    if options.get("axis_count", 1) > 1:
        yield [({"axes": -1}, "the axes of the grid are swapped")]


def _resampling(options: Options) -> str:
    corners = " with aligned corners" if options.get("align_corners") else ""
    return (
        f"{options['interpolation']}{' with antialiasing' * options.get('antialias', 0)}{corners}"
    )


def _mistakes(kind: str, options: Options, resampled: bool) -> Iterator[list[Mistake]]:
    """Lists of mistakes. A port makes at most one from each list."""
    shifts = [({"shift": shift}, shift_phrase(shift)) for shift in (1, -1, 2, -2)]
    for name in options.keys() & {"row_offset", "position_offset"}:
        sentence = f"the {name.replace('_', ' ')} of {options[name]} is missing"
        shifts.insert(0, ({"shift": -options[name]}, sentence))
    yield shifts
    own = options.get("input_scale", 1)
    yield [
        (
            {"input_scale": scale},
            f"embeddings are scaled by {scale:.6g}, but this model's by {own:.6g}",
        )
        for scale in (1, options["dim"] ** 0.5)
    ]
    if kind == "sinusoidal":
        yield from _of_sinusoids(options)
    elif resampled:
        ways = [
            {"interpolation": way, "antialias": antialias, "align_corners": corners}
            for way in ("bilinear", "bicubic")
            for antialias, corners in ((False, False), (True, False), (False, True))
        ]
        own = _resampling(options)
        yield [
            (w, f"the table's resampling is {_resampling(w)}, but this model's is {own}")
            for w in ways
        ]


def _encode(
    options: Options, x: Values, ids: Values, table: Values | None, grid: list[int] | None
) -> Values:
    options = dict(options)
    ids = np.ascontiguousarray(ids[..., :: options.pop("axes", 1)] + options.pop("shift", 0))
    if table is None:
        return Sinusoidal(**options, cache_positions=-1).apply(x, dims="bshd", ids=ids)
    learned = Learned(table, **options)
    if grid:
        learned = Learned(
            learned.resample(grid[0], grid[1]), input_scale=options.get("input_scale", 1)
        )
    return learned.apply(x, dims="bshd", ids=ids)


def differences(
    options: Options, dump: Dump, ids: Values, table: Values | None, grid: list[int] | None
) -> list[str]:
    """`table` is that of a learned encoding, and `grid` what it is resampled to."""
    expected = _encode(options, dump.before, ids, table, grid)
    entries = 1 if table is None else np.abs(table).max()
    sizes = np.abs(expected) + np.abs(dump.after) + dump.smallest + entries
    angles = np.abs(ids).max() if table is None else 4
    allowed = 2 * dump.noise * sizes + 4 * FLOAT32.unit * angles * entries

    lists = _mistakes("sinusoidal" if table is None else "learned", options, grid is not None)
    choices = itertools.product(*([None, *mistakes] for mistakes in lists))
    for chosen in sorted((list(filter(None, choice)) for choice in choices), key=len):
        changed = options | {k: v for changes, _ in chosen for k, v in changes.items()}
        try:
            result = _encode(changed, dump.before, ids, table, grid)
        except Error:
            continue  # such as a row outside the table
        if (np.abs(dump.after - result) <= allowed).all():
            return [sentence for _, sentence in chosen]
    return [f"values are wrong by up to {np.abs(dump.after - expected).max():.2g}, in no known way"]

"""Finds which channels turn together, and by how much, assuming nothing about frequencies.

Under every layout an output is cos × one input + sin × another. The library supplies those two
terms, so each pair of each token is a linear problem in its cosine and sine.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from .._abi import Layout
from ..rope import Rope, Tables
from .dumps import Dump, spread
from .precision import Values

Options = dict[str, Any]

ROTATIONS: tuple[Layout, ...] = "half", "interleaved", "compat_swapped"
OTHER_LAYOUTS: tuple[Layout, ...] = "compat_roll", "compat_gather", "compat_tiled"


def changed(options: Options, changes: Options) -> Options:
    """A change to None removes an option, which leaves it at its default."""
    return {name: value for name, value in (options | changes).items() if value is not None}


def handle(options: Options) -> Rope:
    options = options | {"cache_positions": -1, "threads": 1}
    return Rope(**options)


@dataclass(frozen=True)
class Pairing:
    """A layout over `width` channels from `start` on, in a head of `dim`."""

    layout: Layout
    dim: int
    start: int
    width: int
    block_dim: int = 0

    @classmethod
    def of(cls, options: Options) -> Self:
        dim, start = options["dim"], options.get("rotary_start", 0)
        width = options.get("rotary_dim", dim - start)
        return cls(options["layout"], dim, start, width, options.get("block_dim", 0))

    @property
    def channels(self) -> slice:
        return slice(self.start, self.start + self.width)

    def changes(self) -> Options:
        """What to change in any options, so that they have this pairing."""
        width = self.width if self.width < self.dim else 0
        rest = {"rotary_start": self.start, "rotary_dim": width, "block_dim": self.block_dim}
        return {"layout": self.layout, "dim": self.dim} | {k: v or None for k, v in rest.items()}

    def terms(self, x: Values) -> tuple[Values, Values, Values]:
        """For each rotated channel: what cos multiplies, what sin multiplies, and its pair."""
        rope = handle({"layout": self.layout, "dim": self.width, "block_dim": self.block_dim})

        def turned(x: Values, cos: Values | int, sin: int) -> Values:
            tables = np.empty((2, 1, 1, self.width // 2), np.float32)
            tables[0], tables[1] = cos, sin
            given = Tables(tables[0], tables[1], "per_pair", "by_token")
            return np.asarray(rope.apply_many([x], dims="bshd", tables=given)[0])

        pairs = turned(np.ones((1, 1, 1, self.width), np.float32), np.arange(self.width // 2), 0)
        x = x[..., self.channels]
        return turned(x, 1, 0), turned(x, 0, 1), np.abs(pairs).ravel().astype(int)


@dataclass(frozen=True)
class Turns:
    """What each pair of each token was multiplied by, as complex [batch, seq, pairs]."""

    factors: Values
    weights: Values  # how many heads' worth of data each rests on
    amplitude: float
    misfit: float  # the relative error that is left, whatever the angles


def measure_turns(dump: Dump, pairing: Pairing) -> Turns:
    cosine, sine, pairs = pairing.terms(dump.before)
    order = np.argsort(pairs, kind="stable").reshape(-1, 2).T
    rotated = (x[..., pairing.channels] for x in (dump.after, dump.smallest))
    u, v, y, smallest = (x[..., order].astype(float) for x in (cosine, sine, *rotated))
    # Rounding errors are relative, so a large channel is worth no more than a small one.
    length = np.sqrt(u * u + v * v) + smallest
    u, v, y = u / length, v / length, y / length

    dot = partial(np.einsum, "bshcp,bshcp->bsp")  # over the heads, and a pair's two channels
    uu, uv, vv, uy, vy = dot(u, u), dot(u, v), dot(v, v), dot(u, y), dot(v, y)
    ridge = 1e-13
    determinant = (uu + ridge) * (vv + ridge) - uv * uv
    cos = ((vv + ridge) * uy - uv * vy) / determinant
    sin = ((uu + ridge) * vy - uv * uy) / determinant
    weights = np.maximum(2 * (uu * vv - uv * uv) / (uu + vv + ridge), 0)
    sizes = np.hypot(cos, sin)
    amplitude = float(np.average(sizes, weights=weights + 1e-30))
    left = y - u * cos[:, :, None, None] - v * sin[:, :, None, None]
    squares = np.sum(left * left) + np.sum(weights * (sizes - amplitude) ** 2)
    return Turns(cos + 1j * sin, weights, amplitude, np.sqrt(squares / y.size) / amplitude)


def find_pairings(dump: Dump) -> list[Pairing]:
    """The pairings under which some angles and one amplitude would give the output."""
    moved = np.flatnonzero(~dump.unchanged.all(axis=(0, 1, 2))).tolist()
    if not moved:
        return []
    few = dump[:1, spread(dump.tokens, 12)].sample(2**12)
    for start in dict.fromkeys([moved[0], moved[0] // 2 * 2, 0]):
        # Slow pairs can leave their channels as they were, so the range may go on further.
        narrowest = (moved[-1] - start) // 2 * 2 + 2
        widths = range(narrowest, min(dump.dim - start, 8192) + 1, 2)
        for layouts in ROTATIONS, OTHER_LAYOUTS:
            found: list[Pairing] = []
            for layout in layouts:
                tried = (Pairing(layout, dump.dim, start, width) for width in widths)
                fit = [each for each in tried if measure_turns(few, each).misfit <= dump.noise]
                round_ones = [each for each in fit if each.width % 16 == 0]
                found += dict.fromkeys(fit[-1:] + round_ones[:1] + fit[:1])
            if found:
                return found
    return []

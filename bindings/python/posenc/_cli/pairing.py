"""Finds which channels turn together, and by how much, assuming nothing about frequencies.

Under every layout an output is cos × one input + sin × another. The library supplies those two
terms, so each pair of each token is a linear problem in its cosine and sine.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._abi import Layout
from ..rope import Rope, Tables
from .dumps import Dump, spread
from .precision import Values

Options = dict[str, Any]

ROTATIONS: tuple[Layout, ...] = "half", "interleaved", "compat_swapped"
OTHER_LAYOUTS: tuple[Layout, ...] = "compat_roll", "compat_gather", "compat_tiled"


def handle(options: Options) -> Rope:
    options = options | {"cache_positions": -1, "threads": 1}
    return Rope(**options)


def apply_tables(rope: Rope, x: Values, cos: Values, sin: Values) -> Values:
    """With tables of [batch or 1, seq or 1, pairs]."""
    cos, sin = (np.ascontiguousarray(table, np.float32) for table in (cos, sin))
    tables = Tables(cos, sin, "per_pair", "by_token")
    result: Values = rope.apply_many([x], dims="bshd", tables=tables)[0]
    return result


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

    def options(self) -> Options:
        width = self.width if self.width < self.dim else 0
        optional = {"rotary_start": self.start, "rotary_dim": width, "block_dim": self.block_dim}
        return {"layout": self.layout, "dim": self.dim} | {k: v for k, v in optional.items() if v}

    def terms(self, x: Values) -> tuple[Values, Values, Values]:
        """For the rotated channels: what the cosine multiplies, what the sine does, their pairs."""
        rope = handle({"layout": self.layout, "dim": self.width, "block_dim": self.block_dim})
        x, ones = x[..., self.channels], np.ones((1, 1, self.width // 2))
        probe = np.ones((1, 1, 1, self.width), np.float32)
        pairs = apply_tables(rope, probe, ones.cumsum(-1) - 1, 0 * ones)
        cosine, sine = apply_tables(rope, x, ones, 0 * ones), apply_tables(rope, x, 0 * ones, ones)
        return cosine, sine, np.abs(pairs).ravel().astype(int)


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

    def dot(a: Values, b: Values) -> Values:
        total: Values = np.einsum("bshcp,bshcp->bsp", a, b)
        return total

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


def changed_channels(dump: Dump) -> Values:
    """Those that differ by more than a conversion to the output's type."""
    allowed = dump.noise * (np.abs(dump.before) + dump.smallest)
    return np.flatnonzero(~(np.abs(dump.after - dump.before) <= allowed).all(axis=(0, 1, 2)))


def find_pairings(dump: Dump) -> list[Pairing]:
    """The pairings under which some angles and one amplitude would give the output."""
    changed = changed_channels(dump)
    if not changed.size:
        return []
    few = dump[:1, spread(dump.tokens, 12)].sample(2**12)
    for start in dict.fromkeys([int(changed[0]), int(changed[0]) // 2 * 2, 0]):
        # Slow pairs can leave their channels as they were, so the range may go on further.
        narrowest = (int(changed[-1]) - start) // 2 * 2 + 2
        widths = range(narrowest, min(dump.dim - start, 8192) + 1, 2)
        for layouts in ROTATIONS, OTHER_LAYOUTS:
            found = []
            for layout in layouts:
                fit = [
                    width
                    for width in widths
                    if measure_turns(few, Pairing(layout, dump.dim, start, width)).misfit
                    <= dump.noise
                ]
                likely = fit[-1:] + [width for width in fit if width % 16 == 0][:1] + fit[:1]
                found += [Pairing(layout, dump.dim, start, w) for w in dict.fromkeys(likely)]
            if found:
                return found
    return []

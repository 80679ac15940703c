"""Reads the tensors that went into and came out of a rotation."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..errors import InvalidError
from .files import BYTE_TYPES, read_array
from .precision import FLOAT32, Precision, Values, float_precision, precision_of


@dataclass(frozen=True)
class Dump:
    """Two float32 arrays of [batch, seq, heads, dim], and the rounding that is allowed for."""

    before: Values
    after: Values
    precision: Precision

    @classmethod
    def of(cls, before: Values, after: Values) -> Self:
        return cls(before, after, precision_of(after))

    @property
    def tokens(self) -> int:
        return int(self.before.shape[1])

    @property
    def dim(self) -> int:
        return int(self.before.shape[3])

    @property
    def noise(self) -> float:
        """The relative error of one rounding, and of the float32 arithmetic before it."""
        return self.precision.unit + 2 * FLOAT32.unit

    @property
    def smallest(self) -> Values:
        return np.broadcast_to(np.asarray(self.precision.smallest, np.float32), self.after.shape)

    @property
    def unchanged(self) -> Values:
        """Where the output differs from the input by no more than a conversion to its type."""
        allowed = self.noise * (np.abs(self.before) + self.smallest)
        return np.asarray(np.abs(self.after - self.before) <= allowed)

    def _rearranged(self, change: Callable[[Values], Values]) -> Self:
        precision = self.precision
        if precision.quantised:
            precision = replace(precision, smallest=change(precision.smallest))
        return type(self)(change(self.before), change(self.after), precision)

    def __getitem__(self, index: Any) -> Self:
        return self._rearranged(lambda x: np.ascontiguousarray(x[index]))

    def reshape(self, *shape: int) -> Self:
        return self._rearranged(lambda x: x.reshape(shape))

    def as_one_sequence(self) -> Self:
        """With the batch's rows as further heads, for sequences that share their positions."""
        return self._rearranged(lambda x: np.concatenate(x, axis=1)[None])

    def sample(self, values: int = 2**18) -> Self:
        """Every token, and as many heads as make about so many values."""
        heads = self.before.shape[2]
        return self[:, :, spread(heads, max(1, values * heads // self.before.size))]

    def readings(self) -> Iterator[Self]:
        """Itself, then at its input's precision, to which some code rounds its tables."""
        yield self
        if (precision := float_precision(self.before)).unit > self.precision.unit:
            yield replace(self, precision=precision)


def spread(count: int, most: int) -> Values:
    """At most `most` evenly spaced indices below `count`, with the last among them."""
    return np.linspace(count - 1, 0, min(count, most))[::-1].round().astype(int)


def _as_bshd(source: str, array: Values, dims: str | None) -> Values:
    if array.dtype.kind != "f":
        advice = {"uint8": "so give --bytes", "int8": "so give --scales"}.get(str(array.dtype))
        raise InvalidError(f"{source} holds {array.dtype}, {advice or 'not floating-point values'}")
    if not array.size:
        raise InvalidError(f"{source} is empty: its shape is {array.shape}")
    dims = dims or {1: "d", 2: "sd"}.get(array.ndim)
    if dims is None or len(dims) != array.ndim:
        advice = f"which is not {dims}" if dims else "so give --dims, such as shd, bshd or bhsd"
        raise InvalidError(f"{source} has shape {array.shape}, {advice}")
    if len(set(dims) & set("bshd")) != len(dims) or "d" not in dims:
        raise InvalidError(f"--dims is {dims}; it must be distinct letters of bshd, with d")
    dims += "".join(letter for letter in "bshd" if letter not in dims)
    array = array.reshape(array.shape + (1,) * (4 - array.ndim))
    return np.array(np.einsum(f"{dims}->bshd", array), np.float32, order="C")


def position(text: str) -> int:
    """The type of an argument."""
    if abs(int(text)) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text} is beyond 2^32")
    return int(text)


def require_signal(dump: Dump) -> Dump:
    if not dump.before.any():
        raise InvalidError("the input is all zeros, which no rotation changes")
    return dump


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "before",
        help="the queries or keys that went in: a .npy, .npz, .safetensors or .pt file, or "
        "FILE:NAME for one of several tensors",
    )
    parser.add_argument("after", help="what came out, in the same shape")
    parser.add_argument(
        "--dims",
        help="the order of batch, sequence, heads and a head's channels, such as shd (ggml) or "
        "bhsd (transformers); two dimensions default to sd",
    )
    parser.add_argument("--bytes", choices=BYTE_TYPES, help="what a tensor of uint8 holds")
    parser.add_argument(
        "--scales",
        metavar="NUMBER|FILE",
        help="what the fp8 or int8 values that came out must be multiplied by",
    )
    parser.add_argument(
        "--rounding",
        type=float,
        metavar="ERROR",
        help="the relative error of one rounding (default: that of the type that the values fit)",
    )


def _scaled(codes: Values, source: str) -> Values:
    """Scales broadcast to their tensor, and may leave out its last dimension."""
    try:
        return codes * np.float32(source)
    except ValueError:
        scales = read_array(source).astype(np.float32)
    scales = scales[..., None] if scales.shape == codes.shape[:-1] else scales
    try:
        return codes * np.broadcast_to(scales, codes.shape)
    except ValueError:
        raise InvalidError(f"{source} has shape {scales.shape}, for {codes.shape}") from None


def load(arguments: argparse.Namespace) -> Dump:
    before, after = (read_array(x, arguments.bytes) for x in (arguments.before, arguments.after))
    if arguments.scales:
        after = _scaled(after, arguments.scales)
    if before.shape != after.shape:
        raise InvalidError(
            f"{arguments.before} has shape {before.shape}, but {arguments.after} has {after.shape}"
        )
    dump = Dump.of(
        _as_bshd(arguments.before, before, arguments.dims),
        _as_bshd(arguments.after, after, arguments.dims),
    )
    if not np.isfinite(dump.before).all():
        raise InvalidError(f"{arguments.before} holds NaN or infinity")
    if arguments.rounding is None:
        return dump
    if not 0 < arguments.rounding <= 0.1:
        raise InvalidError(f"--rounding is {arguments.rounding}; it must be in (0, 0.1]")
    return replace(dump, precision=replace(dump.precision, name="given", unit=arguments.rounding))

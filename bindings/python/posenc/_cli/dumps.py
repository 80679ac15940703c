"""Reads the tensors that went into and came out of a rotation."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import InvalidError

Values: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Precision:
    """A rounding moves a value by at most `unit` times its size, or times `smallest`."""

    name: str
    unit: float
    smallest: float = 2.0**-126

    def round(self, values: Values) -> Values:
        fraction, exponent = np.frexp(values)
        rounded: Values = np.ldexp(np.rint(fraction / self.unit) * self.unit, exponent)
        return rounded


BFLOAT16 = Precision("bfloat16", 2.0**-8)
FLOAT16 = Precision("float16", 2.0**-11, 2.0**-14)
FLOAT32 = Precision("float32", 2.0**-24)


def precision_of(values: Values) -> Precision:
    """Goes by the values, since 16-bit tensors are often widened to be saved."""
    narrow = BFLOAT16, FLOAT16
    return next((p for p in narrow if np.array_equal(p.round(values), values, True)), FLOAT32)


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

    def __getitem__(self, index: Any) -> Self:
        before, after = (np.ascontiguousarray(x[index]) for x in (self.before, self.after))
        return replace(self, before=before, after=after)

    def reshape(self, *shape: int) -> Self:
        return replace(self, before=self.before.reshape(shape), after=self.after.reshape(shape))

    def as_one_sequence(self) -> Self:
        """With the batch's rows as further heads, for sequences that share their positions."""
        before, after = (np.concatenate(x, axis=1)[None] for x in (self.before, self.after))
        return replace(self, before=before, after=after)

    def sample(self, values: int = 2**18) -> Self:
        """Every token, and as many heads as make about so many values."""
        heads = self.before.shape[2]
        return self[:, :, spread(heads, max(1, values * heads // self.before.size))]

    def readings(self) -> Iterator[Self]:
        """Itself, then at its input's precision, to which some code rounds its tables."""
        yield self
        if (precision := precision_of(self.before)).unit > self.precision.unit:
            yield replace(self, precision=precision)


def spread(count: int, most: int) -> Values:
    """At most `most` evenly spaced indices below `count`, with the last among them."""
    return np.linspace(count - 1, 0, min(count, most))[::-1].round().astype(int)


def _widen_bfloat16(data: Values) -> Values:
    return (data.view("<u2").astype(np.uint32) << 16).view(np.float32)


def _read_safetensors(path: str, name: str) -> Values:
    import safetensors

    data = Path(path).read_bytes()
    try:
        # Its other readers need ml_dtypes or torch for bfloat16.
        tensors = dict(safetensors.deserialize(data))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise InvalidError(f"{path} is no safetensors file: {error}") from None
    if not name and len(tensors) == 1:
        (name,) = tensors
    if name not in tensors:
        names = ", ".join(sorted(tensors)[:8]) or "no tensor"
        raise InvalidError(f"{path} holds {names}; choose one, as {path}:NAME")
    tensor = tensors[name]
    dtypes = {"BF16": "V2", "F16": "<f2", "F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8"}
    if tensor["dtype"] not in dtypes:
        raise InvalidError(f"{path} holds {tensor['dtype']}; it must be one of {', '.join(dtypes)}")
    return np.frombuffer(tensor["data"], dtypes[tensor["dtype"]]).reshape(tensor["shape"])


def read_array(source: str) -> Values:
    """Reads FILE.npy, FILE.safetensors or FILE.safetensors:NAME."""
    stem, suffix, name = source.rpartition(".safetensors")
    if suffix and name[:1] in ("", ":"):
        array = _read_safetensors(stem + suffix, name[1:])
    else:
        with open(source, "rb") as file:
            try:
                array = np.lib.format.read_array(file)
            except (ValueError, MemoryError) as error:
                raise InvalidError(f"{source} is no .npy file of numbers: {error}") from None
    # NumPy saves the bfloat16 of ml_dtypes and JAX as two bytes of no type.
    return _widen_bfloat16(array) if array.dtype == "V2" else array


def _as_bshd(source: str, array: Values, dims: str | None) -> Values:
    if array.dtype.kind != "f":
        raise InvalidError(f"{source} holds {array.dtype}, not float32, float16 or bfloat16")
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
        help="the queries or keys that went in: FILE.npy, FILE.safetensors or "
        "FILE.safetensors:NAME, in float32, float16 or bfloat16",
    )
    parser.add_argument("after", help="what came out, in the same shape")
    parser.add_argument(
        "--dims",
        help="the order of batch, sequence, heads and a head's channels, such as shd (ggml) or "
        "bhsd (transformers); two dimensions default to sd",
    )
    parser.add_argument(
        "--rounding",
        type=float,
        metavar="ERROR",
        help="the relative error of one rounding (default: that of the type that the values fit)",
    )


def load(arguments: argparse.Namespace) -> Dump:
    before, after = read_array(arguments.before), read_array(arguments.after)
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

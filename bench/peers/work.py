"""The harness's structs, and its work as the peers see it."""

import ctypes as c
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

F32, F16, BF16, E4M3, Q8_0 = 1, 2, 3, 7, 10
Q8_BLOCK = 32
HALF, INTERLEAVED, SWAPPED, ROLL, GATHER, TILED = 1, 2, 4, 5, 6, 7
ROTATION, STEP, TABLES, SUM = 1, 2, 4, 8

Callback = c.CFUNCTYPE(None, c.c_void_p)


class View(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        *((name, c.c_int32) for name in ("dtype", "device")),
        *((name, c.c_int64) for name in ("batch", "seq", "heads", "dim")),
        *((name, c.c_int64) for name in ("batch_stride", "seq_stride", "head_stride")),
    ]

    def array(self) -> NDArray[np.generic]:
        """The same memory as batch × seq × heads × dim, with bfloat16 and e4m3 as integers."""
        dtype = np.dtype({F32: "float32", F16: "float16", BF16: "int16", E4M3: "int8"}[self.dtype])
        shape = (self.batch, self.seq, self.heads, self.dim)
        strides = (self.batch_stride, self.seq_stride, self.head_stride, 1)
        count = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
        memory = (c.c_char * (count * dtype.itemsize)).from_address(self.data)
        return np.ndarray(
            shape, dtype, memoryview(memory), 0, [s * dtype.itemsize for s in strides]
        )

    def blocks(self) -> NDArray[np.void]:
        """A dense Q8_0 view as seq × heads × blocks, each with its `scale` and its `values`."""
        dtype = np.dtype([("scale", "float16", 1), ("values", "int8", Q8_BLOCK)])
        count = self.seq * self.seq_stride // Q8_BLOCK
        memory = (c.c_char * (count * dtype.itemsize)).from_address(self.data)
        return np.frombuffer(memoryview(memory), dtype).reshape(self.seq, self.heads, -1)


class Work(c.Structure):
    _fields_ = [
        *((name, c.c_int32) for name in ("kind", "layout", "threads", "view_count")),
        *((name, c.c_int32) for name in ("axis_layout", "axis_count", "used_spare")),
        *((name, c.c_int64) for name in ("rotary_dim", "chain")),
        *((name, c.c_double) for name in ("base", "amplitude")),
        ("frequencies", c.POINTER(c.c_double)),
        *((name, c.POINTER(c.c_int32)) for name in ("pair_axes", "sections")),
        *((name, c.POINTER(c.c_int64)) for name in ("positions", "slots")),
        *((name, View * 3) for name in ("inputs", "outputs", "spares")),
        ("weights", View * 2),
        *((name, c.c_double) for name in ("epsilon", "cache_scale")),
        ("hadamard", c.c_int32 * 3),
    ]

    def tables(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Cosines and sines, batch × seq × pairs, of float32 angles as transformers forms them.
        Sequences that are at the same positions share one."""
        pairs, first = self.rotary_dim // 2, self.inputs[0]
        positions = np.ctypeslib.as_array(self.positions, (first.batch, first.seq, self.axis_count))
        if (positions == positions[:1]).all():
            positions = positions[:1]
        of_pair = positions[..., self.pair_axes[:pairs]].astype(np.float32, order="C")
        angles = of_pair * np.array(self.frequencies[:pairs], np.float32)
        return np.cos(angles) * self.amplitude, np.sin(angles) * self.amplitude

    def slot_array(self) -> NDArray[np.int64]:
        return np.ctypeslib.as_array(self.slots, (self.inputs[0].batch * self.inputs[0].seq,))


class Contender(c.Structure):
    """The leading fields, which are a peer's to set."""

    _fields_ = [
        ("name", c.c_char_p),
        *((name, c.c_void_p) for name in ("run", "release", "state")),
        ("note", c.c_char_p),
        ("calls_per_run", c.c_int64),
        ("own_threads", c.c_bool),
    ]


Prepare = c.CFUNCTYPE(None, c.POINTER(Work), c.POINTER(Contender))


class Peer(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("about", c.c_char_p),
        ("prepare", Prepare),
        ("kinds", c.c_int32),
    ]


class Kernel(c.Structure):
    """A C function of pointers, and its arguments. A list of them ends with a zeroed one."""

    _fields_ = [("function", c.c_void_p), ("arguments", c.c_void_p * 24)]


@dataclass
class Prepared:
    """A peer's way of doing the work: a function that chains `work.chain` calls, or one call's
    kernels, which the harness then runs with no Python."""

    run: Callable[[], object] | list[Kernel]
    note: str = ""
    own_threads: bool = False
    keep_alive: object = None


class CannotExpress(Exception):
    """The peer has no way to do this work."""

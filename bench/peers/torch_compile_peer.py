"""The C++ kernels that torch.compile generates for each shape.

One call of the compiled function is recorded, and the harness replays its kernels from C. So
guards, wrappers and the allocation of temporaries cost nothing.
"""

import ctypes
import timeit
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._inductor.async_compile import AsyncCompile
from torch_operands import Operands, channel_tables, operands, partners
from work import HALF, INTERLEAVED, SWAPPED, TILED, Kernel, Prepared, Work

VERSION = torch.__version__

Recording = list[tuple[Any, tuple[Tensor, ...]]]
recorded: Recording = []


def record_kernels() -> None:
    build = AsyncCompile.cpp_pybinding

    def build_and_record(self: AsyncCompile, *source: Any) -> Callable[..., None]:
        kernel = build(self, *source)

        def call(*tensors: Tensor) -> None:
            recorded.append((kernel, tensors))
            kernel(*tensors)

        return call

    AsyncCompile.cpp_pybinding = build_and_record  # type: ignore[method-assign, assignment]


record_kernels()
# With one compiler thread a kernel is built at once, and no pool of processes idles beside us.
torch._inductor.config.compile_threads = 1
torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit = 4096


def crossed(x: Tensor, layout: int) -> Tensor:
    """Each channel's partner. A flip fuses into one loop, where a concatenation makes several."""
    if layout in (HALF, SWAPPED):
        return torch.unflatten(x, -1, (2, -1)).flip(-2).flatten(-2)
    if layout in (INTERLEAVED, TILED):
        return torch.unflatten(x, -1, (-1, 2)).flip(-1).flatten(-2)
    return torch.cat([x[..., source] for _, source in partners(layout, x.shape[-1])], -1)


# `threads` is an argument only so that each count gets kernels of its own.
@torch.compile(dynamic=False, fullgraph=True)
def by_channel(views: list[Operands], cos: Tensor, sin: Tensor, layout: int, threads: int) -> None:
    width = cos.shape[-1]
    for x, out, slots in views:
        y = x[..., :width] * cos + crossed(x[..., :width], layout) * sin
        if width < x.shape[-1]:
            y = torch.cat((y, x[..., width:]), -1)
        if out is None:
            x.copy_(y)
        elif slots is None:
            out.copy_(y)
        else:
            out[:, slots] = y.flatten(0, 1).to(out.dtype)


@torch.compile(dynamic=False, fullgraph=True)
def by_pair(x: Tensor, cos: Tensor, sin: Tensor, layout: int, threads: int) -> Tensor:
    u, v = x.chunk(2, -1) if layout == HALF else (x[..., 0::2], x[..., 1::2])
    parts = (u * cos - v * sin).to(x.dtype), (v * cos + u * sin).to(x.dtype)
    return torch.cat(parts, -1) if layout == HALF else torch.stack(parts, -1).flatten(-2)


def record_by_channel(work: Work) -> Recording:
    recorded.clear()
    by_channel(operands(work), *channel_tables(work), work.layout, work.threads)
    return list(recorded)


def record_by_pair(work: Work) -> Recording:
    """This form returns a new tensor, so its kernels are pointed at the output instead."""
    x, out, _ = operands(work)[0]
    assert out is not None
    arguments = [x, *(torch.from_numpy(table).unsqueeze(2) for table in work.tables())]
    if not x.is_contiguous():
        arguments = [tensor.transpose(1, 2) for tensor in arguments]
    recorded.clear()
    x, cos, sin = arguments
    result = by_pair(x, cos, sin, work.layout, work.threads).untyped_storage().data_ptr()

    def redirect(tensor: Tensor) -> Tensor:
        if tensor.untyped_storage().data_ptr() != result:
            return tensor
        return out.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    return [(kernel, tuple(map(redirect, tensors))) for kernel, tensors in recorded]


def seconds(recording: Recording) -> float:
    return min(timeit.repeat(lambda: [k(*tensors) for k, tensors in recording], number=1, repeat=4))


best_forms: dict[object, Callable[[Work], Recording]] = {}


def record_best_form(work: Work) -> Recording:
    """Which form compiles to the faster loop depends on the dtype, the layout and the CPU."""
    x, out, _ = operands(work)[0]
    pairs = work.layout in (HALF, INTERLEAVED) and work.rotary_dim == x.shape[-1]
    if not pairs or work.view_count > 1 or out is None or out.dtype != x.dtype:
        return record_by_channel(work)
    key = (work.layout, work.threads, x.dtype, x.shape, x.stride())
    if key not in best_forms:
        best_forms[key] = min(record_by_channel, record_by_pair, key=lambda f: seconds(f(work)))
    return best_forms[key](work)


@torch.no_grad()
def prepare(work: Work) -> Prepared:
    torch.set_num_threads(work.threads)
    recording = record_best_form(work)
    kernels = []
    for function, tensors in recording:
        library = ctypes.CDLL(function.__self__.__file__)
        address = ctypes.cast(library.kernel, ctypes.c_void_p)
        kernels.append(Kernel(address, tuple(tensor.data_ptr() for tensor in tensors)))
    recorded.clear()
    return Prepared(kernels, keep_alive=recording)

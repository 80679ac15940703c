"""Records the C++ kernels that torch.compile runs, so that the harness can replay them from C.

Guards, wrappers and the allocation of temporaries then cost nothing.
"""

import ctypes
import timeit
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._inductor.async_compile import AsyncCompile
from work import Kernel, Prepared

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


def record(
    function: Callable[..., Any], *arguments: Any, into: tuple[Tensor, ...] = ()
) -> Recording:
    """One call. The kernels that fill the tensors which it returns are pointed at `into`."""
    recorded.clear()
    results = function(*arguments) or ()
    targets = {r.untyped_storage().data_ptr(): out for r, out in zip(results, into, strict=True)}

    def redirect(tensor: Tensor) -> Tensor:
        out = targets.get(tensor.untyped_storage().data_ptr())
        if out is None:
            return tensor
        return out.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    recording = [(kernel, tuple(map(redirect, tensors))) for kernel, tensors in recorded]
    recorded.clear()
    return recording


def seconds(recording: Recording) -> float:
    return min(timeit.repeat(lambda: [k(*tensors) for k, tensors in recording], number=1, repeat=4))


def replayed(recording: Recording, note: str = "") -> Prepared:
    kernels = []
    for function, tensors in recording:
        library = ctypes.CDLL(function.__self__.__file__)
        address = ctypes.cast(library.kernel, ctypes.c_void_p)
        kernels.append(Kernel(address, tuple(tensor.data_ptr() for tensor in tensors)))
    return Prepared(kernels, note, keep_alive=recording)

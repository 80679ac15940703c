"""The host's time for one layer's Q and K, in a patched model and in transformers."""

import ctypes
import statistics
import time
from functools import partial
from typing import Any

import torch
from layer import BASE, DIM, KV_HEADS, Q_HEADS, Step
from posenc.nn import _cuda
from posenc.nn._patch_rotation import LayerRotation, apply

CALLS, ROUNDS = 100, 51
KERNELS = 5  # whose counts come before `only_counts`, in tests/cuda/driver/stand_in.h


def pose_as_gpu() -> None:
    """Sends host tensors down the CUDA route, to a stand-in that only counts the launches."""
    (ctypes.c_long * (KERNELS + 1)).in_dll(ctypes.CDLL("libcuda.so.1"), "stand_in")[KERNELS] = 1
    vars(_cuda).update(_ordinal=lambda x: 0, _stream=lambda ordinal: 0)
    torch.Tensor.is_cpu = False
    vars(torch.cuda).update(
        get_device_capability=lambda ordinal: (9, 0),
        synchronize=lambda ordinal=0: None,
        is_current_stream_capturing=lambda: False,
    )


def host_microseconds(step: Step) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        step()
    return (time.perf_counter() - start) * 1e6 / CALLS


def report(device: str) -> None:
    from transformers.models.llama import modeling_llama

    if device == "cpu":
        pose_as_gpu()
    with torch.device(device):
        q, k = (torch.randn(1, 1, n, DIM).bfloat16().transpose(1, 2) for n in (Q_HEADS, KV_HEADS))
        cos, sin = torch.randn(2, 1, 1, DIM).bfloat16()
        ids = torch.tensor([[1000]])
    options: dict[str, Any] = {"dim": DIM, "layout": "half", "base": BASE}
    placed = LayerRotation(options, "bhsd", 2).place(ids)
    own = modeling_llama.apply_rotary_pos_emb
    steps = partial(apply, own, q, k, *placed), partial(own, q, k, cos, sin)
    rounds = [[host_microseconds(step) for step in steps] for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(
        f"One token's Q and K take the host {ours:.1f} µs patched, and {theirs:.1f} µs unpatched."
    )

"""The fused step, written so that torch.compile makes the most of it."""

import math
from functools import reduce

import torch
from torch import Tensor
from torch_operands import cache_tensors, channel_tables, tensor
from torch_recording import Recording, record, seconds
from work import Q8_BLOCK, Work

LANES = 16


def hadamard_matrix(width: int) -> Tensor:
    signs = [[(-1) ** (i & j).bit_count() for j in range(width)] for i in range(width)]
    return torch.tensor(signs, dtype=torch.float32)


def product(x: Tensor, factors: Tensor, unrolled: bool) -> Tensor:
    """Sums over the last axis but one. A matmul would be a library's kernel, outside the fusion."""
    if not unrolled:
        return (x * factors).sum(-2)
    return reduce(torch.add, map(torch.mul, x.unbind(-2), factors.unbind(-2)))


def mix(x: Tensor, width: int, matrix: Tensor, unrolled: bool) -> Tensor:
    """A Hadamard matrix is the Kronecker product of two smaller ones."""
    runs = width // LANES
    y = product(x.reshape(*x.shape[:2], -1, LANES, 1), matrix, unrolled)
    y = product(y.reshape(*x.shape[:2], -1, 1, runs, LANES), matrix[:runs, :runs, None], unrolled)
    return y.reshape(x.shape) / math.sqrt(width)


def norm_and_rotate(x: Tensor, weight: Tensor, cos: Tensor, sin: Tensor, epsilon: float) -> Tensor:
    x = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + epsilon) * weight
    return x * cos + torch.unflatten(x, -1, (2, -1)).flip(-2).flatten(-2) * sin


def store(x: Tensor, cache: list[Tensor], slots: Tensor) -> None:
    if len(cache) == 2:
        blocks = torch.unflatten(x, -1, (-1, Q8_BLOCK))
        scales = blocks.abs().amax(-1, keepdim=True) / 127
        cache[0][slots] = (blocks * scales.reciprocal()).round().to(torch.int8)
        cache[1][slots] = scales.half()
    elif cache[0].dtype == torch.float8_e4m3fn:
        cache[0][slots] = x.clamp(-448, 448).to(cache[0].dtype)
    else:
        cache[0][slots] = x.to(cache[0].dtype)


@torch.compile(dynamic=False, fullgraph=True)
def step(
    qkv: list[Tensor],
    caches: list[list[Tensor]],
    slots: Tensor,
    weights: Tensor,
    tables: Tensor,
    matrix: Tensor,
    widths: tuple[int, ...],
    epsilon: float,
    scale: float,
    unrolled: bool,
) -> tuple[Tensor]:
    parts = [x.float() for x in qkv]
    for i in range(2):
        parts[i] = norm_and_rotate(parts[i], weights[i], tables[0], tables[1], epsilon)
    q, k, v = (mix(x, w, matrix, unrolled) if w else x for x, w in zip(parts, widths, strict=True))
    store(k * scale, caches[0], slots)
    store(v * scale, caches[1], slots)
    return (q.to(qkv[0].dtype),)


def record_form(work: Work, unrolled: bool) -> Recording:
    return record(
        step,
        [tensor(view)[0] for view in work.inputs],
        [cache_tensors(view) for view in work.outputs[1:]],
        torch.from_numpy(work.slot_array()),
        torch.stack([tensor(view).flatten() for view in work.weights]),
        torch.stack([table[0] for table in channel_tables(work)]),
        hadamard_matrix(LANES),
        tuple(work.hadamard),
        work.epsilon,
        work.cache_scale,
        unrolled,
        into=(tensor(work.spares[0]),),
    )


def record_step(work: Work) -> Recording:
    """Q goes to a second buffer, since in place it is stored twice and takes longer."""
    work.used_spare = True
    forms = (False, True) if any(work.hadamard) else (False,)
    return min((record_form(work, unrolled) for unrolled in forms), key=seconds)

"""Times one decoded token through the Python package, on one thread, at SmolLM2-135M's shape."""

import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import posenc
import torch
from posenc import RopePart, nn

HEADS, KEY_HEADS, DIM, POSITION = 9, 3, 64, 100
ROPE = posenc.Rope(dim=DIM, layout="half", threads=1)
Cases = dict[str, Callable[[], object]]


def step_parts(library: Any) -> list[RopePart]:
    """Q in place, and K and V into float16 caches."""
    qkv = library.ones((1, HEADS + 2 * KEY_HEADS, DIM), dtype=library.float32)
    q, k, v = qkv[:, :HEADS], qkv[:, HEADS:-KEY_HEADS], qkv[:, -KEY_HEADS:]
    keys, values = library.zeros((2, 512, KEY_HEADS, DIM), dtype=library.float16)
    slots = library.asarray([POSITION], dtype=library.int64)
    stores = RopePart(k, keys, slots=slots), RopePart(v, values, slots=slots, no_rotation=True)
    return [RopePart(q, q), *stores]


def handle_cases(library: Any) -> Cases:
    x, out = (library.ones((1, HEADS, DIM), dtype=library.float32) for _ in range(2))
    parts = step_parts(library)
    plan, inputs = ROPE.plan(parts, dims="shd"), [part.x for part in step_parts(library)]
    cases: Cases = {
        "apply, in place": lambda: ROPE.apply(x, x, dims="shd", offset=POSITION),
        "apply, into out": lambda: ROPE.apply(x, out, dims="shd", offset=POSITION),
        "apply, to a new array": lambda: ROPE.apply(x, dims="shd", offset=POSITION),
        "apply_parts": lambda: ROPE.apply_parts(parts, dims="shd", offset=POSITION),
        "plan.run": lambda: plan.run(offset=POSITION),
        "plan.run on other inputs": lambda: plan.run(inputs, offset=POSITION),
    }
    return {f"{library.__name__}: {name}": case for name, case in cases.items()}


def module_cases() -> Cases:
    parts: list[Any] = step_parts(torch)
    q, k, v = (part.x for part in parts)
    cos, sin = torch.rand(2, 512, DIM)

    def turn(x: torch.Tensor, c: torch.Tensor, s: torch.Tensor) -> torch.Tensor:
        return x * c + torch.cat((-x[..., DIM // 2 :], x[..., : DIM // 2]), -1) * s

    def plain_step() -> torch.Tensor:
        c, s = cos[POSITION], sin[POSITION]
        parts[1].out[POSITION : POSITION + 1] = turn(k, c, s)
        parts[2].out[POSITION : POSITION + 1] = v
        return turn(q, c, s)

    return {
        "nn.rotate": lambda: nn.rotate(ROPE, q, dims="shd", offset=POSITION),
        "nn.fused_step": lambda: nn.fused_step(ROPE, parts, dims="shd", offset=POSITION),
        "the step in plain PyTorch": plain_step,
    }


def main() -> None:
    torch.set_num_threads(1)
    cases = handle_cases(np) | handle_cases(torch) | module_cases()
    # The cases take turns, so that a busy moment slows them all.
    rounds = [[timeit.timeit(case, number=500) for case in cases.values()] for _ in range(20)]
    for name, seconds in zip(cases, np.min(rounds, 0), strict=True):
        print(f"{name:34}{seconds / 500 * 1e6:6.1f} µs")


if __name__ == "__main__":
    main()

"""A part of the fused step whose forward and backward passes both run in the library."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..parts import RopePart
from . import _cpu, _plain_step
from ._arguments import Call, find_handle, size
from ._gradients import needs_plain_backward, plain_backward
from ._modes import needs_gradient


def _leaves(part: RopePart) -> list[Any]:
    """The tensors that can have gradients: x, and the norm's weight and bias."""
    return [part.x, *((part.norm.weight, part.norm.bias) if part.norm else (None, None))]


def serves(parts: Sequence[RopePart]) -> bool:
    """Whether the parts need gradients and only return values, from eager tensors on the CPU."""
    writes = any(part.out is not None or part.out_dims for part in parts)
    if writes or torch.compiler.is_compiling():
        return False
    leaves = [x for part in parts for x in _leaves(part) if x is not None]
    return needs_gradient(*leaves) and all(map(_cpu.suits_library, leaves))


def _with_leaves(part: RopePart, x: Tensor, weight: Any, bias: Any) -> RopePart:
    return replace(part, x=x, norm=part.norm and replace(part.norm, weight=weight, bias=bias))


def _pass_back(part: Any, call: Call, incoming: Tensor) -> list[Tensor | None]:
    """The gradients of `_leaves`, in float32."""
    rope, x, norm, dims = find_handle("rope", call.options), part.x, part.norm, part.dims

    def widened(stages: RopePart, source: Tensor, operation: str) -> Tensor:
        out: Tensor = x.new_empty(x.shape, dtype=torch.float32)
        stages = replace(stages, x=_cpu.lendable(source), out=out, norm=None)
        rope.apply_parts([stages], **call._replace(operation=operation).keywords())
        return out

    is_late = norm and norm.after_rotation and not part.no_rotation
    rotation = RopePart(x, dims=dims)
    gradient = widened(replace(part, no_rotation=True) if is_late else part, incoming, "backward")
    if not norm:
        return [gradient, None, None]
    shape, weights = (size(x, dims, "h"), size(x, dims, "d")), (norm.weight, norm.bias)
    sums = [None if each is None else gradient.new_zeros(shape) for each in weights]
    normed = widened(rotation, x, "forward") if is_late else x
    rope.norm_backward(norm, normed, gradient, *sums, dims=dims)
    pairs = zip(sums, weights, strict=True)
    found = [None if rows is None else rows.sum_to_size(each.shape) for rows, each in pairs]
    return [widened(rotation, gradient, "backward") if is_late else gradient, *found]


class _Part(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, part: RopePart, call: Call, *leaves: Any) -> Any:
        ctx.step = replace(part, x=leaves[0].new_empty(0)), call.copied()
        ctx.save_for_backward(*leaves)
        return find_handle("rope", call.options).apply_parts([part], **call.keywords())[0]

    @staticmethod
    def backward(ctx: Any, incoming: Tensor) -> Any:
        (stages, call), leaves = ctx.step, ctx.saved_tensors

        def plain(*given: Any) -> Tensor:
            part = _with_leaves(stages, *given)
            return _plain_step.results([replace(part, out=part.x, out_dims=part.dims)], call)[0]

        if needs_plain_backward(incoming):
            return None, None, *plain_backward(plain, leaves, incoming)
        return None, None, *_pass_back(_with_leaves(stages, *leaves), call, incoming.resolve_neg())


def run(part: RopePart, call: Call) -> Tensor:
    """The output of a part of a step that `serves` has passed, and that has its `dims`."""
    result: Tensor = _Part.apply(part, call, *_leaves(part))
    return result

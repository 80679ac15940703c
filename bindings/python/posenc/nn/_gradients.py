"""What the backward passes that run in the library have in common."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ._modes import is_concrete


class Affine(torch.autograd.Function):
    """Gives `run()` a gradient. Every encoding is affine in x, and has a transpose."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, run: Callable[[], Tensor], transpose: Any) -> Tensor:
        ctx.transpose = transpose
        return run()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return ctx.transpose(gradient), None, None


def needs_plain_backward(gradient: Tensor) -> bool:
    """Only plain operations can be differentiated again, or batched."""
    is_batched = torch._C._functorch.is_legacy_batchedtensor  # as by a vectorised `jacobian`
    return torch.is_grad_enabled() or not is_concrete(gradient) or is_batched(gradient)


def plain_backward(function: Any, inputs: Sequence[Tensor | None], gradient: Tensor) -> list[Any]:
    """The gradients of `function(*inputs)`, with None for each input that is None."""
    places = range(len(inputs))
    present = {index: x for index, x in enumerate(inputs) if x is not None}
    (found,) = torch.func.vjp(lambda given: function(*map(given.get, places)), present)[1](gradient)
    return [found.get(index) for index in places]

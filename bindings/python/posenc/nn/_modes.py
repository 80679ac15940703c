"""What PyTorch is doing with a call. It has no public way to ask most of this."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

_is_compiling = torch.compiler.is_compiling
_has_torch_function = torch.overrides.has_torch_function_unary
_in_functorch = torch._C._are_functorch_transforms_active
_dispatch_modes = torch._C._len_torch_dispatch_stack
_is_tracing = torch._C._is_tracing


def is_transformed() -> bool:
    """Under `torch.func` or forward-mode autograd, which only plain operations can follow."""
    return _in_functorch() or forward_ad._current_level >= 0


def is_recorded(x: Tensor) -> bool:
    """Whether x may hold no values, or what is done with them may be replayed on others."""
    return bool(
        _is_compiling()
        or _has_torch_function(x)
        or type(x) not in (Tensor, torch.nn.Parameter)
        or _dispatch_modes()
        or _is_tracing()
        or x.is_meta
    )


def is_concrete(x: Tensor) -> bool:
    """Whether x holds values, and nothing records or transforms what is done with them."""
    return not (is_recorded(x) or is_transformed())


def is_quick(x: Any) -> bool:
    """Whether the dispatcher would do nothing with x, in several times a token's own time."""
    return is_concrete(x) and x.is_cpu and not (x.requires_grad and torch.is_grad_enabled())


def needs_gradient(*values: object) -> bool:
    return torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in values)


def is_jit_tracing() -> bool:
    return not _is_compiling() and bool(_is_tracing())

"""What PyTorch is doing with a call. It has no public way to ask most of this."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.nn.modules import module as _modules

_is_compiling = torch.compiler.is_compiling
_has_torch_function = torch.overrides.has_torch_function_unary
_in_functorch = torch._C._are_functorch_transforms_active
_dispatch_modes = torch._C._len_torch_dispatch_stack
_is_tracing = torch._C._is_tracing
_is_exporting = torch.compiler.is_exporting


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
    return not (is_recorded(x) or _in_functorch() or forward_ad._current_level >= 0)


def is_quick(x: Any) -> bool:
    """Whether x can skip the dispatcher, which takes several times as long as a token does."""
    return is_concrete(x) and x.is_cpu and not (x.requires_grad and torch.is_grad_enabled())


def is_sharded(x: object) -> bool:
    """Whether x is a `DTensor`, whose module takes too long to import for every user."""
    return type(x) is not Tensor and hasattr(x, "placements")


def whole(x: Any) -> Any:
    """x, or all the values of a `DTensor`."""
    return x.full_tensor() if is_sharded(x) else x


def needs_gradient(*values: object) -> bool:
    return torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in values)


def is_stock(module: Any, kind: type) -> bool:
    """Whether calling the module would run the `forward` of this very class, and no hook."""
    hooked = module._forward_hooks or module._forward_pre_hooks or "forward" in module.__dict__
    all_hooked = _modules._global_forward_hooks or _modules._global_forward_pre_hooks
    return type(module) is kind and not hooked and not all_hooked


def is_exported() -> bool:
    """Whether a program is being recorded that must run without Python, and so without us.

    Dynamo cannot follow the plain operations' set-up, so a strict export keeps our operators.
    """
    return not torch.compiler.is_dynamo_compiling() and (_is_tracing() or _is_exporting())

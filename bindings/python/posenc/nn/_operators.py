"""The operators `torch.ops.posenc.rope`, `temperature`, `sinusoidal`, `alibi` and `t5`.

Each is its handle's `apply`, and all have one schema. `weights` are T5's or, for `rope`, tables to
use instead of its own: [batch or 1, seq, a sine for each channel and then a cosine].

A call takes the first of these routes that can serve it:
1. A common eager call skips the dispatcher, through a `try_` function of `_cpu`.
2. An export, or a derivative that the library lacks, uses the torch operations of `_plain`.
3. The operator runs in `_cuda` or `_cpu`, or in `_plain` for other devices and for float64.
"""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..errors import InvalidError
from ..parts import RopePart
from . import _cpu, _cuda, _plain
from ._arguments import SCHEMA, Call, check_values, checked_dims, make_call, size
from ._gradients import Affine
from ._modes import is_exported, is_sharded, is_transformed, needs_gradient
from ._shards import Shards

LIBRARY: Any = torch.library.Library("posenc", "DEF")  # type: ignore[no-untyped-call]

_ADJOINTS = {"forward": "backward", "backward": "forward"}
_BIASES = "alibi", "t5"


def define(name: str, schema: str, **kernels: Callable[..., Any]) -> Any:
    """Registers an operator. Its `autograd` and `vmap` kernels take the operator first."""
    LIBRARY.define(name + schema, tags=torch.Tag.pt2_compliant_tag)
    operator = getattr(torch.ops.posenc, name).default
    LIBRARY.impl(name, kernels["run"], "CompositeExplicitAutograd")
    # `register_autograd` serves neither `torch.func.grad` nor forward mode.
    LIBRARY.impl(name, partial(kernels["autograd"], operator), "Autograd", with_keyset=True)
    torch.library.register_fake(operator, kernels["fake"], lib=LIBRARY)
    torch.library.register_vmap(operator, partial(kernels["vmap"], operator), lib=LIBRARY)
    return operator


def below_autograd(operator: Any, keyset: Any, *arguments: object) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return operator.redispatch(keyset & torch._C._after_autograd_keyset, *arguments)


def sample(value: Any, dim: Any, index: int) -> Any:
    """One of the samples that `vmap` has batched in an argument, or in each of a list of them."""
    if isinstance(dim, list | tuple):
        return [sample(entry, at, index) for entry, at in zip(value, dim, strict=True)]
    return value if dim is None else value.select(dim, index)


def _name(dtype: torch.dtype) -> str:
    """A dtype travels by name, since AOTInductor in PyTorch 2.11 garbles a `ScalarType`."""
    return str(dtype).removeprefix("torch.")


def _run(kind: str, x: Tensor, weights: Tensor | None, dims: str, to: str, *rest: Any) -> Tensor:
    call, dtype = Call(*rest), getattr(torch, to)
    dtypes = x.dtype, dtype, dtype if weights is None else weights.dtype
    if all(each in _cpu.VALUES for each in dtypes):
        if kind == "rope" and weights is None and _cuda.serves(x):
            out = x.new_empty(x.shape, dtype=dtype)
            _cuda.apply_parts([RopePart(_cpu.lendable(x), out, dims=dims)], x, call)
            return out
        if x.is_cpu:
            return _cpu.encode(kind, x, weights, dims, dtype, call)
    return _plain.encode(kind, x, weights, dims, dtype, call)


def _fake(x: Tensor, weights: Tensor | None, dims: str, to: str, *rest: Any) -> Tensor:
    return x.new_empty(x.shape, dtype=getattr(torch, to))


def _autograd(kind: str, operator: Any, keyset: Any, x: Tensor, *rest: Any) -> Any:
    (weights, dims, to), call = rest[:3], Call(*rest[3:])
    trains, adjoint = needs_gradient(x), _ADJOINTS.get(call.operation)
    if is_transformed() or needs_gradient(weights) or trains and not adjoint:
        return _plain.encode(kind, x, weights, dims, getattr(torch, to), call)
    run = partial(below_autograd, operator, keyset, x, *rest)
    if not (trains and adjoint):
        return run()
    if kind in _plain.ADDITIVE:  # whose backward pass is a copy, and so its own transpose
        adjoint = "backward"
    back = weights, dims, _name(x.dtype), *call.copied()._replace(operation=adjoint)
    return Affine.apply(x, run, lambda gradient: operator(gradient, *back))


def _vmap(kind: str, operator: Any, info: Any, in_dims: Any, *arguments: Any) -> Any:
    x, weights, dims, *rest = arguments
    # One call serves all samples as further heads, where a head's number does not matter.
    if kind not in _BIASES and all(dim is None for dim in in_dims[1:]):
        if "h" not in dims:
            return operator(x.movedim(in_dims[0], 0), weights, f"h{dims}", *rest), 0
        at = dims.index("h")
        x = x.movedim(in_dims[0], at)
        return operator(x.flatten(at, at + 1), weights, dims, *rest).view(x.shape), at
    indices = range(info.batch_size)
    return torch.stack([operator(*sample(arguments, in_dims, index)) for index in indices]), 0


_OPERATORS = {
    kind: define(
        kind,
        f"(Tensor x, Tensor? weights, str dims, str dtype, {SCHEMA}) -> Tensor",
        run=partial(_run, kind),
        fake=_fake,
        autograd=partial(_autograd, kind),
        vmap=partial(_vmap, kind),
    )
    for kind in _plain.FORMULAS
}


def encode(
    kind: str,
    options: str,
    x: Tensor,
    dims: str | None,
    keywords: Mapping[str, Any],
    *,
    weights: Tensor | None = None,
    dtype: torch.dtype | None = None,
    width: int | None = None,
) -> Tensor:
    """Checks the arguments, so that all routes refuse alike, and calls the operator `kind`."""
    dims = checked_dims("x", x, dims)
    check_values("x", x)
    if width is not None and size(x, dims, "d") != width:
        raise InvalidError(f"x has {size(x, dims, 'd')} channels; it must have {width}")
    call = make_call(options, x, dims, keywords)
    if kind not in _BIASES and (call.key_ids is not None or call.key_offset):
        raise InvalidError("key_offset and key_ids place the keys of scores, which x is not")
    for name, ids in ("ids", call.ids), ("key_ids", call.key_ids):
        if kind != "rope" and ids is not None and ids.shape[2] != 1:
            raise InvalidError(f"{name} has {ids.shape[2]} axes; the encoding has 1")
    if call.operation not in _ADJOINTS:
        raise InvalidError(f"operation is {call.operation!r}; it must be forward or backward")
    return dispatch(kind, x, weights, dims, dtype or x.dtype, call)


def dispatch(
    kind: str, x: Tensor, weights: Tensor | None, dims: str, dtype: torch.dtype, call: Call
) -> Tensor:
    """Calls the operator `kind` on this rank's tensors, or its plain operations for an export."""
    if is_sharded(x):
        shards = Shards(x, dims)
        if kind == "alibi" and (skipped := shards.start("h")):
            fields = json.loads(call.options)
            fields["first_head"] = min(fields.get("first_head", 0) + skipped, fields["heads"] - 1)
            call = call._replace(options=json.dumps(fields))
        x, weights = shards.local(x, dims), shards.local(weights, "rh" if kind == "t5" else "bs")
        # Tables have a row for each token, so they need no positions.
        call = call if kind == "rope" and weights is not None else shards.call(call)
        return shards.joined(dispatch(kind, x, weights, dims, dtype, call))
    if is_exported():
        return _plain.encode(kind, x, weights, dims, dtype, call)
    result: Tensor = _OPERATORS[kind](x, weights, dims, _name(dtype), *call)
    return result

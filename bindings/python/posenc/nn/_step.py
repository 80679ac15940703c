"""The fused step, and its operator `torch.ops.posenc.fused_step`.

An operator takes only flat lists. So parts travel as `inputs`, `outputs` and `numbers`, and `plan`
says where each field is, as in "x=inputs:0 out=outputs:0 norm.kind=rms dims=bshd; x=outputs:1 ...".
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

import torch
from torch import Tensor

from .._call import CallOptions
from ..errors import Error, InvalidError, UnsupportedError
from ..parts import Blocks, Norm, RopePart
from ..rope import Rope
from . import _cpu, _cuda, _plain_step, _trained_step
from ._arguments import (
    SCHEMA,
    Call,
    as_integers,
    check_tensor,
    checked_dims,
    find_handle,
    key_of,
    make_call,
    size,
)
from ._modes import is_exported, is_quick, is_sharded, is_transformed, needs_gradient
from ._operators import below_autograd, define, sample
from ._shards import Shards

_REAL = "scale", "least_scale", "epsilon", "weight_offset"
_RECORDS = {"x": Blocks, "out": Blocks, "norm": Norm}


def _data(array: Any) -> Any:
    return array.data if isinstance(array, Blocks) else array


def _fields(record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The fields of a part that are set. Those of its norm and its blocks have dotted names."""
    for name in type(record).__dataclass_fields__:
        value = getattr(record, name)  # PyTorch 2.11 cannot compile `vars` here
        if isinstance(value, (Blocks, Norm)):
            yield from _fields(value, f"{name}.")
        elif isinstance(value, (Tensor, str)) or value:
            yield prefix + name, value


def _flatten(parts: Sequence[RopePart]) -> tuple[list[Tensor], list[Any], list[float], str]:
    outputs = [x for part in parts for x in (_data(part.out), part.out_scales) if x is not None]
    inputs: list[Tensor] = []
    numbers: list[float] = []
    plans = []
    for part in parts:
        words = []
        for name, value in _fields(part):
            if isinstance(value, str):
                words.append(f"{name}={value}")
            elif not isinstance(value, Tensor):
                words.append(f"{name}=numbers:{len(numbers)}")
                numbers.append(float(value))
            # An input that is also an output is passed once, since arguments may not alias.
            elif same := [index for index, out in enumerate(outputs) if out is value]:
                words.append(f"{name}=outputs:{same[0]}")
            else:
                words.append(f"{name}=inputs:{len(inputs)}")
                inputs.append(value)
        plans.append(" ".join(words))
    return inputs, outputs, numbers, "; ".join(plans)


def _unflatten(inputs: Any, outputs: Any, numbers: Any, plan: str) -> Iterator[RopePart]:
    lists = {"inputs": inputs, "outputs": outputs, "numbers": numbers}
    for words in plan.split("; "):
        records: dict[str, dict[str, Any]] = defaultdict(dict)
        for field, _, place in (word.partition("=") for word in words.split()):
            (record, _, name), (source, _, index) = field.rpartition("."), place.partition(":")
            value = lists[source][int(index)] if index else source
            is_whole = source == "numbers" and name not in _REAL
            records[record][name] = int(value) if is_whole else value
        own = records.pop("")
        yield RopePart(**own, **{name: _RECORDS[name](**each) for name, each in records.items()})


def _run(inputs: Any, outputs: Any, numbers: Any, plan: str, *rest: Any) -> None:
    inputs, call = [_cpu.lendable(x) for x in inputs], Call(*rest)
    parts = list(_unflatten(inputs, outputs, numbers, plan))
    x, tensors = _data(parts[0].x), [*inputs, *outputs]
    if len(devices := {str(tensor.device) for tensor in tensors}) > 1:
        raise InvalidError(f"parts are on {' and '.join(sorted(devices))}; they need one device")
    narrow = all(tensor.dtype != torch.float64 for tensor in tensors)
    if narrow and _cuda.serves(x):
        _cuda.apply_parts(parts, x, call)
    elif narrow and x.is_cpu:
        find_handle("rope", call.options).apply_parts(parts, **call.keywords())
    else:
        _plain_step.apply_parts(parts, call)


def _autograd(operator: Any, keyset: Any, inputs: Any, outputs: Any, *rest: Any) -> None:
    if is_transformed() or needs_gradient(*inputs, *outputs):
        _plain_step.apply_parts(list(_unflatten(inputs, outputs, *rest[:2])), Call(*rest[2:]))
    else:
        below_autograd(operator, keyset, inputs, outputs, *rest)
        for out in outputs:
            torch.autograd.graph.increment_version(out)


def _vmap(operator: Any, info: Any, in_dims: Any, *arguments: Any) -> tuple[None, None]:
    if None in in_dims[1]:
        raise InvalidError("under vmap, each part's x must be batched, and any out that it has")
    for index in range(info.batch_size):
        operator(*sample(arguments, in_dims, index))
    return None, None


_OPERATOR = define(
    "fused_step",
    f"(Tensor[] inputs, Tensor(a!)[] outputs, float[] numbers, str plan, {SCHEMA}) -> ()",
    run=_run,
    fake=lambda *arguments: None,
    autograd=_autograd,
    vmap=_vmap,
)


def _completed(name: str, part: RopePart, dims: str | None) -> RopePart:
    """The part with its dims and its output, and slots on its device."""
    x, out, slots = _data(part.x), part.out, part.slots
    dims = checked_dims(f"{name}.x", x, part.dims or dims, "bshdx")
    if part.norm:
        for field, array in ("weight", part.norm.weight), ("bias", part.norm.bias):
            if array is not None:
                check_tensor(f"{name}.norm.{field}", array)
    if slots is not None:
        if out is None:
            raise InvalidError(f"{name}.out is None; slots need an array to fill")
        slots = as_integers(f"{name}.slots", slots, x.device)
        tokens = size(x, dims, "b"), size(x, dims, "s")
        if slots.shape != tokens and slots.shape != (tokens[0] * tokens[1],):
            shape = tuple(slots.shape)
            raise InvalidError(f"{name}.slots has shape {shape}; it must be {tokens}, or that flat")
    if out is None:
        out = x.new_empty(x.shape)
        out = Blocks(out, part.x.dtype) if isinstance(part.x, Blocks) else out
    out_dims = checked_dims(f"{name}.out", _data(out), part.out_dims or dims, "bshdx")
    return replace(part, out=out, slots=slots, dims=dims, out_dims=out_dims)


def _placement(rope: Rope, parts: Sequence[Any], call: Any) -> Call:
    """The call for parts that have their `dims`, and that must all hold the same tokens."""
    tokens = [[size(_data(part.x), part.dims, letter) for letter in "bs"] for part in parts]
    for index, own in enumerate(tokens):
        if own != tokens[0]:
            raise InvalidError(
                f"parts[{index}].x has the batch and seq {own}; it must have {tokens[0]}"
            )
    return make_call(key_of(rope), _data(parts[0].x), parts[0].dims, call)


def _step_of_shards(rope: Rope, parts: Sequence[Any], dims: str | None, call: Any) -> list[Any]:
    """Runs each part on its own, since each may be divided among the ranks in its own way."""
    if any(part.out is not None or not is_sharded(part.x) for part in parts):
        raise UnsupportedError(
            "in a step on DTensors, every x must be one and no part may have an out; "
            "to write into a cache, give each rank's to_local() tensors and their positions"
        )
    outputs = []
    for index, part in enumerate(parts):
        norm, own = part.norm, checked_dims(f"parts[{index}].x", part.x, part.dims or dims)
        shards = Shards(part.x, own, "bs" if norm and norm.across_heads else "bsh")
        if norm:
            weight, bias = (
                shards.local(each, "hd" if each is not None and each.ndim == 2 else "d")
                for each in (norm.weight, norm.bias)
            )
            norm = replace(norm, weight=weight, bias=bias)
        local = replace(part, x=shards.local(part.x, own), norm=norm)
        placed = shards.call(make_call("", part.x, own, call)).keywords()
        outputs.append(shards.joined(*fused_step(rope, [local], dims=own, **placed)))
    return outputs


def fused_step(
    rope: Rope, parts: Sequence[RopePart], *, dims: str | None = None, **call: Unpack[CallOptions]
) -> list[Any]:
    """`rope.apply_parts` as an operator: norms, rotates, quantises and stores; returns the outputs.

    Gradients reach each x and the norms' weights through outputs of 16 bits or more. The backward
    pass runs in the library for eager CPU parts with no `out`. For others, only its rotation does.
    """
    if not parts:
        raise InvalidError("parts is empty; it must have at least one")
    for part in parts:
        if getattr(part.scale, "requires_grad", False) and torch.is_grad_enabled():
            raise InvalidError("a part's scale requires grad, but cannot train; scale the output")
    first = _data(parts[0].x)
    direct = isinstance(first, Tensor) and is_quick(first)
    if direct and not rope._untrained and "workers" not in call:
        try:
            return rope.apply_parts(parts, dims=dims or "sd", **call)
        except Error:  # nothing was written, and the operator may still serve the call
            pass
    if call.get("operation", "forward") == "forward" and _trained_step.serves(parts):
        placed = [replace(part, dims=part.dims or dims or "sd") for part in parts]
        with suppress(Error):  # which the operator then deals with or explains
            for part in placed:
                checked_dims("x", _data(part.x), part.dims)
            placement = _placement(rope, placed, call)
            return [_trained_step.run(part, placement) for part in placed]
    if is_sharded(first):
        return _step_of_shards(rope, parts, dims, call)
    in_place = any(part.out is not None for part in parts)
    parts = [_completed(f"parts[{i}]", part, dims) for i, part in enumerate(parts)]
    placement = _placement(rope, parts, call)
    only_returns = not in_place and all(_data(part.x).element_size() > 1 for part in parts)
    if not is_exported():
        _OPERATOR(*_flatten(parts), *placement)
    elif only_returns:
        return _plain_step.results(parts, placement)
    elif torch._C._is_tracing() and torch.onnx.is_in_onnx_export():
        raise UnsupportedError(
            "a part has an out or 8-bit values, whose writes this ONNX exporter would drop; "
            "leave out unset, and store the returned tensors"
        )
    else:
        _plain_step.apply_parts(parts, placement)
    return [part.out for part in parts]

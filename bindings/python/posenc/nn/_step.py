"""The fused step, and its operator `torch.ops.posenc.fused_step`.

An operator takes only flat lists. So parts travel as `inputs`, `outputs` and `numbers`, and `plan`
says which field each is, as in "x=input out=output scale=number dims=bshd; x=output ...".
"""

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
_PART_FIELDS, _NORM_FIELDS = tuple(RopePart.__dataclass_fields__), tuple(Norm.__dataclass_fields__)
# An input that is also the output is passed once, since an operator's arguments may not alias.
_OUTPUT_OF = {"x": "out", "in_scales": "out_scales"}


def _data(array: Any) -> Any:
    return array.data if isinstance(array, Blocks) else array


def _fields(part: RopePart) -> dict[str, Any]:
    """A part, its norm and its blocks as one record, with outputs first."""
    fields: dict[str, Any] = {"out": part.out, "out_scales": part.out_scales, "x": part.x}
    for name, array in ("x", part.x), ("out", part.out):
        if isinstance(array, Blocks):
            fields.update({name: array.data, f"{name}_blocks": array.dtype})
    own = [name for name in _PART_FIELDS if name not in fields and name != "norm"]
    fields.update({name: getattr(part, name) for name in own})
    if part.norm is not None:
        fields.update({name: getattr(part.norm, name) for name in _NORM_FIELDS})
    return {name: value for name, value in fields.items() if value is not None}


def _flatten(parts: Sequence[RopePart]) -> tuple[list[Tensor], list[Tensor], list[float], str]:
    inputs, outputs, numbers, plans = [], [], [], []
    for part in parts:
        fields, words = _fields(part), []
        for name, value in fields.items():
            if isinstance(value, str):
                words.append(f"{name}={value}")
            elif name in _OUTPUT_OF and value is fields.get(_OUTPUT_OF[name]):
                words.append(f"{name}=same")
            elif name in ("out", "out_scales"):
                words.append(f"{name}=output")
                outputs.append(value)
            elif isinstance(value, Tensor):
                words.append(f"{name}=input")
                inputs.append(value)
            elif value:
                words.append(f"{name}=number")
                numbers.append(float(value))
        plans.append(" ".join(words))
    return inputs, outputs, numbers, "; ".join(plans)


def _unflatten(inputs: Any, outputs: Any, numbers: Any, plan: str) -> Iterator[RopePart]:
    lists = {"input": iter(inputs), "output": iter(outputs), "number": iter(numbers)}
    for words in plan.split("; "):
        fields: dict[str, Any] = {}
        for name, _, source in (word.partition("=") for word in words.split()):
            value = next(lists[source]) if source in lists else source
            value = fields[_OUTPUT_OF[name]] if source == "same" else value
            fields[name] = int(value) if source == "number" and name not in _REAL else value
        for name in "x", "out":
            if dtype := fields.pop(f"{name}_blocks", None):
                fields[name] = Blocks(fields[name], dtype)
        norm = {name: fields.pop(name) for name in _NORM_FIELDS if name in fields}
        yield RopePart(**fields, norm=Norm(**norm) if norm else None)


def _run(inputs: Any, outputs: Any, numbers: Any, plan: str, *rest: Any) -> None:
    inputs, call = [_cpu.lendable(x) for x in inputs], Call(*rest)
    parts = list(_unflatten(inputs, outputs, numbers, plan))
    x, tensors = _data(parts[0].x), [*inputs, *outputs]
    if len(devices := {str(tensor.device) for tensor in tensors}) > 1:
        raise InvalidError(
            f"parts are on {' and '.join(sorted(devices))}; they must share a device"
        )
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
    fields = {name: getattr(part, name) for name in _PART_FIELDS}
    return RopePart(**{**fields, "out": out, "slots": slots, "dims": dims, "out_dims": out_dims})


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
    first = _data(parts[0].x)
    direct = isinstance(first, Tensor) and is_quick(first)
    if direct and not rope._untrained and "workers" not in call:
        try:
            return rope.apply_parts(parts, dims=dims or "sd", **call)
        except Error:  # nothing was written, and the operator serves more than the library does
            pass
    if call.get("operation", "forward") == "forward" and _trained_step.serves(parts):
        placed = [replace(part, dims=part.dims or dims or "sd") for part in parts]
        with suppress(Error):  # which the operator then deals with or explains
            own = checked_dims("parts[0].x", first, placed[0].dims)
            placement = make_call(key_of(rope), first, own, call)
            return [_trained_step.run(part, placement) for part in placed]
    if is_sharded(first):
        return _step_of_shards(rope, parts, dims, call)
    in_place = any(part.out is not None for part in parts)
    parts = [_completed(f"parts[{i}]", part, dims) for i, part in enumerate(parts)]
    placement = make_call(key_of(rope), first, str(parts[0].dims), call)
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

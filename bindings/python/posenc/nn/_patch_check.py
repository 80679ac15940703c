"""Compares the rotation that a config gives with the one that the model's own code computes."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from ..config import Config
from ..errors import UnsupportedError
from . import _checkpoints, _plain
from ._arguments import make_call, rearrange
from ._patch_classes import unpatch
from ._patch_rotation import LayerRotation, Placed, regrouped
from ._patch_towers import Tower, is_video, tables_at


@dataclass
class Observed:
    """One layer's call, `apply(*inputs, *rest, **keywords)`. `rest` starts with the tables."""

    rotary: Module
    own_rotary: Module  # an unpatched copy
    kind: tuple[Any, ...]
    ids: Tensor
    layer: int | None
    shapes: list[torch.Size]  # of the inputs
    apply: Callable[..., Any]
    rest: tuple[Any, ...]
    keywords: dict[str, Any]

    def replay(self, inputs: list[Tensor], ids: Tensor) -> Any:
        """The same call on other inputs, with the model's own tables for other positions."""
        tables = tables_at(self.own_rotary, ids, self.kind)
        if type(self.rest[0]) is tuple or not isinstance(tables, tuple):
            tables = [tables]
        others = [argument for argument in self.rest[1:] if not isinstance(argument, Placed)]
        return self.apply(*map(torch.clone, inputs), *tables, *others, **self.keywords)


class _Probe(Placed):
    """Stands in for tables during one pass. It rotates nothing, and notes each use."""

    def __init__(self, ids: Tensor, note: Callable[..., None]) -> None:
        self.ids, self.note = ids, note

    def _at(self, ids: Tensor) -> Placed:
        return _Probe(ids, self.note)

    def apply(self, own: Any, inputs: Any, rest: Any, keywords: Any) -> Any:
        self.note([x.shape for x in inputs], own, rest, keywords)
        return inputs if len(inputs) > 1 else inputs[0]


def _run_alone(model: Any, tower: Tower, tokens: int) -> None:
    """Runs a few tokens through a tower, and leaves its modes and its shards as they were."""
    with ExitStack() as afterwards, torch.no_grad():
        for module in model.modules():
            afterwards.callback(setattr, module, "training", module.training)
            if hasattr(module, "reshard"):  # after `fully_shard`
                afterwards.callback(module.reshard)
        if hasattr(model, "reshard"):
            model._get_fsdp_state()._lazy_init()  # or the first module to run would become the root
            model.unshard()
        tower.module.eval()  # which draws no random numbers and drops no layer
        tower.run(tower.module, tokens)


def observe(
    model: Module, tower: Tower, rotaries: list[Any], attentions: list[Any], tokens: int
) -> list[Observed]:
    """Runs the patched modules once, to see how each layer uses the tables."""
    seen: list[Observed] = []
    running: list[Module] = []

    def place(own: Module, rotary: Module, ids: Tensor, kind: tuple[Any, ...]) -> Any:
        def note(*call: Any) -> None:
            layer = getattr(running[-1], "layer_idx", None)
            seen.append(Observed(rotary, own, kind, ids, layer, *call))

        probe, tables = _Probe(ids, note), tables_at(own, ids, kind)
        return (probe,) * len(tables) if isinstance(tables, tuple) else probe

    hooks = [a.register_forward_pre_hook(lambda a, _: running.append(a)) for a in attentions]
    try:
        for rotary in rotaries:
            own = copy.deepcopy(rotary)  # a dynamic one remembers the positions that it has seen
            unpatch(own)
            vars(rotary)["_posenc"] = partial(place, own)
        _run_alone(model, tower, tokens)
    except Exception as error:
        reason = f"it did not run with positions in place of its tables: {error!r}"
        raise UnsupportedError(reason) from error
    finally:
        for hook in hooks:
            hook.remove()
    if not seen:
        raise UnsupportedError("none of its layers rotates with the tables of its rotary module")
    return seen


def rotation_of(config: Config, observed: Observed) -> LayerRotation:
    options: dict[str, Any] = {**config.rope_options(observed.layer or 0)}
    shape, tokens = observed.shapes[0], observed.ids.shape[-1]
    # Some models slice off the rotated channels first.
    if shape[-1] == options.get("rotary_dim"):
        options |= {"dim": shape[-1], "rotary_start": 0}
    for shape in observed.shapes:
        if len(shape) not in (3, 4) or tokens not in shape[-3:-1] or shape[-1] != options["dim"]:
            raise UnsupportedError(
                f"layer {observed.layer} rotates {tokens} tokens as {tuple(shape)}, "
                f"but its config gives heads of {options['dim']}"
            )
    tables = tables_at(observed.own_rotary, observed.ids, observed.kind)
    count = len(tables) if isinstance(tables, tuple) else 0
    dims = "bshd" if shape[-3] == tokens else "bhsd"
    return LayerRotation(options, dims[-len(shape) :], count)


def _lengths(rotation: LayerRotation, longest: int) -> Iterator[int]:
    """Long lengths test the slow pairs. The model's rounding hides the fast pairs there."""
    yield from (16, 256)
    if rotation.follows_length:
        original = rotation.options["original_length"]
        yield from (original, original + 1, 2 * original)
    yield min(longest or 2**16, 2**20)


def _tolerance(placed: Placed, x: Tensor, precision: torch.dtype, least: float) -> Tensor:
    """For each channel of x, what the model's own rounding of angles and frequencies explains."""
    rope, limits = _plain.rotation(placed.rope._key), torch.finfo(precision)
    call = make_call("", x, placed.dims, {"ids": placed.ids})
    where = _plain.positions(call, x, placed.ids.shape[1])
    frequencies = torch.tensor(rope.info.frequencies, dtype=torch.float64, device=where.device)
    errors = frequencies.abs().clamp(min=limits.smallest_normal) * (limits.eps + 4e-6)
    slack = rope.per_channel(rope.angles(where, errors))[:, :, None]
    slack = torch.nn.functional.pad(slack, (rope.start, x.shape[-1] - rope.start - slack.shape[3]))
    allowed = 2 * rope.info.amplitude * (slack + least)
    return _plain.narrow(rearrange(allowed, "bshd", placed.dims), x)


def _precision(rotary: Module) -> torch.dtype:
    """`model.half()` also rounds a rotary module's frequencies."""
    types = [_checkpoints.narrowest_type(buffer) for buffer in rotary.buffers() if buffer.numel()]
    return max(types, key=lambda dtype: torch.finfo(dtype).eps, default=torch.float32)


def compare(rotation: LayerRotation, observed: Observed, longest: int, thoroughly: bool) -> None:
    """Raises unless the two agree on random vectors, at one length or `thoroughly` at several."""
    generator, device = torch.Generator().manual_seed(0), observed.ids.device
    rotation, precision = copy.copy(rotation), _precision(observed.own_rotary)
    # A module that keeps whole tables has rounded their values too.
    keeps_tables = any(buffer.ndim > 1 for buffer in observed.own_rotary.buffers())
    least = 1e-5 + torch.finfo(precision).eps * keeps_tables
    lengths = sorted(_lengths(rotation, longest)) if thoroughly else [16]
    if keeps_tables:  # they end at the longest length, and a video's grow with its cube
        last = min(longest, 32) if is_video(observed.rotary) else longest
        lengths = [min(length, last or length) for length in lengths]
    for length in dict.fromkeys(lengths):
        ids = torch.randint(length, observed.ids.shape, generator=generator, device="cpu")
        ids[..., -1] = length - 1
        inputs = [torch.rand(shape, generator=generator, device="cpu") for shape in observed.shapes]
        ids, inputs = ids.to(device), [(2 * x.float() - 1).to(device) for x in inputs]
        placed = rotation.placed(ids)
        theirs, ours = observed.replay(inputs, ids), placed.apply(observed.apply, inputs, (), {})
        for own, our in zip(theirs, ours, strict=True) if len(inputs) > 1 else [(theirs, ours)]:
            differences, allowed = (own - our).abs(), _tolerance(placed, our, precision, least)
            if not (differences <= regrouped(observed.apply, allowed)).all():
                raise UnsupportedError(
                    f"the rotation of layer {observed.layer} differs from its config's by "
                    f"{differences.max():.2g}, at positions below {length}. "
                    f"The config gives {placed.rope!r:.300}"
                )

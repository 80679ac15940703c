"""Makes one transformers model rotate with libposenc.

Such a model has a rotary module, which makes tables from the positions, and attention modules,
which hand those to a global function such as `apply_rotary_pos_emb`. Each of these modules gets a
subclass of its own class. The rotary one passes the positions on instead of tables. The attention
one runs the model's own code, with that one global bound to ours.
"""

import copy
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import CellType, FunctionType, MethodType
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from ..config import Config
from ..errors import UnsupportedError
from ._patch_check import Observed, compare, rotation_of
from ._patch_rotation import LayerRotation, Placed

_APPLY = re.compile(r"apply_\w*rotary\w*")


def _apply(own: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    for count, placed in enumerate(arguments):
        if isinstance(placed, Placed):
            return placed.apply(own, arguments[:count], arguments[count:], keywords)
    return own(*arguments, **keywords)


def _apply_names(forward: Any) -> list[str]:
    function = inspect.unwrap(forward)
    names = function.__code__.co_names if isinstance(function, FunctionType) else ()
    return [name for name in names if _APPLY.fullmatch(name) and name in function.__globals__]


def _rebound(function: Any) -> Any:
    """A copy of a `forward`, and of any decorators around it, that calls `_apply`."""
    scope, cells = function.__globals__, function.__closure__
    if inner := getattr(function, "__wrapped__", None):
        cells = tuple(CellType(_rebound(inner)) if c.cell_contents is inner else c for c in cells)
    else:
        scope = scope | {name: partial(_apply, scope[name]) for name in _apply_names(function)}
        del scope["__name__"]  # by which torch.compile would find the module's own globals
    rebound = FunctionType(function.__code__.replace(), scope, None, function.__defaults__, cells)
    rebound.__kwdefaults__ = function.__kwdefaults__
    return rebound


def _place(rotary: Any, x: Tensor, position_ids: Tensor, *rest: Any, **named: Any) -> Any:
    """A patched rotary module's `forward`. Its further argument, if any, is a kind of layer."""
    rotation = rotary._posenc.get((*rest, *named.values()))
    if rotation is None:  # a kind that none of the layers rotates with
        return rotary._unpatched.forward(rotary, x, position_ids, *rest, **named)
    return rotation.place(position_ids)


def _restored(own: Any) -> Any:
    return object.__new__(_subclass(own))


@cache
def _subclass(own: Any) -> Any:
    def reduce(module: Module, protocol: int) -> Any:
        return _restored, (own,), module.__getstate__()  # type: ignore[no-untyped-call]

    forward = _rebound(own.forward) if _apply_names(own.forward) else _place
    members = {"forward": forward, "__reduce_ex__": reduce, "_unpatched": own}
    return type(own.__name__, (own,), members)  # transformers knows some modules by that name


def _become(module: Any, kind: Any) -> None:
    module.__class__ = kind
    if "_old_forward" in vars(module):  # which accelerate's hooks call
        module._old_forward = MethodType(kind.forward, module)


def _patched(model: Module) -> list[Any]:
    return [module for module in model.modules() if "_unpatched" in vars(type(module))]


def unpatch(model: Module) -> None:
    for module in _patched(model):
        _become(module, module._unpatched)
        vars(module).pop("_posenc", None)


class _Probe(Placed):
    """Stands in for a rotary module during one pass, and notes each layer that uses its tables."""

    def __init__(self, rotary: Module, seen: list[Observed], running: list[Module]) -> None:
        self.rotary, self.seen, self.running = rotary, seen, running
        self.own = copy.deepcopy(rotary)  # a dynamic one remembers the positions that it has seen
        self.kind: tuple[Any, ...] = ()

    def get(self, kind: tuple[Any, ...]) -> "_Probe":
        probe = copy.copy(self)
        probe.kind = kind
        return probe

    def place(self, ids: Tensor) -> Any:
        self.ids, self.tables = ids, self.own(ids.float(), ids, *self.kind)
        return (self,) * len(self.tables) if isinstance(self.tables, tuple) else self

    def apply(self, own: Any, inputs: Any, rest: Any, keywords: Any) -> Any:
        layer = getattr(self.running[-1], "layer_idx", None)
        others = tuple(argument for argument in rest if argument is not self)
        shapes = [x.shape for x in inputs]
        found = self.rotary, self.own, self.kind, self.ids, layer, shapes
        self.seen.append(Observed(*found, own, others, keywords))
        return inputs if len(inputs) > 1 else inputs[0]


@contextmanager
def _watching(decoder: Module, attentions: list[Module], running: list[Module]) -> Iterator[None]:
    """Evaluation mode draws no random numbers and drops no layer."""
    modes = {module: module.training for module in decoder.modules()}
    hooks = [a.register_forward_pre_hook(lambda a, _: running.append(a)) for a in attentions]
    decoder.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for hook in hooks:
            hook.remove()
        for module, training in modes.items():
            module.training = training


def _observe(decoder: Any, rotaries: list[Any], attentions: list[Any], tokens: int) -> Any:
    """Patches the modules, and runs a few tokens to see how each layer uses the tables."""
    seen: list[Observed] = []
    running: list[Module] = []
    for rotary in rotaries:
        vars(rotary)["_posenc"] = _Probe(rotary, seen, running)
    for module in *rotaries, *attentions:
        _become(module, _subclass(module.__class__))
    prompt = torch.zeros(1, tokens, dtype=torch.int64, device=decoder.device)
    with _watching(decoder, attentions, running):
        decoder(input_ids=prompt, use_cache=False)
    return seen


def _install(decoder: Any, family: str | None) -> None:
    modules = list(decoder.modules())
    rotaries = [m for m in modules if type(m).__name__.endswith("RotaryEmbedding")]
    attentions = [m for m in modules if _apply_names(type(m).forward)]
    if not rotaries or not attentions:
        raise UnsupportedError("it has no rotary module whose tables go to apply_rotary_pos_emb")
    if weights := [name for rotary in rotaries for name, _ in rotary.named_parameters()]:
        raise UnsupportedError(
            f"its rotary module's parameter {weights[0]} would no longer be read"
        )
    if decoder.device.type == "meta":
        raise UnsupportedError("it is on the meta device, where its rotation cannot be checked")
    config = Config(decoder.config, family=family)
    layers = [config.describe_layer(layer) for layer in range(config.describe().layers)]
    # So that the tokens' dimension can be told from the heads'.
    tokens = min({3, 5, 7, 11, 13} - {n for info in layers for n in (info.heads, info.key_heads)})
    try:
        seen = _observe(decoder, rotaries, attentions, tokens)
    except Exception as error:
        reason = f"it did not run with positions in place of its tables: {error!r}"
        raise UnsupportedError(reason) from error
    if not seen:
        raise UnsupportedError("none of its layers rotates with the tables of its rotary module")
    rotations: dict[Module, dict[Any, LayerRotation]] = {rotary: {} for rotary in rotaries}
    for observed in seen:
        rotation = rotation_of(config, observed)
        shared = rotations[observed.rotary].setdefault(observed.kind, rotation)
        if (shared.options, shared.dims) != (rotation.options, rotation.dims):
            raise UnsupportedError(f"layer {observed.layer} shares tables, but not its rotation")
        compare(shared, observed, config.describe().max_positions, thoroughly=shared is rotation)
    for rotary, kinds in rotations.items():
        vars(rotary)["_posenc"] = kinds


def patch(model: Any, family: str | None) -> bool:
    """Returns whether it changed the model, which it does not if that is patched already."""
    if not hasattr(model, "get_decoder"):
        raise TypeError(f"model is a {type(model).__name__}, not a transformers model")
    if _patched(model):
        return False
    try:
        _install(model.get_decoder(), family)
    except BaseException as error:
        unpatch(model)
        if isinstance(error, UnsupportedError):
            error.args = (f"this {type(model).__name__} is left as it was: {error}",)
        raise
    return True

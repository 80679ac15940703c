"""Makes one transformers model rotate with libposenc.

Such a model has a rotary module, which makes tables from the positions, and attention modules,
which hand those to a global function such as `apply_rotary_pos_emb`. Each of these modules gets a
subclass of its own class. The rotary one passes the positions on instead of tables. The attention
one runs the model's own code, with that one global renamed to ours. Whenever something that the
rotation depends on has changed since, the rotary module makes its own tables again.
"""

import builtins
import copy
import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial, wraps
from types import CellType, FunctionType
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from ..config import Config
from ..errors import UnsupportedError
from ._modes import is_jit_tracing
from ._patch_basis import Basis
from ._patch_check import Observed, compare, rotation_of
from ._patch_classes import become, subclass
from ._patch_rotation import LayerRotation, Placed

_APPLY = re.compile(r"apply_\w*rotary\w*")


def _apply(scope: dict[str, Any], name: str, /, *arguments: Any, **keywords: Any) -> Any:
    own = scope[name]
    for count, placed in enumerate(arguments):
        if isinstance(placed, Placed):
            return placed.apply(own, arguments[:count], arguments[count:], keywords)
    return own(*arguments, **keywords)


def _apply_names(forward: Any) -> list[str]:
    function = inspect.unwrap(forward)
    names = function.__code__.co_names if isinstance(function, FunctionType) else ()
    return [name for name in names if _APPLY.fullmatch(name) and name in function.__globals__]


def _rebound(function: Any) -> Any:
    """A copy of a `forward`, and of any decorators around it, that calls `_apply`.

    The copy shares its module's globals, so that it sees later changes to them. It finds `_apply`
    among the builtins, under a name that no program can spell, which leaves that module as it was.
    """
    scope, cells, code = function.__globals__, function.__closure__, function.__code__
    aliases = {}
    if inner := getattr(function, "__wrapped__", None):
        cells = tuple(CellType(_rebound(inner)) if c.cell_contents is inner else c for c in cells)
    else:
        for name in _apply_names(function):
            aliases[name] = f"posenc:{scope['__name__']}.{name}"
            vars(builtins).setdefault(aliases[name], partial(_apply, scope, name))
    code = code.replace(co_names=tuple(aliases.get(name, name) for name in code.co_names))
    rebound = FunctionType(code, scope, None, function.__defaults__, cells)
    rebound.__kwdefaults__ = function.__kwdefaults__
    return rebound


def _place(rotary: Any, x: Tensor, position_ids: Tensor, *rest: Any, **named: Any) -> Any:
    """A patched rotary module's `forward`. Its further argument, if any, is a kind of layer."""
    kinds, basis = rotary._posenc
    rotation = kinds.get((*rest, *named.values()))  # None for a kind that no layer rotates with
    if basis is None:
        return rotation.place(position_ids)
    # A trace would keep the frequencies of its example's length.
    if rotation and basis.holds(rotary) and not (is_jit_tracing() and rotation.follows_length()):
        return rotation.place(position_ids)
    return rotary._unpatched.forward(rotary, x, position_ids, *rest, **named)


def _subclass(own: Any) -> Any:
    scope = inspect.unwrap(own.forward).__globals__
    # Our rotation stands in for `apply_rotary_pos_emb` and for helpers such as `rotate_half`.
    replaced = tuple(item for item in scope.items() if re.search("rotate|rotary", item[0]))
    return _subclass_for(own, own.forward, replaced)


@cache
def _subclass_for(own: Any, checked: Any, replaced: tuple[tuple[str, Any], ...]) -> Any:
    """`checked` is the class's `forward` as it is now, and `replaced` has the globals we skip."""
    scope, rebound = inspect.unwrap(checked).__globals__, _rebound(checked)

    def has_checked_code(module: Module) -> bool:
        return own.forward is checked and all(scope[name] is value for name, value in replaced)

    @wraps(checked)
    def attend(module: Module, *arguments: Any, **keywords: Any) -> Any:
        return (rebound if own.forward is checked else own.forward)(module, *arguments, **keywords)

    forward = attend if _apply_names(checked) else _place
    return subclass(_subclass, own, forward=forward, _has_checked_code=has_checked_code)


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
        vars(rotary)["_posenc"] = _Probe(rotary, seen, running), None
    for module in *rotaries, *attentions:
        become(module, _subclass(module.__class__))
    prompt = torch.zeros(1, tokens, dtype=torch.int64, device=decoder.device)
    with _watching(decoder, attentions, running):
        decoder(input_ids=prompt, use_cache=False)
    return seen


def install(decoder: Any, family: str | None) -> bool:
    """Patches the decoder's rotation, and returns whether it has one."""
    modules = list(decoder.modules())
    rotaries = [m for m in modules if type(m).__name__.endswith("RotaryEmbedding")]
    attentions = [m for m in modules if _apply_names(type(m).forward)]
    if not rotaries or not attentions:
        return False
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
        reads_config = any(rotation.follows_length() for rotation in kinds.values())
        vars(rotary)["_posenc"] = kinds, Basis(rotary, attentions, reads_config)
    return True

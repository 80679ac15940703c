"""Makes one transformers or diffusers model rotate with libposenc.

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
from types import CellType, CodeType, FunctionType
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from ..errors import UnsupportedError
from ._modes import is_exported
from ._patch_basis import Basis
from ._patch_check import Observed, compare, rotation_of
from ._patch_classes import become, subclass, worker_of
from ._patch_rotation import LayerRotation, Placed
from ._patch_towers import Tower, is_rotary, positions_in, tables_at, towers_of

_APPLY = re.compile(r"apply_\w*rotary\w*")


def _apply(find_own: Any, /, *arguments: Any, **keywords: Any) -> Any:
    own = find_own()
    for count, given in enumerate(arguments):
        placed = given[0] if type(given) is tuple and given else given
        if isinstance(placed, Placed):
            return placed.apply(own, arguments[:count], arguments[count:], keywords)
    return own(*arguments, **keywords)


def _entry(own: Any) -> str:
    """The name of the method that holds a class's code."""
    return "__call__" if getattr(own, "forward", Module.forward) is Module.forward else "forward"


def _is_local_apply(constant: object) -> bool:
    """Whether this is the code of such a function that is defined inside another, as in Wan."""
    return (
        isinstance(constant, CodeType)
        and bool(_APPLY.fullmatch(constant.co_name))
        and not constant.co_freevars
    )


def _apply_names(function: FunctionType) -> list[str]:
    names = function.__code__.co_names
    return [name for name in names if _APPLY.fullmatch(name) and name in function.__globals__]


def _rotates(own: Any) -> bool:
    function = inspect.unwrap(getattr(own, _entry(own)))
    return isinstance(function, FunctionType) and bool(
        _apply_names(function) or any(map(_is_local_apply, function.__code__.co_consts))
    )


def _alias(name: str, find_own: Any) -> str:
    vars(builtins).setdefault(alias := f"posenc:{name}", partial(_apply, find_own))
    return alias


def _redirected(code: CodeType, scope: dict[str, Any]) -> CodeType:
    """The code of a local function that calls `_apply` in place of this one."""

    def redirect(*arguments: Any, **keywords: Any) -> Any:
        return _apply(*arguments, **keywords)

    own = FunctionType(code, scope)
    alias = _alias(f"{scope['__name__']}.{code.co_qualname}.{id(code)}", lambda: own)
    return redirect.__code__.replace(co_names=(alias,))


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
            aliases[name] = _alias(f"{scope['__name__']}.{name}", lambda name=name: scope[name])
        constants = (_redirected(c, scope) if _is_local_apply(c) else c for c in code.co_consts)
        code = code.replace(co_consts=tuple(constants))
    code = code.replace(co_names=tuple(aliases.get(name, name) for name in code.co_names))
    rebound = FunctionType(code, scope, None, function.__defaults__, cells)
    rebound.__kwdefaults__ = function.__kwdefaults__
    return rebound


def _place(rotary: Any, *arguments: Any, **named: Any) -> Any:
    """A patched rotary module's `forward`."""
    kinds, basis = rotary._posenc
    ids, kind = positions_in(rotary, *arguments, **named)
    rotation = kinds.get(kind)  # None for a kind that no layer rotates with
    if basis is None:
        return rotation.place(ids)
    # An export would keep the frequencies of its example's length.
    if rotation and basis.holds(rotary) and not (is_exported() and rotation.follows_length):
        return rotation.place(ids)
    return rotary._unpatched.forward(rotary, *arguments, **named)


def _subclass(own: Any) -> Any:
    checked = getattr(own, _entry(own))
    scope = inspect.unwrap(checked).__globals__
    # Our rotation stands in for `apply_rotary_pos_emb` and for helpers such as `rotate_half`.
    replaced = tuple(item for item in scope.items() if re.search("rotate|rotary", item[0]))
    return _subclass_for(own, checked, replaced)


@cache
def _subclass_for(own: Any, checked: Any, replaced: tuple[tuple[str, Any], ...]) -> Any:
    """`checked` is the class's method as it is now, and `replaced` has the globals we skip."""
    scope, rebound, entry = inspect.unwrap(checked).__globals__, _rebound(checked), _entry(own)

    def has_checked_code(module: Module) -> bool:
        is_same = getattr(own, entry) is checked
        return is_same and all(scope[name] is value for name, value in replaced)

    @wraps(checked)
    def attend(module: Module, *arguments: Any, **keywords: Any) -> Any:
        method = getattr(own, entry)
        return (rebound if method is checked else method)(module, *arguments, **keywords)

    members = {entry: attend if _rotates(own) else _place}
    return subclass(_subclass, own, **members, _has_checked_code=has_checked_code)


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
        self.ids = self.given = ids
        tables = tables_at(self.own, ids, self.kind)
        return (self,) * len(tables) if isinstance(tables, tuple) else self

    def _at(self, ids: Tensor) -> Placed:
        moved = copy.copy(self)
        moved.ids = ids
        return moved

    def apply(self, own: Any, inputs: Any, rest: Any, keywords: Any) -> Any:
        layer, takes_tuple = getattr(self.running[-1], "layer_idx", None), type(rest[0]) is tuple
        others = tuple(argument for argument in rest[1:] if not isinstance(argument, Placed))
        shapes = [x.shape for x in inputs]
        found = self.rotary, self.own, self.kind, self.given, layer, shapes
        self.seen.append(Observed(*found, own, others, keywords, takes_tuple))
        return inputs if len(inputs) > 1 else inputs[0]


@contextmanager
def _watching(tower: Module, attentions: list[Module], running: list[Module]) -> Iterator[None]:
    """Evaluation mode draws no random numbers and drops no layer."""
    modes = {module: module.training for module in tower.modules()}
    hooks = [a.register_forward_pre_hook(lambda a, _: running.append(a)) for a in attentions]
    tower.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for hook in hooks:
            hook.remove()
        for module, training in modes.items():
            module.training = training


@contextmanager
def _gathered(model: Any) -> Iterator[None]:
    """Lets a part of a model run alone after `fully_shard`, and leaves all its weights sharded."""
    sharded: list[Any] = [module for module in model.modules() if hasattr(module, "reshard")]
    if model in sharded:
        model._get_fsdp_state()._lazy_init()  # or the first part to run would become the root
        model.unshard()
    try:
        yield
    finally:
        for module in sharded:
            module.reshard()


def _observe(tower: Tower, rotaries: list[Any], attentions: list[Any], tokens: int) -> Any:
    """Patches the modules, and runs a few tokens to see how each layer uses the tables."""
    seen: list[Observed] = []
    running: list[Module] = []
    for rotary in rotaries:
        vars(rotary)["_posenc"] = _Probe(rotary, seen, running), None
    for worker in dict.fromkeys(map(worker_of, (*rotaries, *attentions))):
        become(worker, _subclass(worker.__class__))
    with _watching(tower.module, attentions, running):
        tower.run(tower.module, tokens)
    return seen


def _install_in(model: Module, tower: Tower) -> bool:
    modules = list(tower.module.modules())
    rotaries = [m for m in modules if is_rotary(m)]
    attentions = [m for m in modules if _rotates(type(worker_of(m)))]
    if not rotaries or not attentions:
        return False
    if weights := [name for rotary in rotaries for name, _ in rotary.named_parameters()]:
        raise UnsupportedError(
            f"its rotary module's parameter {weights[0]} would no longer be read"
        )
    if tower.module.device.type == "meta":
        raise UnsupportedError("it is on the meta device, where its rotation cannot be checked")
    config = tower.config()
    layers = [config.describe_layer(layer) for layer in range(config.describe().layers)]
    # So that the tokens' dimension can be told from the heads'.
    tokens = min({3, 5, 7, 11, 13} - {n for info in layers for n in (info.heads, info.key_heads)})
    try:
        with _gathered(model):
            seen = _observe(tower, rotaries, attentions, tokens)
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
        reads_config = any(rotation.follows_length for rotation in kinds.values())
        vars(rotary)["_posenc"] = kinds, Basis(rotary, attentions, reads_config)
    return True


def install(model: Module, family: str | None) -> bool:
    """Patches the rotation of each of the model's towers, and returns whether any has one."""
    installed = [_install_in(model, tower) for tower in towers_of(model, family)]
    return any(installed)

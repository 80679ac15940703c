"""Makes one transformers or diffusers model rotate with libposenc.

Such a model has a rotary module, which makes tables from the positions, and attention modules,
which hand those to a global function such as `apply_rotary_pos_emb`. Each of these modules gets a
subclass of its own class. The rotary one passes the positions on instead of tables. The attention
one runs the model's own code, with that one function replaced by ours. Whenever something that the
rotation depends on has changed since, the rotary module makes its own tables again.
"""

import inspect
import re
from functools import cache, wraps
from typing import Any

from torch.nn import Module

from ..errors import UnsupportedError
from ._patch_check import compare, observe, rotation_of
from ._patch_classes import become, subclass, worker_of
from ._patch_code import redirected, rotates
from ._patch_rotation import LayerRotation, PatchedRotary
from ._patch_towers import Tower, is_rotary, positions_in, towers_of


def _entry(own: Any) -> str:
    """The name of the method that holds a class's code."""
    return "__call__" if getattr(own, "forward", Module.forward) is Module.forward else "forward"


def _method(own: Any) -> Any:
    return getattr(own, _entry(own))


def _place(rotary: Any, *arguments: Any, **named: Any) -> Any:
    """A patched rotary module's `forward`."""
    placed = rotary._posenc(rotary, *positions_in(rotary, *arguments, **named))
    return rotary._unpatched.forward(rotary, *arguments, **named) if placed is None else placed


def _subclass(own: Any) -> Any:
    scope = inspect.unwrap(_method(own)).__globals__
    # Our rotation stands in for `apply_rotary_pos_emb` and for helpers such as `rotate_half`.
    replaced = tuple(item for item in scope.items() if re.search("rotate|rotary", item[0]))
    return _subclass_for(own, _method(own), replaced)


@cache
def _subclass_for(own: Any, checked: Any, replaced: tuple[tuple[str, Any], ...]) -> Any:
    """`checked` is the class's method as it is now, and `replaced` has the globals we skip."""
    scope, entry = inspect.unwrap(checked).__globals__, _entry(own)
    ours = redirected(checked) if rotates(checked) else _place

    def has_checked_code(module: Module) -> bool:
        for name, value in replaced:
            if scope[name] is not value:
                return False
        return getattr(own, entry) is checked

    @wraps(checked)
    def method(module: Module, *arguments: Any, **keywords: Any) -> Any:
        chosen = ours if has_checked_code(module) else getattr(own, entry)
        return chosen(module, *arguments, **keywords)

    return subclass(_subclass, own, **{entry: method}, _has_checked_code=has_checked_code)


def _install_in(model: Module, tower: Tower) -> bool:
    modules = list(tower.module.modules())
    rotaries = [m for m in modules if is_rotary(m)]
    attentions = [m for m in modules if rotates(_method(type(worker_of(m))))]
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
    # The tokens' dimension must differ in size from the heads', so that we can tell them apart.
    tokens = min({3, 5, 7, 11, 13} - {n for info in layers for n in (info.heads, info.key_heads)})
    for worker in dict.fromkeys(map(worker_of, (*rotaries, *attentions))):
        become(worker, _subclass(worker.__class__))
    rotations: dict[Module, dict[Any, LayerRotation]] = {rotary: {} for rotary in rotaries}
    for observed in observe(model, tower, rotaries, attentions, tokens):
        rotation = rotation_of(config, observed)
        shared = rotations[observed.rotary].setdefault(observed.kind, rotation)
        if (shared.options, shared.dims) != (rotation.options, rotation.dims):
            raise UnsupportedError(f"layer {observed.layer} shares tables, but not its rotation")
        compare(shared, observed, config.describe().max_positions, thoroughly=shared is rotation)
    for rotary, kinds in rotations.items():
        vars(rotary)["_posenc"] = PatchedRotary(rotary, kinds, attentions)
    return True


def install(model: Module, family: str | None) -> bool:
    """Patches the rotation of each of the model's towers, and returns whether any has one."""
    installed = [_install_in(model, tower) for tower in towers_of(model, family)]
    return any(installed)

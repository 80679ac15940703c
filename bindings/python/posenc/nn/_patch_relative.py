"""Makes the attention of a transformers model add its relative encoding with libposenc.

`_patch_families` has methods to run in place of those of some classes. Such a method may return
`NotImplemented`, and the class's own one then runs, as it does for any call that we cannot serve.
"""

import copy
import inspect
import re
from collections.abc import Callable
from functools import cache, partial, wraps
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from transformers.utils.output_capturing import _active_collector

from ..errors import UnsupportedError
from ._cpu import suits_library
from ._patch_classes import become, subclass
from ._patch_families import REPLACEMENTS, Deferred

_REPLACEABLE = None, "eager", "sdpa"


def _watch(own: Any) -> Callable[[Module], bool]:
    """Returns a test that the functions of a class, and of its file, are still today's."""
    classes = [vars(kind) for kind in own.__mro__ if kind.__module__ == own.__module__]
    watched = []
    for scope in *classes, vars(inspect.getmodule(own)):
        if names := [name for name, value in scope.items() if inspect.isroutine(value)]:
            watched.append((itemgetter(*names), scope, itemgetter(*names)(scope)))
    methods = {name for scope in classes for name in scope if inspect.isroutine(scope[name])}
    methods.discard("forward")  # which accelerate's hooks replace on a module, and then call

    def is_unchanged(module: Module) -> bool:
        for read, scope, functions in watched:
            if read(scope) != functions:
                return False
        return vars(module).keys().isdisjoint(methods)

    return is_unchanged


def _can_serve(module: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    if keywords.get("output_attentions"):
        return False
    x = arguments[0] if arguments else keywords.get("hidden_states")
    if not (isinstance(x, Tensor) and x.is_floating_point()):
        x = next(iter(module._parameters.values()), None)
        x = next(module.parameters()) if x is None else x
    if (config := vars(module).get("config")) and config._attn_implementation not in _REPLACEABLE:
        return False
    collected = _active_collector.get()
    wants_weights = collected and any("attentions" in output for output in collected)
    return suits_library(x) and x.numel() > 0 and not wants_weights


def _resolved(argument: Any) -> Any:
    return argument.value if isinstance(argument, Deferred) else argument


def _method(own: Any, index: int, is_unchanged: Callable[[Module], bool]) -> Any:
    replacement, ours = REPLACEMENTS[index]
    name, is_too_small = replacement.method, replacement.too_small

    @wraps(getattr(own, name))
    def method(module: Module, *arguments: Any, **keywords: Any) -> Any:
        is_eager = not torch.compiler.is_compiling()
        # In a graph, a test of the size would limit the lengths that it accepts.
        if is_eager and is_too_small and is_too_small(module, *arguments, **keywords):
            return getattr(own, name)(module, *arguments, **keywords)
        if is_eager and _can_serve(module, arguments, keywords) and is_unchanged(module):
            result = ours(module, *arguments, **keywords)
            if result is not NotImplemented:
                return result
        keywords = {key: _resolved(value) for key, value in keywords.items()}
        return getattr(own, name)(module, *map(_resolved, arguments), **keywords)

    return method


@cache
def _subclass(indices: tuple[int, ...], own: Any) -> Any:
    """The class that runs these entries of `REPLACEMENTS`."""
    is_unchanged = _watch(own)
    members = {REPLACEMENTS[i][0].method: _method(own, i, is_unchanged) for i in indices}
    return subclass(partial(_subclass, indices), own, **members)


def _first_tensor(result: Any) -> Any:
    return _resolved(result[0] if isinstance(result, tuple) else result)


def _compare(indices: tuple[int, ...], module: Any) -> None:
    """Runs both versions of each method on a copy of the module, with random weights."""
    generator, trial = torch.Generator().manual_seed(0), copy.deepcopy(module).cpu().float().eval()

    def random(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu")

    if hasattr(trial, "config"):
        trial.config._attn_implementation = "eager"  # as others may need a GPU
    for parameter in trial.parameters():
        parameter.copy_(random(*parameter.shape) * parameter.shape[-1] ** -0.5)
    for replacement, ours in (REPLACEMENTS[index] for index in indices):
        if (arguments := replacement.example(trial, random)) is not None:
            resolved = {name: _resolved(value) for name, value in arguments.items()}
            theirs = getattr(type(trial), replacement.method)(trial, **resolved)
            results = map(_first_tensor, (ours(trial, **arguments), theirs))
            torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)


def install(model: Module) -> bool:
    """Patches each module that has a replacement, and returns whether there was any."""
    checked = set()
    for module in model.modules():
        own: Any = type(module)
        name = f"{own.__module__}.{own.__name__}"
        indices = tuple(
            index
            for index, (replacement, _) in enumerate(REPLACEMENTS)
            if re.fullmatch(rf"transformers\.models\..*[._]({replacement.classes})", name)
            and replacement.serves(module)
        )
        if not indices:
            continue
        if own not in checked:
            try:
                with torch.no_grad(), torch.device("cpu"), torch.autocast("cpu", enabled=False):
                    _compare(indices, module)
            except Exception as error:
                reason = f"its {own.__name__} failed the comparison with ours: {error!r}"
                raise UnsupportedError(reason) from error
            checked.add(own)
        become(module, _subclass(indices, own))
    return bool(checked)

"""Copies an attention module's method, so that it calls us in place of `apply_rotary_pos_emb`.

The copy has globals of its own, which leaves the model's file and every other model as they were.
Before each call, it takes the current value of every other global that it reads.
"""

import dis
import inspect
import re
from collections.abc import Callable, Iterator
from functools import partial, wraps
from types import CellType, CodeType, FunctionType
from typing import Any

import torch

from ..errors import UnsupportedError
from ._patch_rotation import apply

_APPLY = re.compile(r"apply_\w*rotary\w*")


def _global_applies(function: FunctionType) -> list[str]:
    """The names of the globals such as `apply_rotary_pos_emb` that a function uses."""
    names = function.__code__.co_names
    return [name for name in names if _APPLY.fullmatch(name) and name in function.__globals__]


def _inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _local_applies(function: FunctionType) -> list[CodeType]:
    """The code of any such function that is defined inside this one, as in Wan."""
    inner = _inner_code(function.__code__)
    return [code for code in inner if _APPLY.fullmatch(code.co_name) and not code.co_freevars]


def rotates(method: Any) -> bool:
    function = inspect.unwrap(method)
    return isinstance(function, FunctionType) and bool(
        _global_applies(function) or _local_applies(function)
    )


def _globals_read(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_GLOBAL":
            raise UnsupportedError(f"{code.co_qualname} assigns the global {instruction.argval}")
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for inner in _inner_code(code):
        yield from _globals_read(inner)


def _redirect(*arguments: Any, **keywords: Any) -> Any:
    """The body of a local function in the copy, where `apply` is renamed to one of its globals."""
    return apply(*arguments, **keywords)


def _copied(function: Any, code: CodeType, scope: dict[str, Any]) -> FunctionType:
    """A copy of a function and of its decorators, in which the innermost has `code` and `scope`."""
    cells = function.__closure__
    if inner := getattr(function, "__wrapped__", None):
        copied = _copied(inner, code, scope)
        cells = tuple(CellType(copied) if cell.cell_contents is inner else cell for cell in cells)
        code, scope = function.__code__.replace(), function.__globals__
    result = FunctionType(code, scope, None, function.__defaults__, cells)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def redirected(method: Any) -> Callable[..., Any]:
    """A method that `rotates`, with our `apply` in front of each function that it rotates with."""
    function = inspect.unwrap(method)
    live, constants = function.__globals__, list(function.__code__.co_consts)
    ours = {name: partial(apply, live[name]) for name in _global_applies(function)}
    for code in _local_applies(function):
        ours[code.co_qualname] = partial(apply, FunctionType(code, live))
        constants[constants.index(code)] = _redirect.__code__.replace(co_names=(code.co_qualname,))
    scope, followed = live | ours, sorted(set(_globals_read(function.__code__)) - ours.keys())
    del scope["__name__"]  # or torch.compile would take these for the file's own globals
    copied = _copied(method, function.__code__.replace(co_consts=tuple(constants)), scope)

    # torch.compile runs this function while it traces, so the graph starts from current values.
    @torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
    def refresh() -> None:
        for name in followed:
            if name in live:
                scope[name] = live[name]

    @wraps(method)
    def run(*arguments: Any, **keywords: Any) -> Any:
        refresh()
        if torch.compiler.is_dynamo_compiling():
            # The comparison gives the graph a guard on each, so a later change recompiles it.
            all(scope[name] is live[name] for name in followed if name in live)
        return copied(*arguments, **keywords)

    return run

"""Gives single modules of a model other code, by giving each a subclass of its own class.

A patched module keeps what it needs in the attribute `_posenc`.
"""

from collections.abc import Callable
from types import MethodType
from typing import Any

from torch.nn import Module

# Returns the subclass for a class. It must be a global function, so that a pickle can name it.
Factory = Callable[[Any], Any]


def _restored(factory: Factory, own: Any) -> Any:
    return object.__new__(factory(own))


def subclass(factory: Factory, own: Any, **members: Any) -> Any:
    """The class that `factory` makes for `own`."""

    def reduce(module: Module, protocol: int) -> Any:
        return _restored, (factory, own), module.__getstate__()  # type: ignore[no-untyped-call]

    members |= {"__reduce_ex__": reduce, "_unpatched": own}
    return type(own.__name__, (own,), members)  # transformers knows some modules by that name


def become(module: Any, kind: Any) -> None:
    module.__class__ = kind
    if "_old_forward" in vars(module):  # which accelerate's hooks call
        module._old_forward = MethodType(kind.forward, module)


def worker_of(module: Any) -> Any:
    """What holds a module's code. An attention module of diffusers hands over to a processor."""
    processor = getattr(module, "processor", None)
    return processor if callable(processor) else module


def patched(model: Module) -> list[Any]:
    workers = dict.fromkeys(map(worker_of, model.modules()))
    return [worker for worker in workers if "_unpatched" in vars(type(worker))]


def unpatch(model: Module) -> None:
    for module in patched(model):
        become(module, module._unpatched)
        vars(module).pop("_posenc", None)

"""What the encodings have in common, from creating a handle to borrowing weights."""

import json
import weakref
from collections.abc import Mapping
from typing import Any, ClassVar, Unpack, cast, overload

from ._call import CallOptions, place_tokens
from ._foreign import array_at
from ._library import Functions, Resource, own
from ._memory import Loan
from ._structs import from_c, to_c
from ._views import Array, ArrayT, output, view

# Lets PyTorch's operators, which can only be handed a `_key`, find a handle that exists already.
LIVE: weakref.WeakValueDictionary[tuple[str, str], "Handle"] = weakref.WeakValueDictionary()


class Handle(Resource):
    """An immutable encoding, which threads may share. It is pickled and copied by its options."""

    _c: ClassVar[Functions]
    _dims: ClassVar[str | None] = None  # the default
    _place: ClassVar[Any] = staticmethod(place_tokens)

    def __init__(self, variant: str, kind: Any, options: Mapping[str, Any], **views: Any) -> None:
        fields = to_c(kind, options)
        self._pointer = own(self._c.create(fields | views, ...), self._c.destroy, views)
        self._at_offset = None if views else self._c.apply  # weights need a check first
        self._options: dict[str, Any] = from_c(kind, fields)
        self._key = json.dumps(self._options)
        LIVE[variant, self._key] = self
        # Options are copied, so posenc.nn must not let these seem to train.
        self._untrained = [
            name for name, value in options.items() if getattr(value, "requires_grad", False)
        ]

    def __getstate__(self) -> dict[str, Any]:
        return self._options | {"_untrained": self._untrained}

    def __setstate__(self, state: dict[str, Any]) -> None:
        untrained, constructor = state.pop("_untrained", []), cast(Any, type(self)).__init__
        constructor(self, **state)
        self._untrained = untrained

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options.items())
        return f"{type(self).__name__}({options})"


class Elementwise(Handle):
    """An encoding whose output has its input's shape."""

    def _apply(self, source: Any, target: Any, call: Mapping[str, Any]) -> None:
        self._c.apply_ex(self._open_pointer(), source, target, self._place(call, target))

    @overload
    def apply(
        self, x: ArrayT, out: None = None, *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> ArrayT: ...
    @overload
    def apply(
        self, x: Array, out: ArrayT, *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> ArrayT: ...
    def apply(self, x: Any, out: Any = None, *, dims: Any = None, **call: Any) -> Any:
        """Encodes `x` into `out`, which may be `x` itself or None for a new array; returns it."""
        dims = dims or self._dims
        source = target = view("x", x, dims, out is x)
        if out is not x:
            out, target = output("out", out, source, dims)
        # A decoding step's call is kept short, since each Python call costs as much as the kernel.
        if len(call) == 1 and "offset" in call and self._at_offset and self._pointer:
            self._at_offset(self._pointer, source, target, call["offset"])
        else:
            self._apply(source, target, call)
        return out


class Additive(Elementwise):
    """An encoding that is added to its input."""

    def fill(self, out: ArrayT, *, dims: str | None = None, **call: Unpack[CallOptions]) -> ArrayT:
        """Writes the encoding alone into `out`, and returns it."""
        self._apply(None, view("out", out, dims or self._dims, True), call)
        return out


class Trainable(Additive):
    """An additive encoding that reads a two-dimensional table of weights on every call."""

    def __init__(self, variant: str, kind: Any, options: Mapping[str, Any], weights: Any) -> None:
        self._loan = Loan()
        table = None if weights is None else self._loan.view("weights", weights, "sd")
        super().__init__(variant, kind, options, weights=table)

    def close(self) -> None:
        """Frees the handle, and lets go of its weights."""
        super().close()
        self._loan = Loan()

    def __getstate__(self) -> dict[str, Any]:
        return self._options | {"weights": self.weights}

    def _apply(self, source: Any, target: Any, call: Mapping[str, Any]) -> None:
        self._loan.renew()
        super()._apply(source, target, call)

    @property
    def weights(self) -> Any:
        """The table itself. Write to it only while no call uses the handle."""
        pointer = self._open_pointer()
        if (lent := pointer.borrowed["weights"]) is not None:
            return lent.array
        (table,) = self._c.weights(pointer, ...)
        return array_at((table["data"], False), "f4", (table["seq"], table["dim"]), owner=pointer)

    def accumulate_gradient(
        self,
        out_gradient: Array,
        weights_gradient: ArrayT,
        *,
        dims: str | None = None,
        **call: Unpack[CallOptions],
    ) -> ArrayT:
        """Adds the weights' gradient to a float32 array of their shape, and returns that."""
        source = view("out_gradient", out_gradient, dims or self._dims)
        target = view("weights_gradient", weights_gradient, "sd", True)
        self._c.accumulate_gradient(self._open_pointer(), source, target, self._place(call, source))
        return weights_gradient

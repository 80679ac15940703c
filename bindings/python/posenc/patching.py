"""Makes a transformers model use libposenc. torch is imported only when a model is patched."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Patch:
    """A patch that is in force, until `undo` or the end of a `with` block."""

    model: Any

    def undo(self) -> None:
        unpatch(self.model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def patch(model: Any, *, family: str | None = None) -> Patch:
    """Makes one transformers model rotate with libposenc, as its own config describes.

    No other model changes, and nor do this one's weights, state dict or config. A few tokens are
    run first, and each layer's own rotation is compared with ours. Where they differ, or the model
    is built in another way, `UnsupportedError` says why and the model is left as it was.
    `family` is that of `Config`.
    """
    from .nn import _patch

    _patch.patch(model, family)
    return Patch(model)


def unpatch(model: Any) -> None:
    """Gives a model its own rotation back. One that is not patched is left alone."""
    from .nn import _patch

    _patch.unpatch(model)

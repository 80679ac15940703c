"""Makes a transformers model use libposenc. torch is imported only when a model is patched."""

from typing import Any, Self


class Patch:
    """A patch that is in force, until `undo` or the end of a `with` block."""

    def __init__(self, model: Any, applied: bool) -> None:
        self.model, self._applied = model, applied

    def __repr__(self) -> str:
        return f"<Patch of a {type(self.model).__name__}>"

    def undo(self) -> None:
        """Leaves the model as `patch` found it: still patched, if it was so before."""
        if self._applied:
            self._applied = False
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

    return Patch(model, _patch.patch(model, family))


def unpatch(model: Any) -> None:
    """Gives a model its own rotation back. One that is not patched is left alone."""
    from .nn import _patch_classes

    _patch_classes.unpatch(model)

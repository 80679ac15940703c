"""Makes a transformers model use libposenc. torch is imported only when a model is patched."""

from typing import Any, Self

from .errors import UnsupportedError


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
    """Makes one transformers or diffusers model use libposenc for its positional encodings.

    No other model changes, and nor do this one's weights, state dict or config. The model's own
    code is first compared with ours on a few tokens. Where they differ, or the model is built in
    another way, `UnsupportedError` says why and the model is left as it was.
    `family` is that of `Config`, which describes the rotation.
    """
    from .nn import _patch, _patch_classes, _patch_relative, _patch_towers

    if not hasattr(model, "get_decoder") and not _patch_towers.diffusion_class(model):
        raise TypeError(
            f"model is a {type(model).__name__}, not a transformers model or the transformer of "
            "diffusers' FLUX or Wan"
        )
    if _patch_classes.patched(model):
        return Patch(model, applied=False)
    try:
        rotates = _patch.install(model, family)
        if not (_patch_relative.install(model) or rotates):
            raise UnsupportedError(
                "it has no rotary module whose tables go to apply_rotary_pos_emb, and no relative "
                "encoding that posenc can patch"
            )
    except BaseException as error:
        unpatch(model)
        if isinstance(error, UnsupportedError):
            error.args = (f"this {type(model).__name__} is left as it was: {error}",)
        raise
    return Patch(model, applied=True)


def unpatch(model: Any) -> None:
    """Gives a model its own code back. One that is not patched is left alone."""
    from .nn import _patch_classes

    _patch_classes.unpatch(model)

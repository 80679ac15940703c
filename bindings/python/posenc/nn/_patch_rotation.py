"""What a patched model runs in place of its tables and of `apply_rotary_pos_emb`."""

import copy
from typing import Any

import torch
from torch import Tensor

from ..rope import Rope
from ._lengths import RopeByLength
from ._modes import is_exported, is_recorded
from ._patch_classes import worker_of
from ._plain import require
from ._rotary import rotate_together


class Placed:
    """A handle and the tokens' positions. It is no tensor, so any other use of it fails loudly.

    It does follow what models do to move their tables to a device, or to reorder their tokens.
    """

    def __init__(self, rope: Rope, dims: str, ids: Tensor) -> None:
        self.rope, self.dims, self.ids = rope, dims, ids

    def _at(self, ids: Tensor) -> "Placed":
        return Placed(self.rope, self.dims, ids)

    def to(self, target: Any) -> "Placed":
        return self if self.ids.device == target else self._at(self.ids.to(torch.device(target)))

    def reshape(self, *shape: int) -> "Placed":
        if shape[-1] != -1:
            raise TypeError("positions have no channels to reshape")
        return self._at(self.ids.reshape(shape))

    def __getitem__(self, index: tuple[Any, ...]) -> "Placed":
        if not isinstance(index, tuple) or index[1:] != (slice(None),) * (self.ids.ndim - 1):
            raise TypeError("positions have no channels to index")
        return self._at(self.ids[index])

    def apply(self, own: Any, inputs: Any, rest: Any, keywords: Any) -> Any:
        rotated = rotate_together(self.rope, inputs, self.dims, self.ids)
        rotated = [regrouped(own, x) for x in rotated]
        return tuple(rotated) if len(rotated) > 1 else rotated[0]


def apply(own: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Stands in for the model's `own` function, which still runs when it is given real tables."""
    for count, given in enumerate(arguments):
        placed = given[0] if type(given) is tuple and given else given
        if isinstance(placed, Placed):
            return placed.apply(own, arguments[:count], arguments[count:], keywords)
    return own(*arguments, **keywords)


def regrouped(own: Any, x: Tensor) -> Tensor:
    """DeepSeek V3's function rotates adjacent pairs, but returns the even channels first."""
    if getattr(own, "__name__", "").endswith("_interleave"):
        return torch.cat((x[..., 0::2], x[..., 1::2]), -1)
    return x


class LayerRotation(RopeByLength):
    """The rotation of one kind of layer, whose own rotary module returns so many `tables`."""

    def __init__(self, options: dict[str, Any], dims: str, tables: int) -> None:
        super().__init__(Rope(**options))
        self.options, self.dims, self.tables = options, dims, tables

    def placed(self, position_ids: Tensor) -> Placed:
        rope = self.rope_for(int(position_ids.max()) + 1) if self.follows_length else self.short
        ids = position_ids.permute(1, 2, 0) if position_ids.ndim == 3 else position_ids
        # A checkpointed layer runs again, by when the caller may have advanced its ids in place.
        return Placed(rope, self.dims, ids.clone() if torch.is_grad_enabled() else ids)

    def place(self, position_ids: Tensor) -> Any:
        """In the form of the rotary module's own result."""
        placed = self.placed(position_ids)
        return (placed,) * self.tables if self.tables else placed


class PatchedRotary:
    """A rotary module's rotations, and the code, settings and buffers that were checked."""

    def __init__(self, rotary: Any, kinds: dict[Any, LayerRotation], users: list[Any]) -> None:
        self.kinds = kinds
        self.modules = list(
            {type(each): each for each in map(worker_of, (rotary, *users))}.values()
        )
        # diffusers lets a program give any attention module another processor at any time.
        self.processors = [(user, user.processor) for user in users if worker_of(user) is not user]
        plain = int, float, str, list, tuple, dict
        self.settings = {
            name: copy.deepcopy(value)
            for name, value in vars(rotary).items()
            if isinstance(value, plain) and not name.startswith("_") and name != "training"
        }
        reads_config = any(rotation.follows_length for rotation in kinds.values())
        self.parameters = copy.deepcopy(rotary.config.rope_parameters) if reads_config else None
        self.buffers = {name: buffer.clone() for name, buffer in rotary.named_buffers()}

    def __call__(self, rotary: Any, ids: Tensor, kind: tuple[Any, ...]) -> Any:
        """What stands in for the module's tables, or None if it must make them itself."""
        rotation = self.kinds.get(kind)  # None for a kind that no layer rotates with
        if not rotation or not self._holds(rotary):
            return None
        # An export would keep the frequencies of its example's length, and a handle's length is a
        # whole number.
        if rotation.follows_length and (is_exported() or ids.is_floating_point()):
            return None
        return rotation.place(ids)

    def _holds(self, rotary: Any) -> bool:
        return (
            all(module._has_checked_code() for module in self.modules)
            and all(user.processor is processor for user, processor in self.processors)
            and all(getattr(rotary, name) == value for name, value in self.settings.items())
            and (self.parameters is None or self.parameters == rotary.config.rope_parameters)
            and all(self._holds_buffer(name, getattr(rotary, name)) for name in self.buffers)
        )

    def _holds_buffer(self, name: str, buffer: Tensor) -> bool:
        """Compares values, since an edit through `.data` leaves no other trace."""
        kept = self.buffers[name].to(buffer)  # as `model.to()` may have moved or rounded it
        if buffer.requires_grad or buffer.shape != kept.shape:
            return False
        if is_recorded(buffer) or buffer.is_cuda and torch.cuda.is_current_stream_capturing():
            # A graph cannot choose between two routes by a tensor's values.
            require(buffer == kept, f"{name} has changed since posenc.patch; unpatch the model")
            return True
        if unchanged := torch.equal(buffer, kept):
            self.buffers[name] = kept
        return unchanged

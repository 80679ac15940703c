"""Notices when a patched model's own rotation is no longer the one that was checked."""

import copy
from typing import Any

import torch
from torch import Tensor

from ._modes import is_recorded
from ._patch_classes import worker_of
from ._plain import require


class Basis:
    """The code, settings and buffers that a rotary module's tables and their use depend on."""

    def __init__(self, rotary: Any, users: list[Any], reads_config: bool) -> None:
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
        self.parameters = copy.deepcopy(rotary.config.rope_parameters) if reads_config else None
        self.buffers = {name: buffer.clone() for name, buffer in rotary.named_buffers()}

    def holds(self, rotary: Any) -> bool:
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

"""Reads the tables and frequencies that other modules keep in their state dicts."""

import math
from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor

from ..embeddings import Sinusoidal
from ..errors import InvalidError


class Computed(torch.nn.Module):
    """A module that computes what the modules it replaces keep in their state dicts."""

    def __init__(self, d_model: int, max_len: int) -> None:
        super().__init__()
        self.d_model, self.max_len = d_model, max_len

    def extra_repr(self) -> str:
        return f"{self.d_model}, max_len={self.max_len}"

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any, **named: Any) -> None:
        self._take_saved(state_dict, prefix)
        super()._load_from_state_dict(state_dict, prefix, *rest, **named)

    @abstractmethod
    def _take_saved(self, state: dict[str, Any], prefix: str) -> None:
        """Removes from `state` the entries that this module stands in for."""

    def _check_table(self, key: str, saved: Tensor, encoding: Sinusoidal) -> None:
        if saved.ndim != 4 or saved.shape[:2] != (1, 1) or saved.shape[3] != self.d_model:
            shape = tuple(saved.shape)
            raise InvalidError(f"{key} has shape {shape}; it must be (1, 1, n, {self.d_model})")
        if not holds_sinusoids(saved[0, 0], encoding):
            raise InvalidError(f"{key} is not the table that {self!r} computes")


def is_rounded_table(saved: Tensor, exact: Tensor) -> bool:
    """Whether rows from position 0 on are `exact`, but for float32 angles and then bfloat16."""
    if saved.is_meta:
        return True
    allowed = 2**-8 * exact.abs().clamp(min=1) + 4e-7 * torch.arange(len(exact)).to(exact)[:, None]
    return bool(((saved.detach().cpu() - exact).abs() <= allowed).all())


def holds_sinusoids(saved: Tensor, encoding: Sinusoidal) -> bool:
    exact = encoding.fill(torch.empty(saved.shape, dtype=torch.float32, device="cpu"))
    return is_rounded_table(saved, exact)


def narrowest_type(saved: Tensor) -> torch.dtype:
    """The type that values were once rounded to, though they may have been widened since."""
    narrow = (dtype for dtype in (torch.bfloat16, torch.float16) if saved.to(dtype).eq(saved).all())
    return next(narrow, torch.float32)


def is_rounding_of(saved: Tensor, exact: Tensor) -> bool:
    """Whether frequencies are `exact`, computed in float32 and perhaps then narrowed."""
    if saved.is_meta:
        return True
    saved, limits = saved.detach().to(exact), torch.finfo(narrowest_type(saved))
    half_step = limits.eps / 2 * exact.abs().clamp(min=limits.smallest_normal)
    return bool(((saved - exact).abs() <= half_step + 2e-6 * exact.abs()).all())


def geometric(base: float, pairs: int) -> Tensor:
    return torch.pow(base, torch.arange(pairs, dtype=torch.float64, device="cpu") / -pairs)


def roundest_base(saved: Tensor) -> float | None:
    """The base of at most three digits whose frequencies round to these float64 ones, if any."""
    steps = torch.arange(len(saved)).to(saved) / len(saved)
    # A least-squares fit, without the frequencies that float16 holds only coarsely.
    trusted = saved >= 2**-14
    slope = -(steps * saved.log())[trusted].sum() / steps[trusted].square().sum()
    if not 0 < slope < 100:
        return None
    bases = (float(f"{math.exp(slope):.{digits}g}") for digits in (1, 2, 3))
    return next((b for b in bases if is_rounding_of(saved, geometric(b, len(saved)))), None)

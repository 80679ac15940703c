"""Reads the tables and frequencies that other modules keep in their state dicts."""

import math
from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor

from ..embeddings import Sinusoidal
from ..errors import InvalidError
from ..rope import Rope, Tables


def setting(option: str) -> Any:
    """A module's attribute that is an option of its handle. Assigning it builds a new handle."""

    def read(module: "Computed") -> Any:
        options = module._handle._options
        default = None if "frequencies" in options else 10000.0
        return options.get(option, default if option == "base" else 0)

    def write(module: "Computed", value: Any) -> None:
        handle: Any = module._handle
        module._use(type(handle)(**handle._options | {option: value}))

    return property(read, write)


class Resettable(torch.nn.Module):
    def reset_parameters(self) -> None:
        """FSDP calls this on each module from the meta device, even one with nothing to reset."""


class Computed(Resettable):
    """A module that computes what the modules it replaces keep in their state dicts."""

    _handle: Any
    d_model, max_len, base = setting("dim"), setting("cache_positions"), setting("base")

    def _use(self, handle: Any) -> None:
        self._handle = handle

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
        exact = encoding.fill(torch.empty(saved.shape[2:], dtype=torch.float32, device="cpu"))
        if not is_rounded_table(saved[0, 0], exact):
            raise InvalidError(f"{key} is not the table that {self!r} computes")


def is_rounded_table(saved: Tensor, exact: Tensor) -> bool:
    """Whether rows from position 0 on are `exact`, but for float32 angles and then bfloat16."""
    if saved.is_meta:
        return True
    allowed = 2**-8 * exact.abs().clamp(min=1) + 4e-7 * torch.arange(len(exact)).to(exact)[:, None]
    return bool(((saved.detach().cpu() - exact).abs() <= allowed).all())


def holds_table(saved: Tensor, rope: Rope, function: str) -> bool:
    """Whether [rows, pairs or channels] are the handle's "sin" or "cos" from position 0 on."""
    pairs = len(rope.describe().frequencies)
    if saved.ndim != 2 or saved.shape[1] not in (pairs, 2 * pairs):
        return False
    cos, sin = torch.empty(2, *saved.shape, dtype=torch.float32, device="cpu")
    columns: Any = "per_pair" if saved.shape[1] == pairs else "per_channel"
    rope.export_tables(Tables(cos, sin, columns, "by_position"))
    return is_rounded_table(saved, cos if function == "cos" else sin)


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


def unrounded(key: str, saved: Tensor, own: Tensor) -> Tensor:
    """In float64, the saved frequencies as they were before any known rounding to 16 bits."""
    frequencies = saved.detach().to(own, copy=True)
    if narrowest_type(saved) == torch.float32:
        return frequencies
    if is_rounding_of(saved, own):
        return own
    if base := roundest_base(frequencies):
        return geometric(base, len(own))
    if saved.element_size() == 2:
        raise InvalidError(
            f"{key} was rounded to {saved.dtype}, and follows neither a base nor the module's "
            "options, so the exact frequencies are lost. Give the module the model's scaling, or "
            "convert the entry with float() if the model was trained with these very values"
        )
    return frequencies


def described(frequencies: Tensor) -> str:
    base = roundest_base(frequencies.detach().double().cpu())
    return f"base {base:g}" if base else f"frequencies down to {frequencies.min():.4g}"

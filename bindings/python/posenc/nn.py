"""`torch.nn.Module`s with autograd, for [batch, seq, dim] tensors on the CPU."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar, Unpack, cast

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from ._call import CallOptions, Ids
from ._enums import Layout
from .embeddings import Learned, Sinusoidal
from .errors import InvalidError
from .rope import Rope

_ADJOINTS = {"forward": "backward", "backward": "forward"}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _untraced(function: _Function) -> _Function:
    """torch.compile cannot see through ctypes, and must run such a function as it is."""
    disable: Callable[[_Function], _Function] = torch.compiler.disable
    return disable(function)


def _with_contiguous_channels(x: Tensor) -> Tensor:
    """Autograd hands out any strides: the gradient of a sum has them all zero."""
    return x if x.stride(-1) == 1 else x.contiguous()


class _Rotation(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, rope: Rope, dtype: torch.dtype, call: dict[str, Any]
    ) -> Tensor:
        ctx.adjoint = rope, x.dtype, {**call, "operation": _ADJOINTS[call["operation"]]}
        return rope.apply(_with_contiguous_channels(x), x.new_empty(x.shape, dtype=dtype), **call)

    @staticmethod
    @_untraced
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _apply_rotation(gradient, *ctx.adjoint), None, None, None


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, length: int, offset: int) -> Tensor:
        # Borrowing afresh follows the parameter through `to()` and `load_state_dict(assign=True)`.
        learned = Learned(table)
        ctx.learned, ctx.offset = learned, offset
        return learned.fill(table.new_empty(1, length, table.shape[1]), offset=offset)

    @staticmethod
    @_untraced
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        table = ctx.learned.weights
        total = table.new_zeros(table.shape, dtype=torch.float32)
        gradient = _with_contiguous_channels(gradient)
        return ctx.learned.accumulate_gradient(gradient, total, offset=ctx.offset), None, None


_apply_rotation = cast(Callable[..., Tensor], _Rotation.apply)
_apply_lookup = cast(Callable[..., Tensor], _Lookup.apply)


@_untraced
def rotate(
    rope: Rope,
    x: Tensor,
    *,
    dims: str | None = None,
    dtype: torch.dtype | None = None,
    **call: Unpack[CallOptions],
) -> Tensor:
    """`rope.apply(x)` with autograd, for any handle. The result has `dtype`, or else that of x."""
    options: dict[str, Any] = {"operation": "forward", "dims": dims, **call}
    if options["operation"] not in _ADJOINTS:
        raise InvalidError(f"operation is {options['operation']!r}; it must be forward or backward")
    if getattr(call.get("ids"), "requires_grad", False) and torch.is_grad_enabled():
        raise InvalidError("ids requires grad; positions have no gradient, so detach() them")
    if x.requires_grad and torch.is_grad_enabled():
        # The caller may advance its positions in place before the backward pass.
        options = {name: _snapshot(value) for name, value in options.items()}
    return _apply_rotation(x, rope, dtype or x.dtype, options)


def _snapshot(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.clone()
    return value.copy() if hasattr(value, "copy") else value


class _Computed(torch.nn.Module):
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

    def _check_table(self, state: dict[str, Any], key: str, encoding: Sinusoidal) -> None:
        """Takes a saved table out of `state`, and refuses it if it is some other encoding."""
        saved = state.pop(key).detach().cpu()
        if saved.ndim != 4 or saved.shape[:2] != (1, 1) or saved.shape[3] != self.d_model:
            shape = tuple(saved.shape)
            raise InvalidError(f"{key} has shape {shape}; it must be (1, 1, n, {self.d_model})")
        own = encoding.fill(torch.empty(saved.shape[2:], dtype=torch.float32, device="cpu"))
        # The saved table had float32 angles, and may since have been rounded to bfloat16.
        allowed = 2**-8 + 4e-7 * torch.arange(len(own), device="cpu")[:, None]
        if not ((saved[0, 0] - own).abs() <= allowed).all():
            raise InvalidError(f"{key} is not the table that {self!r} computes")


class RotaryPositionalEncoding(_Computed):
    """RoPE in any layout. `max_len` positions are precomputed, and any other works too.

    A state dict may hold `pe`, which is checked, or `inv_freq`, which is used.
    """

    def __init__(
        self, d_model: int, max_len: int = 5000, *, layout: Layout, base: float = 10000.0
    ) -> None:
        super().__init__(d_model, max_len)
        self.layout, self.base = layout, base
        self.rope = Rope(dim=d_model, layout=layout, base=base, cache_positions=max_len)
        self._loaded_frequencies: Tensor | None = None

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, layout={self.layout!r}, base={self.base}"

    def forward(
        self, x: Tensor, offset: int = 0, *, ids: "Ids | None" = None, dims: str | None = None
    ) -> Tensor:
        """Rotates x from position `offset` on, or at `offset + ids`."""
        # The module that "compat_gather" replaces returns float32 for any input.
        dtype = torch.float32 if self.layout == "compat_gather" else None
        dims = dims or ("bsd" if x.ndim == 3 else None)
        return rotate(self.rope, x, dims=dims, dtype=dtype, offset=offset, ids=ids)

    def _use_frequencies(self, key: str, saved: Tensor) -> None:
        own = torch.tensor(self.rope.describe().frequencies, dtype=torch.float64, device="cpu")
        if saved.shape != own.shape:
            raise InvalidError(f"{key} has shape {tuple(saved.shape)}; it must be ({len(own)},)")
        saved = saved.detach().to(own, copy=True)
        # Where they are only the handle's own in float32, the exact ones are better.
        if not torch.allclose(saved, own, rtol=2e-6, atol=0):
            self.rope = Rope(
                dim=self.d_model,
                layout=self.layout,
                cache_positions=self.max_len,
                scaling="explicit",
                frequencies=saved.tolist(),
            )
            self._loaded_frequencies = saved

    def _take_saved(self, state: dict[str, Any], prefix: str) -> None:
        for key in f"{prefix}inv_freq", f"{prefix}rotary_emb.inv_freq":
            if key in state:
                self._use_frequencies(key, state.pop(key))
        if f"{prefix}pe" in state:
            table = Sinusoidal(dim=self.d_model, base=self.base, order="sin_cos")
            self._check_table(state, f"{prefix}pe", table)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        if self._loaded_frequencies is not None:
            destination[f"{prefix}inv_freq"] = self._loaded_frequencies


class SinusoidalPositionalEncoding(_Computed):
    """The original Transformer's encoding, at any position. A state dict's `pe` is checked."""

    _like: Tensor

    def __init__(self, d_model: int, max_len: int = 5000, *, base: float = 10000.0) -> None:
        super().__init__(d_model, max_len)
        self.sinusoidal = Sinusoidal(dim=d_model, base=base, cache_positions=max_len)
        # An empty buffer follows `half()` and `to()`, as a stored table would.
        self.register_buffer("_like", torch.empty(0, dtype=torch.float32), persistent=False)

    @_untraced
    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """The encoding alone, as [1, seq, dim]."""
        out = self._like.new_empty(1, x.shape[1], self.d_model)
        return self.sinusoidal.fill(out, offset=offset)

    def _take_saved(self, state: dict[str, Any], prefix: str) -> None:
        if f"{prefix}pe" in state:
            self._check_table(state, f"{prefix}pe", self.sinusoidal)


class LearnablePositionalEmbedding(torch.nn.Module):
    """A trained table `pe`, [1, 1, max_len, d_model], which starts as sinusoids."""

    def __init__(self, d_model: int, max_len: int = 5000) -> None:
        super().__init__()
        table = torch.empty(max_len, d_model, dtype=torch.float32, device="cpu")
        Sinusoidal(dim=d_model, cache_positions=-1).fill(table)
        self.pe = torch.nn.Parameter(table[None, None])

    def extra_repr(self) -> str:
        return f"{self.pe.shape[3]}, max_len={self.pe.shape[2]}"

    @_untraced
    def forward(self, x: Tensor, offset: int = 0) -> Tensor:
        """The rows alone, as [1, seq, dim]. A position past the table raises `RangeError`."""
        return _apply_lookup(self.pe.flatten(0, 2), x.shape[1], offset)

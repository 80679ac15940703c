"""Rotary position embedding."""

from collections.abc import Callable, Sequence
from typing import Any, Never, Self, Unpack

import torch
from torch import Tensor

from .._abi import Layout
from .._call import CallOptions, Ids
from .._structs import enum_value
from .._views import Integers
from ..config import Config
from ..embeddings import Sinusoidal
from ..errors import InvalidError
from ..rope import Rope
from . import _checkpoints, _cpu, _cuda, _plain
from ._arguments import checked_dims, key_of, make_call, size
from ._gradients import Affine
from ._lengths import RopeByLength
from ._modes import is_concrete, is_exported, is_quick, is_sharded, whole
from ._operators import encode
from ._shards import assign

_BACKWARD = enum_value("operation", "backward")
_QUICK = frozenset(("offset", "ids"))
# The modules that these layouts reproduce save no frequencies.
_WITHOUT_FREQUENCIES = "compat_swapped", "compat_roll", "compat_gather"


def _with_gradient(x: Tensor, y: Tensor, rope: Rope, dims: str, offset: int, ids: Any) -> Any:
    """Lets autograd pass from y, which has skipped the dispatcher, back to x."""
    dtype = x.dtype

    def transpose(gradient: Tensor) -> Tensor:
        call: dict[str, Any] = {"offset": offset, "operation": _BACKWARD}
        done = is_quick(gradient) and _cpu.try_rotation(rope, (gradient,), dims, dtype, call, ids)
        call = {"offset": offset, "operation": "backward", "ids": ids}
        return done[0] if done else encode("rope", rope._key, gradient, dims, call, dtype=dtype)

    return Affine.apply(x, lambda: y, transpose)


def _directly(
    rope: Rope, inputs: Sequence[Tensor], dims: str, dtype: Any, offset: int, ids: Any
) -> list[Tensor] | None:
    """One call of the library for all inputs, or None where they need the operator."""
    tensors, call, trains = inputs if ids is None else (*inputs, ids), {"offset": offset}, False
    for x in tensors:
        if not (is_concrete(x) and x.is_cpu):
            launch = _cuda.launcher(rope, tensors)
            return launch and _cpu.try_rotation(rope, inputs, dims, dtype, call, ids, launch=launch)
        trains = trains or x.requires_grad
    done = _cpu.try_rotation(rope, inputs, dims, dtype, call, ids)
    if not (trains and done and torch.is_grad_enabled()):
        return done
    # The caller may advance its positions in place before the backward pass.
    ids = None if ids is None else ids.clone()
    return [
        _with_gradient(*pair, rope, dims, offset, ids) for pair in zip(inputs, done, strict=True)
    ]


def rotate(
    rope: Rope,
    x: Tensor,
    *,
    dims: str | None = None,
    dtype: torch.dtype | None = None,
    **call: Unpack[CallOptions],
) -> Tensor:
    """`rope.apply(x)` as an operator, for any handle. The result has `dtype`, or else that of x."""
    if not torch.compiler.is_compiling() and _QUICK.issuperset(call) and not rope._untrained:
        offset, ids = call.get("offset", 0), call.get("ids")
        done = type(offset) is int and _directly(rope, (x,), dims or "sd", dtype, offset, ids)
        if done:
            return done[0]
    return encode("rope", key_of(rope), x, dims, call, dtype=dtype, width=rope._options["dim"])


def rotate_together(rope: Rope, inputs: Sequence[Tensor], dims: str, ids: Tensor) -> list[Tensor]:
    """`rotate` for Q and K. Inside a model each call starts with cold caches, so we make one."""
    done = _directly(rope, inputs, dims, None, 0, ids)
    return done or [rotate(rope, x, dims=dims, ids=ids) for x in inputs]


class RotaryPositionalEncoding(_checkpoints.Computed):
    """RoPE in any layout. `max_len` positions are precomputed, and any other works too.

    `options` are the other keywords of `posenc.Rope`: scalings, axes and partial rotation.
    `frequencies` that are a `Parameter` become `inv_freq`, and train. `half()` and `bfloat16()`
    leave them in float32, since a rounded frequency is a wrong angle at any far position.

    `base` is 10000 unless given. A state dict's `inv_freq` replaces only that default, and must
    agree with a base or a scaling that was given. Its `pe`, `cos_cached` and `sin_cached` are
    checked, and so is the layout they show.

    `forward` takes an **offset** where tiled.py's `RotaryEmbedding` takes `seq_len`. To keep calls
    of that form, use `posenc.compat.tiled.RotaryEmbedding`.
    """

    inv_freq: Tensor | None
    _handle: Rope
    layout = _checkpoints.setting("layout")

    def __init__(
        self,
        d_model: int,
        max_len: int = 5000,
        *,
        layout: Layout,
        base: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        frequencies = options.get("frequencies")
        trained = frequencies if isinstance(frequencies, torch.nn.Parameter) else None
        self.register_parameter("inv_freq", trained)
        if trained is not None:
            if options.get("frequency_factors") is not None:
                raise InvalidError("frequencies train, so divide them by frequency_factors instead")
            options["frequencies"] = [1.0] * len(trained) if trained.is_meta else trained.tolist()
        schedule = {"base": base} if frequencies is None else {"scaling": "explicit"}
        own: Any = {"dim": d_model, "layout": layout, "cache_positions": max_len, **schedule}
        self.rope = Rope(**own | options)
        self._initial = options.get("frequencies")
        if trained is not None and trained.is_meta:
            self._initial = _checkpoints.geometric(base or 10000.0, len(trained)).tolist()
        if layout == "compat_tiled":
            self.register_forward_pre_hook(_refuse_length_as_offset)

    def reset_parameters(self) -> None:
        """Trained frequencies start again as given, or from `base` if they were given on meta."""
        if self.inv_freq is not None and self._initial:
            assign(self.inv_freq, torch.tensor(self._initial, dtype=self.inv_freq.dtype))

    def register_parameter(self, name: str, param: torch.nn.Parameter | None) -> None:
        super().register_parameter(name, _unless_rounded(param) if name == "inv_freq" else param)

    @property
    def rope(self) -> Rope:
        """The module's handle. Trained frequencies are copied into it as they are at this moment.

        Such a copy can pass no gradient on, so `rotate` and `fused_step` take it only while none
        is recorded.
        """
        trained = _unless_rounded(self.inv_freq)
        if trained is None or trained.is_meta:
            return self._handle
        if (values := whole(trained).tolist()) != self._handle._options.get("frequencies"):
            self._handle = self._with_frequencies(values)
        self._handle._untrained = ["inv_freq"] if trained.requires_grad else []
        return self._handle

    @rope.setter
    def rope(self, rope: Rope) -> None:
        self._use(rope)
        self._saves_frequencies = False

    def _use(self, handle: Rope) -> None:
        self._handle, self._rotation = handle, _plain.rotation(handle._key)
        self._lengths = RopeByLength(handle)
        self._key = handle._key  # which a compiled graph may keep while the frequencies train

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        def keeping_precision(tensor: Tensor) -> Tensor:
            moved = fn(tensor)
            narrowed = moved.element_size() < 4 <= tensor.element_size()
            return tensor.to(moved.device) if narrowed else moved

        return super()._apply(keeping_precision, recurse)  # type: ignore[no-untyped-call]

    @classmethod
    def from_config(cls, config: Config, layer: int = 0, **options: Any) -> Self:
        """The rotation of a model's layer. `options`, such as `sequence_length`, are added."""
        keywords: dict[str, Any] = {"base": 10000.0, **config.rope_options(layer), **options}
        return cls(keywords.pop("dim"), **keywords)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, layout={self.layout!r}, base={self.base}"

    def forward(
        self,
        x: Tensor,
        offset: int = 0,
        *,
        ids: "Ids | None" = None,
        dims: str | None = None,
        offsets: "Integers | None" = None,
        cu_seqlens: "Integers | None" = None,
        seq_len: Never | None = None,
    ) -> Tensor:
        """Rotates x from position `offset` on, or at `offset + ids`. `offset` is no `seq_len`."""
        if seq_len is not None:
            raise TypeError(
                "seq_len is tiled.py's argument; this module takes the length from x, and an "
                "offset for the first token's position. Leave it out, or use posenc.compat.tiled"
            )
        # The module that "compat_gather" replaces returns float32 for any narrower input.
        wide = self._rotation.layout == "compat_gather" and x.dtype != torch.float64
        dtype = torch.float32 if wide else None
        dims = dims or ("bsd" if x.ndim == 3 else None)
        call: CallOptions = {"offset": offset, "ids": ids}
        if offsets is not None or cu_seqlens is not None:
            call.update({"offsets": offsets, "cu_seqlens": cu_seqlens})
        if (trained := _unless_rounded(self.inv_freq)) is None:
            rope = self._handle_for(x, dims, call) if self._lengths.follows_length else self._handle
            return rotate(rope, x, dims=dims, dtype=dtype, **call)
        dims, key = checked_dims("x", x, dims), self._key
        where = _plain.positions(make_call(key, x, dims, call), x, size(x, dims, "s"))
        rotation, frequencies = self._rotation, _plain.widen(whole(trained))
        tables = rotation.per_channel(rotation.tables(where, "forward", frequencies)).flatten(2)
        tables = tables.to(torch.promote_types(x.dtype, torch.float32)).to(x.device)
        return encode("rope", key, x, dims, {}, weights=tables, dtype=dtype, width=self.d_model)

    def _handle_for(self, x: Tensor, dims: str | None, call: CallOptions) -> Rope:
        """A graph cannot choose its frequencies, so it keeps those of the original length."""
        dims = checked_dims("x", x, dims)
        if torch.compiler.is_compiling() or is_exported() or x.is_meta or not x.numel():
            return self._handle
        placed, length = make_call(self._key, x, dims, call), size(x, dims, "s")
        if not placed.has_arrays():
            return self._lengths.rope_for(placed.offset + length)
        where = _plain.positions(placed, x, length)
        return self._lengths.rope_for(int(_plain.of_all_samples(where).max()) + 1)

    def _with_frequencies(self, frequencies: list[float]) -> Rope:
        """The module's handle, with nothing changed but its frequencies."""
        kept = "dim", "layout", "rotary_dim", "rotary_start", "block_dim", "cache_positions"
        running = "float32_angles", "threads", "isa"
        options: Any = {name: self._handle._options.get(name) for name in (*kept, *running)}
        info = self._handle.describe()
        options |= {"amplitude": info.amplitude, "softmax_multiplier": info.softmax_multiplier}
        if (axes := info.axis_count) > 1:
            options |= {"axis_layout": "explicit", "axis_count": axes, "pair_axes": info.pair_axes}
        return Rope(**options | {"scaling": "explicit", "frequencies": frequencies})

    def _take_frequencies(self, key: str, saved: Tensor) -> Tensor | None:
        """Uses a state dict's frequencies, or returns them for the parameter to load."""
        own = torch.tensor(self._handle.describe().frequencies, dtype=torch.float64, device="cpu")
        if saved.shape != own.shape:
            raise InvalidError(f"{key} has shape {tuple(saved.shape)}; it must be ({len(own)},)")
        if (trained := self.inv_freq) is not None:
            if saved.is_meta or is_sharded(saved) or is_sharded(trained):
                return saved if saved.is_meta else _unless_rounded(saved)
            if not trained.is_meta:  # it holds anything after `to_empty`, or a run that diverged
                own = trained.detach().to(own).nan_to_num()
            frequencies = _checkpoints.unrounded(key, saved, own)
            self._handle = self._with_frequencies(frequencies.tolist())  # to check tables against
            return frequencies.to(saved.device, torch.promote_types(saved.dtype, torch.float32))
        # Only this class saves them in float64.
        if self.layout in _WITHOUT_FREQUENCIES and saved.dtype != torch.float64:
            raise InvalidError(
                f"{key} shows a checkpoint of another layout than {self.layout!r}, whose module "
                "saves none: 'compat_tiled' is tiled.py's, and most models' is 'half'"
            )
        if _checkpoints.is_rounding_of(saved, own):
            return None
        options = self._handle._options
        # Models save unscaled ones before a context's extension, or beside scaled positions.
        if self.base and options.get("scaling"):
            unscaled = _checkpoints.geometric(self.base, len(own))
            if _checkpoints.is_rounding_of(saved, unscaled):
                return None
        if not self._saves_frequencies and (stated := _stated_frequencies(options)):
            raise InvalidError(
                f"{key} has {_checkpoints.described(saved)}, but the module was given {stated}. "
                "Give it the checkpoint's options, or remove the entry to keep its own"
            )
        self._use(self._with_frequencies(_checkpoints.unrounded(key, saved, own).tolist()))
        self._saves_frequencies = True
        return None

    def _check_cached(self, key: str, saved: Tensor, function: str) -> None:
        """Tables with a column for each channel show whether pairs are adjacent or in halves."""
        rows = saved.flatten(0, -2)
        # Position 1 shows each channel's frequency. Later ones also show the angles' precision.
        if not _checkpoints.holds_table(rows[:2], self._handle, function):
            raise InvalidError(f"{key} shows another layout or base than that of {self!r}")
        if not _checkpoints.holds_table(rows, self._handle, function):
            raise InvalidError(
                f"{key} strays from the table of {self!r} at later positions, as it would with "
                "16-bit angles or another scaling. Give the module the model's scaling, or remove "
                "the entry to use exact angles"
            )

    def _take_saved(self, state: dict[str, Any], prefix: str) -> None:
        if (table := state.pop(f"{prefix}pe", None)) is not None:
            own = Sinusoidal(dim=self.d_model, base=self.base or 10000.0, order="sin_cos")
            self._check_table(f"{prefix}pe", table, own)
            if self.layout != "compat_swapped":
                raise InvalidError(
                    f"{prefix}pe shows a checkpoint of ITFormer's RotaryPositionalEncoding, "
                    f"whose layout is 'compat_swapped', not {self.layout!r}"
                )
        for scope in prefix, f"{prefix}rotary_emb.":
            if (key := f"{scope}inv_freq") in state:
                trained = self._take_frequencies(key, state.pop(key))
                if trained is not None:
                    state[f"{prefix}inv_freq"] = trained
            for function in "cos", "sin":
                if (key := f"{scope}{function}_cached") in state and state[key].ndim > 1:
                    self._check_cached(key, state.pop(key), function)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        if self._saves_frequencies:
            loaded = self._handle._options["frequencies"]
            destination[f"{prefix}inv_freq"] = torch.tensor(loaded, dtype=torch.float64)
        super()._save_to_state_dict(destination, prefix, keep_vars)


def _stated_frequencies(options: dict[str, Any]) -> str:
    """Names those of a handle's options that decide its frequencies."""
    stated = [f"{name}={options[name]!r}" for name in ("base", "scaling") if name in options]
    stated += [name for name in ("frequencies", "frequency_factors") if name in options]
    if options.get("axis_layout") == "axial":  # the other layouts only assign frequencies to axes
        stated.append("axis_layout='axial'")
    return " and ".join(stated)


def _unless_rounded(trained: Any) -> Any:
    if trained is not None and trained.element_size() < 4:
        raise InvalidError(
            f"inv_freq is {trained.dtype}, and rounded frequencies give wrong angles. Create it "
            "with dtype=torch.float32 and keep it so: wrap this module alone in FSDP, without "
            "mixed precision, and list it in a transformers model's _keep_in_fp32_modules_strict"
        )
    return trained


def _refuse_length_as_offset(module: torch.nn.Module, positional: tuple[Any, ...]) -> None:
    if len(positional) < 2 or positional[0].ndim < 2:
        return
    length, offset = positional[0].shape[-2], positional[1]
    if type(offset) is int and type(length) is int and offset == length > 1:
        raise InvalidError(
            "the second argument equals the length of x, as tiled.py's seq_len would, but here it "
            "is an offset. Leave it out, or use posenc.compat.tiled; if it is meant, write offset="
        )

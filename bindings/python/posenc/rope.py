"""Rotary position embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Required, TypeAlias, Unpack

from . import _abi, _call, _library, _structs
from ._call import CallOptions, Integers
from ._enums import AxisLayout, Isa, Layout, Scaling, TableColumns, TableRows
from ._handle import Elementwise, HandleOptions
from ._views import Access, Array, heads_view, mark_written, new_like, view
from .errors import InvalidError
from .machine import isa_name
from .parts import RopePart, Step

Numbers: TypeAlias = "Array | Sequence[float]"


class RopeOptions(HandleOptions, total=False):
    """The fields of `posenc_rope_options`. Lengths are taken from the arrays."""

    layout: Required[Layout]
    dim: Required[int]
    rotary_dim: int
    rotary_start: int
    base: float
    cache_positions: int
    sequence_length: int
    float32_angles: bool
    scaling: Scaling
    factor: float
    original_length: int
    amplitude: float
    softmax_multiplier: float
    low_frequency_factor: float
    high_frequency_factor: float
    beta_fast: float
    beta_slow: float
    mscale: float
    mscale_all_dim: float
    long_amplitude: float
    fraction: float
    no_truncate: bool
    short_factors: Numbers
    long_factors: Numbers
    frequencies: Numbers
    axis_layout: AxisLayout
    axis_count: int
    sections: Integers
    pair_axes: Integers
    block_dim: int
    frequency_factors: Numbers


@dataclass(frozen=True)
class RopeInfo:
    """What a handle resolved its options to. The tuples have an entry for each pair."""

    isa: Isa
    axis_count: int
    cache_positions: int
    amplitude: float
    softmax_multiplier: float
    frequencies: tuple[float, ...]
    pair_axes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tables:
    """Cosines and sines in the caller's arrays: [rows, columns] or [batch, seq, columns]."""

    cos: Array
    sin: Array
    columns: TableColumns
    rows: TableRows

    def _views(self, access: Access) -> list[_abi.Tensor]:
        return [view("cos", self.cos, None, access), view("sin", self.sin, None, access)]

    def _struct(self, cos: _abi.Tensor, sin: _abi.Tensor) -> _abi.RopeTables:
        fields = {"cos": cos, "sin": sin, "columns": self.columns, "rows": self.rows}
        return _structs.build(_abi.RopeTables, fields)


class Rope(Elementwise):
    """A rotation with one fixed set of frequencies."""

    _variant = "rope"
    _options_struct = _abi.RopeOptions
    _view_count = (1,)
    _has_heads = True

    def __init__(self, **options: Unpack[RopeOptions]) -> None:
        super().__init__(options)

    def apply_many(
        self,
        inputs: Sequence[Array],
        outputs: "Sequence[Array | None] | None" = None,
        *,
        dims: str | None = None,
        slots: "Sequence[Integers | None] | None" = None,
        tables: Tables | None = None,
        **call: Unpack[CallOptions],
    ) -> list[Any]:
        """Rotates arrays of the same tokens, such as Q and K, in one pass; returns the outputs.

        An output of None is a new array. `slots` has an entry for each input: None, or each token's
        row in the output, where -1 skips the token. `tables` replace the handle's own, verbatim.
        """
        for name, entries in ("inputs", inputs), ("outputs", outputs), ("slots", slots):
            if hasattr(entries, "shape"):
                raise TypeError(f"{name} is one array; it must be a list of them")
            if entries is not None and len(entries) != len(inputs):
                raise InvalidError(f"{name} has {len(entries)} entries; it needs {len(inputs)}")
        sources = [heads_view(f"inputs[{i}]", x, dims) for i, x in enumerate(inputs)]
        results = []
        for i, (x, out) in enumerate(zip_longest(inputs, outputs or [])):
            if out is None and slots and slots[i] is not None:
                raise InvalidError(f"outputs[{i}] is None; slots need an array to write into")
            results.append(new_like(x, x.shape) if out is None else out)
        targets = [view(f"outputs[{i}]", out, dims, "write") for i, out in enumerate(results)]
        placement = _call.build(call, sources[0] if sources else _abi.Tensor(), targets)
        if slots:
            placement.slots = _call.slot_pointers(slots, sources, targets)
        views = _abi.Tensor * len(sources)
        arguments = views(*sources), views(*targets), len(sources)
        if tables is None:
            self._invoke("apply_ex", *arguments, placement)
        else:
            self._invoke(
                "apply_tables", *arguments, tables._struct(*tables._views("read")), placement
            )
        mark_written(*results)
        return results

    def apply_parts(
        self, parts: Sequence[RopePart], *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> list[Any]:
        """The fused step: norms, rotates, quantises and stores in one pass; returns the outputs."""
        step = Step(parts, dims, _call.Memory())
        self._invoke("apply_parts", *step.arguments(call))
        step.mark_written()
        return step.outputs

    def export_tables(self, tables: Tables, **call: Unpack[CallOptions]) -> Tables:
        """Writes the cosines and sines, times the amplitude, into `tables`, and returns them."""
        targets = tables._views("write")
        placement = _call.build(call, targets[0], targets)
        self._invoke("export_tables", tables._struct(*targets), placement)
        mark_written(tables.cos, tables.sin)
        return tables

    def describe(self) -> RopeInfo:
        """The resolved frequencies, amplitude, softmax multiplier and instruction set."""
        return describe("rope_describe", self._open_pointer())


def describe(function: str, pointer: _library.Pointer) -> RopeInfo:
    info = _structs.build(_abi.RopeInfo, {})
    _library.call(function, pointer, info)
    return RopeInfo(
        isa=isa_name(info.isa),
        axis_count=info.axis_count,
        cache_positions=info.cache_positions,
        amplitude=info.amplitude,
        softmax_multiplier=info.softmax_multiplier,
        frequencies=tuple(info.frequencies[: info.pair_count]),
        pair_axes=tuple(info.pair_axes[: info.pair_count]),
    )

"""Rotary position embedding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from ._abi import Columns, Isa, RopeOptions, Rows
from ._call import CallOptions, Tokens, place_tokens
from ._handle import Elementwise
from ._library import Functions
from ._memory import HOST
from ._structs import enum_value
from ._views import Array, Integers, output, view
from .errors import InvalidError
from .parts import Norm, RopePart, describe_step, norm_fields
from .plans import Plan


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
    columns: Columns
    rows: Rows

    def _fields(self, writes: bool) -> dict[str, Any]:
        return {
            "cos": view("cos", self.cos, ".bsd", writes),
            "sin": view("sin", self.sin, ".bsd", writes),
            "columns": enum_value("columns", self.columns),
            "rows": enum_value("rows", self.rows),
        }


class Rope(Elementwise):
    """A rotation with one fixed set of frequencies. Lengths are taken from the options' arrays."""

    _c = Functions("posenc_rope_")

    def __init__(self, **options: Unpack[RopeOptions]) -> None:
        super().__init__("rope", RopeOptions, options)

    def _apply(self, source: Any, target: Any, call: Mapping[str, Any]) -> None:
        self._c.apply_ex(self._open_pointer(), source, target, 1, place_tokens(call, target))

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
            if entries is not None and hasattr(entries, "shape"):
                raise TypeError(f"{name} is one array; it must be a list of them")
            if entries is not None and len(entries) != len(inputs):
                raise InvalidError(f"{name} has {len(entries)} entries; it needs {len(inputs)}")
        if not inputs:
            raise InvalidError("inputs is empty; it must have at least one array")
        sources, targets, results, pointers = [], [], [], []
        for i, x in enumerate(inputs):
            out, rows = outputs[i] if outputs else None, slots[i] if slots else None
            if out is None and rows is not None:
                raise InvalidError(f"outputs[{i}] is None; slots need an array to write into")
            sources.append(source := view(f"inputs[{i}]", x, dims, out is x))
            out, target = (x, source) if out is x else output(f"outputs[{i}]", out, source, dims)
            targets.append(target)
            results.append(out)
            pointers.append(None if rows is None else HOST.slots(f"slots[{i}]", rows, source))
        placement = {**place_tokens(call, sources[0]), "slots": pointers if slots else None}
        arguments = self._open_pointer(), sources, targets, len(sources)
        if tables is None:
            self._c.apply_ex(*arguments, placement)
        else:
            self._c.apply_tables(*arguments, tables._fields(False), placement)
        return results

    def apply_parts(
        self, parts: Sequence[RopePart], *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> list[Any]:
        """The fused step: norms, rotates, quantises and stores in one pass; returns the outputs."""
        structs, placement, outputs = describe_step(HOST, parts, dims, call)
        self._c.apply_parts(self._open_pointer(), structs, len(structs), placement)
        return outputs

    def plan(
        self, parts: Sequence[RopePart], *, dims: str | None = None, **call: Unpack[CallOptions]
    ) -> Plan:
        """Checks the arguments of `apply_parts` once, for a step that will run many times."""
        return Plan(self._open_pointer(), parts, dims, call)

    def move_rows(
        self,
        parts: Sequence[RopePart],
        sources: Integers,
        targets: Integers,
        *,
        dims: str | None = None,
        **call: Unpack[CallOptions],
    ) -> None:
        """Moves row `sources[i]` of each part's cache, its `x`, to row `targets[i]`, in turn.

        Parts that rotate are shifted by `offset`, plus each move's entry of any `ids`.
        """
        in_place = [replace(part, out=part.x) if part.out is None else part for part in parts]
        structs, _, _ = describe_step(HOST, in_place, dims, {})
        moves = sum(HOST.as_array("sources", sources).shape[:1])
        rows = [
            HOST.integers(name, given, "int64", (moves,))
            for name, given in (("sources", sources), ("targets", targets))
        ]
        tokens = Tokens(1 if parts[0].paged else structs[0]["in"].batch, moves)
        placement = place_tokens({"operation": "shift", **call}, tokens)
        self._c.move_rows(self._open_pointer(), structs, len(structs), *rows, moves, placement)

    def norm_backward(
        self,
        norm: Norm,
        x: Array,
        gradient: Array,
        weight_gradient: "Array | None" = None,
        bias_gradient: "Array | None" = None,
        *,
        dims: str | None = None,
    ) -> None:
        """Replaces the float32 `gradient` of a norm's result with the gradient of its input `x`.

        It adds to the other two gradients, which are float32 [heads, dim] even for a shared weight.
        """
        named = ("weight_gradient", weight_gradient), ("bias_gradient", bias_gradient)
        sums = (None if each is None else view(name, each, ".hd", True) for name, each in named)
        views = view("x", x, dims), view("gradient", gradient, dims, True), *sums
        self._c.norm_backward(self._open_pointer(), norm_fields(HOST, "norm", norm), *views)

    def export_tables(self, tables: Tables, **call: Unpack[CallOptions]) -> Tables:
        """Writes the cosines and sines, times the amplitude, into `tables`, and returns them."""
        fields = tables._fields(True)
        self._c.export_tables(self._open_pointer(), fields, place_tokens(call, fields["cos"]))
        return tables

    def describe(self) -> RopeInfo:
        """The resolved frequencies, amplitude, softmax multiplier and instruction set."""
        return self._ask(RopeInfo, self._c.describe)

"""The C enumerations, spelled as strings: `POSENC_LAYOUT_HALF` is "half"."""

from typing import Literal, get_args

Isa = Literal["auto", "portable", "avx2", "avx512", "neon"]
Operation = Literal["forward", "backward", "inverse", "shift"]
Layout = Literal[
    "half", "interleaved", "none", "compat_swapped", "compat_roll", "compat_gather", "compat_tiled"
]
Scaling = Literal[
    "none", "linear", "ntk", "dynamic_ntk", "llama3", "yarn", "longrope", "proportional", "explicit"
]
AxisLayout = Literal["single", "sections", "cycled", "axial", "explicit"]
TableColumns = Literal["per_pair", "per_channel"]
TableRows = Literal["by_token", "by_position"]
Order = Literal["interleaved", "sin_cos", "cos_sin"]
Formula = Literal["llama4", "ministral3", "log_n", "none"]
Part = Literal["near", "far_query", "far_key"]
Encoding = Literal["rope", "alibi", "t5", "temperature"]


def _numbered(names: object, first: int) -> dict[str, int]:
    return {name: value for value, name in enumerate(get_args(names), first)}


# Keyed by the name of the field or argument that takes them.
ENUMS = {
    "isa": _numbered(Isa, 0),
    "operation": _numbered(Operation, 0),
    "layout": _numbered(Layout, 1),
    "scaling": _numbered(Scaling, 0),
    "axis_layout": _numbered(AxisLayout, 0),
    "columns": _numbered(TableColumns, 1),
    "rows": _numbered(TableRows, 1),
    "order": _numbered(Order, 0),
    "formula": _numbered(Formula, 1),
    "part": _numbered(Part, 1),
}
ENCODING_BITS: dict[Encoding, int] = {"rope": 1, "alibi": 2, "t5": 4, "temperature": 8}
DTYPES = {"float32": 1, "float16": 2, "bfloat16": 3, "int32": 4, "int64": 5, "float64": 6}

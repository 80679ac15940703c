"""The C enumerations, spelled as strings: `POSENC_LAYOUT_HALF` is "half"."""

from typing import Any, Literal, get_args

from . import _abi

Isa = Literal["auto", "portable", "avx2", "avx512", "neon", "simd128"]
Operation = Literal["forward", "backward", "inverse", "shift"]
Layout = Literal[
    "half", "interleaved", "none", "compat_swapped", "compat_roll", "compat_gather", "compat_tiled"
]
Scaling = Literal[
    "none",
    "linear",
    "ntk",
    "dynamic_ntk",
    "llama3",
    "yarn",
    "longrope",
    "proportional",
    "explicit",
    "stepped_ntk",
]
AxisLayout = Literal["single", "sections", "cycled", "axial", "explicit"]
TableColumns = Literal["per_pair", "per_channel"]
TableRows = Literal["by_token", "by_position"]
Order = Literal["interleaved", "sin_cos", "cos_sin"]
Interpolation = Literal["none", "bilinear", "bicubic"]
Formula = Literal["llama4", "ministral3", "log_n", "none"]
Part = Literal["near", "far_query", "far_key"]
NormKind = Literal["rms", "layer"]
BlockType = Literal["q8_0", "q4_0"]
FaultCause = Literal["none", "position", "slot", "sequences"]
SegmentKind = Literal["text", "image", "video"]
Encoding = Literal["rope", "alibi", "t5", "temperature"]


def _values(prefix: str, names: object) -> dict[Any, int]:
    return {name: getattr(_abi, f"POSENC_{prefix}_{name.upper()}") for name in get_args(names)}


# Keyed by the name of the field or argument that takes them.
ENUMS: dict[str, dict[str, int]] = {
    "isa": _values("ISA", Isa),
    "operation": _values("OP", Operation),
    "layout": _values("LAYOUT", Layout),
    "scaling": _values("SCALING", Scaling),
    "axis_layout": _values("AXES", AxisLayout),
    "columns": _values("TABLE", TableColumns),
    "rows": _values("TABLE", TableRows),
    "order": _values("ORDER", Order),
    "interpolation": _values("INTERPOLATION", Interpolation),
    "formula": _values("TEMPERATURE", Formula),
    "part": _values("REROPE", Part),
    "norm.kind": _values("NORM", NormKind),
    "segment.kind": _values("SEGMENT", SegmentKind),
    "cause": _values("CUDA_FAULT", FaultCause),
}
ENCODING_BITS: dict[Encoding, int] = _values("ENCODING", Encoding)
DTYPES = {
    "float32": _abi.POSENC_F32,
    "float16": _abi.POSENC_F16,
    "bfloat16": _abi.POSENC_BF16,
    "int32": _abi.POSENC_I32,
    "int64": _abi.POSENC_I64,
    "float64": _abi.POSENC_F64,
    "float8_e4m3fn": _abi.POSENC_F8_E4M3,
    "float8_e5m2": _abi.POSENC_F8_E5M2,
    "int8": _abi.POSENC_I8,
    "q8_0": _abi.POSENC_Q8_0,
    "q4_0": _abi.POSENC_Q4_0,
}

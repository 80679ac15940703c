"""The structs and functions of the C headers, as ctypes sees them."""

from ctypes import (
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)
from typing import Any


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


_SIZE = _fields(c_uint32, "size")
_OPTIONS = _SIZE + _fields(c_int32, "threads isa")


class Error(Structure):
    _fields_ = _fields(c_int32, "status") + _fields(c_char * 252, "message")


class Tensor(Structure):
    _fields_ = (
        _fields(c_void_p, "data")
        + _fields(c_int32, "dtype device")
        + _fields(c_int64, "batch seq heads dim batch_stride seq_stride head_stride")
    )


class Call(Structure):
    _fields_ = (
        _SIZE
        + _fields(c_int32, "threads operation sequence_count")
        + _fields(c_int64, "offset")
        + _fields(POINTER(c_int64), "offsets")
        + _fields(POINTER(c_int32), "cu_seqlens")
        + _fields(POINTER(Tensor), "ids")
        + _fields(c_int64, "key_offset")
        + _fields(POINTER(Tensor), "key_ids")
        + _fields(POINTER(POINTER(c_int64)), "slots")
    )


class RopeOptions(Structure):
    _fields_ = (
        _OPTIONS
        + _fields(c_int32, "layout")
        + _fields(c_int64, "dim rotary_dim rotary_start")
        + _fields(c_double, "base")
        + _fields(c_int64, "cache_positions sequence_length")
        + _fields(c_int32, "float32_angles scaling")
        + _fields(c_double, "factor")
        + _fields(c_int64, "original_length")
        + _fields(c_double, "amplitude softmax_multiplier")
        + _fields(c_double, "low_frequency_factor high_frequency_factor")
        + _fields(c_double, "beta_fast beta_slow mscale mscale_all_dim long_amplitude fraction")
        + _fields(c_int32, "no_truncate pair_count")
        + _fields(POINTER(c_double), "short_factors long_factors frequencies")
        + _fields(c_int32, "axis_layout axis_count")
        + _fields(POINTER(c_int32), "sections pair_axes")
        + _fields(c_int64, "block_dim")
    )


class RopeInfo(Structure):
    _fields_ = (
        _SIZE
        + _fields(c_int32, "isa pair_count axis_count")
        + _fields(c_int64, "cache_positions")
        + _fields(c_double, "amplitude softmax_multiplier")
        + _fields(POINTER(c_double), "frequencies")
        + _fields(POINTER(c_int32), "pair_axes")
    )


class RopeTables(Structure):
    _fields_ = _SIZE + _fields(c_int32, "columns rows reserved") + _fields(Tensor, "cos sin")


class SinusoidalOptions(Structure):
    _fields_ = (
        _OPTIONS
        + _fields(c_int32, "order")
        + _fields(c_int64, "dim")
        + _fields(c_double, "base")
        + _fields(c_int64, "cache_positions")
        + _fields(c_double, "exponent_shift input_scale")
        + _fields(c_int32, "zero_pad reserved")
    )


class LearnedOptions(Structure):
    _fields_ = (
        _OPTIONS
        + _fields(c_int32, "row_offset")
        + _fields(c_int64, "dim max_positions")
        + _fields(c_double, "input_scale")
        + _fields(POINTER(Tensor), "weights")
    )


class AlibiOptions(Structure):
    _fields_ = (
        _OPTIONS
        + _fields(c_int32, "reserved")
        + _fields(c_int64, "heads first_head")
        + _fields(c_double, "max_bias scale")
        + _fields(POINTER(c_double), "slopes")
    )


class T5Options(Structure):
    _fields_ = (
        _OPTIONS
        + _fields(c_int32, "bidirectional")
        + _fields(c_int64, "heads buckets max_distance")
        + _fields(POINTER(Tensor), "weights")
    )


class TemperatureOptions(Structure):
    _fields_ = (
        _OPTIONS
        + _fields(c_int32, "formula")
        + _fields(c_int64, "original_length")
        + _fields(c_double, "beta")
    )


class ReropeOptions(Structure):
    _fields_ = (
        _OPTIONS
        + _fields(c_int32, "reserved")
        + _fields(c_int64, "window")
        + _fields(c_double, "leak scale")
        + _fields(POINTER(RopeOptions), "rope")
    )


class ConfigInfo(Structure):
    _fields_ = (
        _SIZE
        + _fields(c_int32, "layers")
        + _fields(c_int64, "max_positions")
        + _fields(c_char_p, "family")
    )


class ConfigLayerInfo(Structure):
    _fields_ = (
        _SIZE
        + _fields(c_int32, "attends encodings same_as")
        + _fields(c_int64, "heads key_heads dim")
    )


Prototype = tuple[Any, list[Any]]
_HANDLE, _CREATED = c_void_p, POINTER(c_void_p)
_VIEW, _CALL, _TABLES = POINTER(Tensor), POINTER(Call), POINTER(RopeTables)


def _fallible(*arguments: Any) -> Prototype:
    return c_int32, [*arguments, POINTER(Error)]


def _variant(name: str, options: type[Structure], views: int = 2) -> dict[str, Prototype]:
    return {
        f"{name}_create": _fallible(POINTER(options), _CREATED),
        f"{name}_apply": _fallible(_HANDLE, *[_VIEW] * views, c_int64),
        f"{name}_apply_ex": _fallible(_HANDLE, *[_VIEW] * views, _CALL),
        f"{name}_destroy": (None, [_HANDLE]),
    }


# The result and argument types of each function, named without its "posenc_".
PROTOTYPES: dict[str, Prototype] = {
    "version": (c_uint32, []),
    "isa_resolve": _fallible(c_int32, POINTER(c_int32)),
    "isa_name": (c_char_p, [c_int32]),
    "tensor_bshd": (Tensor, [c_void_p, c_int32, *[c_int64] * 4]),
    "tensor_bhsd": (Tensor, [c_void_p, c_int32, *[c_int64] * 4]),
    **_variant("rope", RopeOptions),
    "rope_apply_ex": _fallible(_HANDLE, _VIEW, _VIEW, c_size_t, _CALL),
    "rope_describe": _fallible(_HANDLE, POINTER(RopeInfo)),
    "rope_export_tables": _fallible(_HANDLE, _TABLES, _CALL),
    "rope_apply_tables": _fallible(_HANDLE, _VIEW, _VIEW, c_size_t, _TABLES, _CALL),
    **_variant("sinusoidal", SinusoidalOptions),
    **_variant("learned", LearnedOptions),
    "learned_weights": _fallible(_HANDLE, _VIEW),
    "learned_accumulate_gradient": _fallible(_HANDLE, _VIEW, _VIEW, _CALL),
    **_variant("alibi", AlibiOptions),
    "alibi_slopes": _fallible(_HANDLE, POINTER(c_double), c_size_t),
    **_variant("t5", T5Options),
    "t5_weights": _fallible(_HANDLE, _VIEW),
    "t5_accumulate_gradient": _fallible(_HANDLE, _VIEW, _VIEW, _CALL),
    **_variant("temperature", TemperatureOptions),
    **_variant("rerope", ReropeOptions, views=3),
    "rerope_rotate": _fallible(_HANDLE, _VIEW, _VIEW, c_int32, _CALL),
    "config_load": _fallible(c_char_p, _CREATED),
    "config_parse": _fallible(c_char_p, c_size_t, _CREATED),
    "config_load_as": _fallible(c_char_p, c_char_p, _CREATED),
    "config_parse_as": _fallible(c_char_p, c_size_t, c_char_p, _CREATED),
    "config_destroy": (None, [_HANDLE]),
    "config_family": (c_char_p, [c_size_t]),
    "config_describe": _fallible(_HANDLE, POINTER(ConfigInfo)),
    "config_describe_layer": _fallible(_HANDLE, c_int32, POINTER(ConfigLayerInfo)),
    "config_rope_options": _fallible(_HANDLE, c_int32, POINTER(RopeOptions)),
    "config_alibi_options": _fallible(_HANDLE, c_int32, POINTER(AlibiOptions)),
    "config_t5_options": _fallible(_HANDLE, c_int32, POINTER(T5Options)),
    "config_temperature_options": _fallible(_HANDLE, c_int32, POINTER(TemperatureOptions)),
}

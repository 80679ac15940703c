//! The raw declarations. The C headers of the same names document them.
#![allow(non_camel_case_types, missing_docs)]

use std::ffi::{c_char, c_void};
use std::marker::{PhantomData, PhantomPinned};

pub type posenc_status = i32;

macro_rules! opaque {
    ($name:ident) => {
        #[repr(C)]
        #[derive(Debug)]
        pub struct $name([u8; 0], PhantomData<(*mut u8, PhantomPinned)>);
    };
}

// posenc/common.h

pub const POSENC_VERSION: u32 = 10000;
pub const POSENC_OK: i32 = 0;
pub const POSENC_ERROR_INVALID: i32 = 1;
pub const POSENC_ERROR_RANGE: i32 = 2;
pub const POSENC_ERROR_MEMORY: i32 = 3;
pub const POSENC_ERROR_UNSUPPORTED: i32 = 4;
pub const POSENC_ERROR_IO: i32 = 5;
pub const POSENC_F32: i32 = 1;
pub const POSENC_F16: i32 = 2;
pub const POSENC_BF16: i32 = 3;
pub const POSENC_I32: i32 = 4;
pub const POSENC_I64: i32 = 5;
pub const POSENC_F64: i32 = 6;
pub const POSENC_OP_FORWARD: i32 = 0;
pub const POSENC_OP_BACKWARD: i32 = 1;
pub const POSENC_OP_INVERSE: i32 = 2;
pub const POSENC_OP_SHIFT: i32 = 3;
pub const POSENC_ISA_AUTO: i32 = 0;
pub const POSENC_ISA_PORTABLE: i32 = 1;
pub const POSENC_ISA_AVX2: i32 = 2;
pub const POSENC_ISA_AVX512: i32 = 3;
pub const POSENC_ISA_NEON: i32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct posenc_error {
    pub status: posenc_status,
    pub message: [c_char; 252],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_tensor {
    pub data: *mut c_void,
    pub dtype: i32,
    pub device: i32,
    pub batch: i64,
    pub seq: i64,
    pub heads: i64,
    pub dim: i64,
    pub batch_stride: i64,
    pub seq_stride: i64,
    pub head_stride: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_call {
    pub size: u32,
    pub threads: i32,
    pub operation: i32,
    pub sequence_count: i32,
    pub offset: i64,
    pub offsets: *const i64,
    pub cu_seqlens: *const i32,
    pub ids: *const posenc_tensor,
    pub key_offset: i64,
    pub key_ids: *const posenc_tensor,
    pub slots: *const *const i64,
}

unsafe extern "C" {
    pub fn posenc_tensor_bshd(
        data: *const c_void,
        dtype: i32,
        b: i64,
        s: i64,
        h: i64,
        d: i64,
    ) -> posenc_tensor;
    pub fn posenc_tensor_bhsd(
        data: *const c_void,
        dtype: i32,
        b: i64,
        h: i64,
        s: i64,
        d: i64,
    ) -> posenc_tensor;
    pub fn posenc_isa_resolve(
        requested: i32,
        isa: *mut i32,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_isa_name(isa: i32) -> *const c_char;
    pub fn posenc_version() -> u32;
}

// posenc/rope.h

pub const POSENC_LAYOUT_HALF: i32 = 1;
pub const POSENC_LAYOUT_INTERLEAVED: i32 = 2;
pub const POSENC_LAYOUT_NONE: i32 = 3;
pub const POSENC_LAYOUT_COMPAT_SWAPPED: i32 = 4;
pub const POSENC_LAYOUT_COMPAT_ROLL: i32 = 5;
pub const POSENC_LAYOUT_COMPAT_GATHER: i32 = 6;
pub const POSENC_LAYOUT_COMPAT_TILED: i32 = 7;
pub const POSENC_SCALING_NONE: i32 = 0;
pub const POSENC_SCALING_LINEAR: i32 = 1;
pub const POSENC_SCALING_NTK: i32 = 2;
pub const POSENC_SCALING_DYNAMIC_NTK: i32 = 3;
pub const POSENC_SCALING_LLAMA3: i32 = 4;
pub const POSENC_SCALING_YARN: i32 = 5;
pub const POSENC_SCALING_LONGROPE: i32 = 6;
pub const POSENC_SCALING_PROPORTIONAL: i32 = 7;
pub const POSENC_SCALING_EXPLICIT: i32 = 8;
pub const POSENC_AXES_SINGLE: i32 = 0;
pub const POSENC_AXES_SECTIONS: i32 = 1;
pub const POSENC_AXES_CYCLED: i32 = 2;
pub const POSENC_AXES_AXIAL: i32 = 3;
pub const POSENC_AXES_EXPLICIT: i32 = 4;
pub const POSENC_TABLE_PER_PAIR: i32 = 1;
pub const POSENC_TABLE_PER_CHANNEL: i32 = 2;
pub const POSENC_TABLE_BY_TOKEN: i32 = 1;
pub const POSENC_TABLE_BY_POSITION: i32 = 2;

opaque!(posenc_rope);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_rope_options {
    pub size: u32,
    pub threads: i32,
    pub isa: i32,
    pub layout: i32,
    pub dim: i64,
    pub rotary_dim: i64,
    pub rotary_start: i64,
    pub base: f64,
    pub cache_positions: i64,
    pub sequence_length: i64,
    pub float32_angles: i32,
    pub scaling: i32,
    pub factor: f64,
    pub original_length: i64,
    pub amplitude: f64,
    pub softmax_multiplier: f64,
    pub low_frequency_factor: f64,
    pub high_frequency_factor: f64,
    pub beta_fast: f64,
    pub beta_slow: f64,
    pub mscale: f64,
    pub mscale_all_dim: f64,
    pub long_amplitude: f64,
    pub fraction: f64,
    pub no_truncate: i32,
    pub pair_count: i32,
    pub short_factors: *const f64,
    pub long_factors: *const f64,
    pub frequencies: *const f64,
    pub axis_layout: i32,
    pub axis_count: i32,
    pub sections: *const i32,
    pub pair_axes: *const i32,
    pub block_dim: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_rope_info {
    pub size: u32,
    pub isa: i32,
    pub pair_count: i32,
    pub axis_count: i32,
    pub cache_positions: i64,
    pub amplitude: f64,
    pub softmax_multiplier: f64,
    pub frequencies: *const f64,
    pub pair_axes: *const i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_rope_tables {
    pub size: u32,
    pub columns: i32,
    pub rows: i32,
    pub reserved: i32,
    pub cos: posenc_tensor,
    pub sin: posenc_tensor,
}

unsafe extern "C" {
    pub fn posenc_rope_create(
        options: *const posenc_rope_options,
        handle: *mut *mut posenc_rope,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rope_apply(
        handle: *const posenc_rope,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        offset: i64,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rope_apply_ex(
        handle: *const posenc_rope,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        count: usize,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rope_destroy(handle: *mut posenc_rope);
    pub fn posenc_rope_describe(
        handle: *const posenc_rope,
        info: *mut posenc_rope_info,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rope_export_tables(
        handle: *const posenc_rope,
        tables: *const posenc_rope_tables,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rope_apply_tables(
        handle: *const posenc_rope,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        count: usize,
        tables: *const posenc_rope_tables,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
}

// posenc/sinusoidal.h

pub const POSENC_ORDER_INTERLEAVED: i32 = 0;
pub const POSENC_ORDER_SIN_COS: i32 = 1;
pub const POSENC_ORDER_COS_SIN: i32 = 2;

opaque!(posenc_sinusoidal);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_sinusoidal_options {
    pub size: u32,
    pub threads: i32,
    pub isa: i32,
    pub order: i32,
    pub dim: i64,
    pub base: f64,
    pub cache_positions: i64,
    pub exponent_shift: f64,
    pub input_scale: f64,
    pub zero_pad: i32,
    pub reserved: i32,
}

unsafe extern "C" {
    pub fn posenc_sinusoidal_create(
        options: *const posenc_sinusoidal_options,
        handle: *mut *mut posenc_sinusoidal,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_sinusoidal_apply(
        handle: *const posenc_sinusoidal,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        offset: i64,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_sinusoidal_apply_ex(
        handle: *const posenc_sinusoidal,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_sinusoidal_destroy(handle: *mut posenc_sinusoidal);
}

// posenc/learned.h

opaque!(posenc_learned);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_learned_options {
    pub size: u32,
    pub threads: i32,
    pub isa: i32,
    pub row_offset: i32,
    pub dim: i64,
    pub max_positions: i64,
    pub input_scale: f64,
    pub weights: *const posenc_tensor,
}

unsafe extern "C" {
    pub fn posenc_learned_create(
        options: *const posenc_learned_options,
        handle: *mut *mut posenc_learned,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_learned_apply(
        handle: *const posenc_learned,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        offset: i64,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_learned_apply_ex(
        handle: *const posenc_learned,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_learned_destroy(handle: *mut posenc_learned);
    pub fn posenc_learned_weights(
        handle: *const posenc_learned,
        weights: *mut posenc_tensor,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_learned_accumulate_gradient(
        handle: *const posenc_learned,
        out_gradient: *const posenc_tensor,
        weights_gradient: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
}

// posenc/alibi.h

opaque!(posenc_alibi);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_alibi_options {
    pub size: u32,
    pub threads: i32,
    pub isa: i32,
    pub reserved: i32,
    pub heads: i64,
    pub first_head: i64,
    pub max_bias: f64,
    pub scale: f64,
    pub slopes: *const f64,
}

unsafe extern "C" {
    pub fn posenc_alibi_create(
        options: *const posenc_alibi_options,
        handle: *mut *mut posenc_alibi,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_alibi_apply(
        handle: *const posenc_alibi,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        offset: i64,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_alibi_apply_ex(
        handle: *const posenc_alibi,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_alibi_destroy(handle: *mut posenc_alibi);
    pub fn posenc_alibi_slopes(
        handle: *const posenc_alibi,
        slopes: *mut f64,
        count: usize,
        error: *mut posenc_error,
    ) -> posenc_status;
}

// posenc/t5.h

opaque!(posenc_t5);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_t5_options {
    pub size: u32,
    pub threads: i32,
    pub isa: i32,
    pub bidirectional: i32,
    pub heads: i64,
    pub buckets: i64,
    pub max_distance: i64,
    pub weights: *const posenc_tensor,
}

unsafe extern "C" {
    pub fn posenc_t5_create(
        options: *const posenc_t5_options,
        handle: *mut *mut posenc_t5,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_t5_apply(
        handle: *const posenc_t5,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        offset: i64,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_t5_apply_ex(
        handle: *const posenc_t5,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_t5_destroy(handle: *mut posenc_t5);
    pub fn posenc_t5_weights(
        handle: *const posenc_t5,
        weights: *mut posenc_tensor,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_t5_accumulate_gradient(
        handle: *const posenc_t5,
        out_gradient: *const posenc_tensor,
        weights_gradient: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
}

// posenc/temperature.h

pub const POSENC_TEMPERATURE_LLAMA4: i32 = 1;
pub const POSENC_TEMPERATURE_MINISTRAL3: i32 = 2;
pub const POSENC_TEMPERATURE_LOG_N: i32 = 3;
pub const POSENC_TEMPERATURE_NONE: i32 = 4;

opaque!(posenc_temperature);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_temperature_options {
    pub size: u32,
    pub threads: i32,
    pub isa: i32,
    pub formula: i32,
    pub original_length: i64,
    pub beta: f64,
}

unsafe extern "C" {
    pub fn posenc_temperature_create(
        options: *const posenc_temperature_options,
        handle: *mut *mut posenc_temperature,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_temperature_apply(
        handle: *const posenc_temperature,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        offset: i64,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_temperature_apply_ex(
        handle: *const posenc_temperature,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_temperature_destroy(handle: *mut posenc_temperature);
}

// posenc/rerope.h

pub const POSENC_REROPE_NEAR: i32 = 1;
pub const POSENC_REROPE_FAR_QUERY: i32 = 2;
pub const POSENC_REROPE_FAR_KEY: i32 = 3;

opaque!(posenc_rerope);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_rerope_options {
    pub size: u32,
    pub threads: i32,
    pub isa: i32,
    pub reserved: i32,
    pub window: i64,
    pub leak: f64,
    pub scale: f64,
    pub rope: *const posenc_rope_options,
}

unsafe extern "C" {
    pub fn posenc_rerope_create(
        options: *const posenc_rerope_options,
        handle: *mut *mut posenc_rerope,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rerope_apply(
        handle: *const posenc_rerope,
        q: *const posenc_tensor,
        k: *const posenc_tensor,
        scores: *const posenc_tensor,
        offset: i64,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rerope_apply_ex(
        handle: *const posenc_rerope,
        q: *const posenc_tensor,
        k: *const posenc_tensor,
        scores: *const posenc_tensor,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_rerope_destroy(handle: *mut posenc_rerope);
    pub fn posenc_rerope_rotate(
        handle: *const posenc_rerope,
        input: *const posenc_tensor,
        output: *const posenc_tensor,
        part: i32,
        call: *const posenc_call,
        error: *mut posenc_error,
    ) -> posenc_status;
}

// posenc/config.h

pub const POSENC_ENCODING_ROPE: i32 = 1;
pub const POSENC_ENCODING_ALIBI: i32 = 2;
pub const POSENC_ENCODING_T5: i32 = 4;
pub const POSENC_ENCODING_TEMPERATURE: i32 = 8;

opaque!(posenc_config);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_config_info {
    pub size: u32,
    pub layers: i32,
    pub max_positions: i64,
    pub family: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct posenc_config_layer_info {
    pub size: u32,
    pub attends: i32,
    pub encodings: i32,
    pub same_as: i32,
    pub heads: i64,
    pub key_heads: i64,
    pub dim: i64,
}

#[cfg(feature = "config")]
unsafe extern "C" {
    pub fn posenc_config_load(
        path: *const c_char,
        config: *mut *mut posenc_config,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_parse(
        json: *const c_char,
        length: usize,
        config: *mut *mut posenc_config,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_load_as(
        path: *const c_char,
        family: *const c_char,
        config: *mut *mut posenc_config,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_parse_as(
        json: *const c_char,
        length: usize,
        family: *const c_char,
        config: *mut *mut posenc_config,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_destroy(config: *mut posenc_config);
    pub fn posenc_config_family(index: usize) -> *const c_char;
    pub fn posenc_config_describe(
        config: *const posenc_config,
        info: *mut posenc_config_info,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_describe_layer(
        config: *const posenc_config,
        layer: i32,
        info: *mut posenc_config_layer_info,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_rope_options(
        config: *const posenc_config,
        layer: i32,
        options: *mut posenc_rope_options,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_alibi_options(
        config: *const posenc_config,
        layer: i32,
        options: *mut posenc_alibi_options,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_t5_options(
        config: *const posenc_config,
        layer: i32,
        options: *mut posenc_t5_options,
        error: *mut posenc_error,
    ) -> posenc_status;
    pub fn posenc_config_temperature_options(
        config: *const posenc_config,
        layer: i32,
        options: *mut posenc_temperature_options,
        error: *mut posenc_error,
    ) -> posenc_status;
}

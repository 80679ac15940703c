# The constants and structs of the C headers. Each field defaults to zero, and `size` to the size.

# posenc/common.h

const POSENC_VERSION = 10000
const POSENC_OK = 0
const POSENC_ERROR_INVALID = 1
const POSENC_ERROR_RANGE = 2
const POSENC_ERROR_MEMORY = 3
const POSENC_ERROR_UNSUPPORTED = 4
const POSENC_ERROR_IO = 5
const POSENC_F32 = 1
const POSENC_F16 = 2
const POSENC_BF16 = 3
const POSENC_I32 = 4
const POSENC_I64 = 5
const POSENC_F64 = 6
const POSENC_OP_FORWARD = 0
const POSENC_OP_BACKWARD = 1
const POSENC_OP_INVERSE = 2
const POSENC_OP_SHIFT = 3
const POSENC_ISA_AUTO = 0
const POSENC_ISA_PORTABLE = 1
const POSENC_ISA_AVX2 = 2
const POSENC_ISA_AVX512 = 3
const POSENC_ISA_NEON = 4

@kwdef struct posenc_error
    status::Int32 = 0
    message::NTuple{252,UInt8} = ntuple(Returns(0x00), Val(252))
end

@kwdef struct posenc_tensor
    data::Ptr{Cvoid} = C_NULL
    dtype::Int32 = 0
    device::Int32 = 0
    batch::Int64 = 0
    seq::Int64 = 0
    heads::Int64 = 0
    dim::Int64 = 0
    batch_stride::Int64 = 0
    seq_stride::Int64 = 0
    head_stride::Int64 = 0
end

@kwdef struct posenc_call
    size::UInt32 = sizeof(posenc_call)
    threads::Int32 = 0
    operation::Int32 = 0
    sequence_count::Int32 = 0
    offset::Int64 = 0
    offsets::Ptr{Int64} = C_NULL
    cu_seqlens::Ptr{Int32} = C_NULL
    ids::Ptr{posenc_tensor} = C_NULL
    key_offset::Int64 = 0
    key_ids::Ptr{posenc_tensor} = C_NULL
    slots::Ptr{Ptr{Int64}} = C_NULL
end

# posenc/rope.h

const POSENC_LAYOUT_HALF = 1
const POSENC_LAYOUT_INTERLEAVED = 2
const POSENC_LAYOUT_NONE = 3
const POSENC_LAYOUT_COMPAT_SWAPPED = 4
const POSENC_LAYOUT_COMPAT_ROLL = 5
const POSENC_LAYOUT_COMPAT_GATHER = 6
const POSENC_LAYOUT_COMPAT_TILED = 7
const POSENC_SCALING_NONE = 0
const POSENC_SCALING_LINEAR = 1
const POSENC_SCALING_NTK = 2
const POSENC_SCALING_DYNAMIC_NTK = 3
const POSENC_SCALING_LLAMA3 = 4
const POSENC_SCALING_YARN = 5
const POSENC_SCALING_LONGROPE = 6
const POSENC_SCALING_PROPORTIONAL = 7
const POSENC_SCALING_EXPLICIT = 8
const POSENC_AXES_SINGLE = 0
const POSENC_AXES_SECTIONS = 1
const POSENC_AXES_CYCLED = 2
const POSENC_AXES_AXIAL = 3
const POSENC_AXES_EXPLICIT = 4
const POSENC_TABLE_PER_PAIR = 1
const POSENC_TABLE_PER_CHANNEL = 2
const POSENC_TABLE_BY_TOKEN = 1
const POSENC_TABLE_BY_POSITION = 2

abstract type posenc_rope end

@kwdef struct posenc_rope_options
    size::UInt32 = sizeof(posenc_rope_options)
    threads::Int32 = 0
    isa::Int32 = 0
    layout::Int32 = 0
    dim::Int64 = 0
    rotary_dim::Int64 = 0
    rotary_start::Int64 = 0
    base::Float64 = 0
    cache_positions::Int64 = 0
    sequence_length::Int64 = 0
    float32_angles::Int32 = 0
    scaling::Int32 = 0
    factor::Float64 = 0
    original_length::Int64 = 0
    amplitude::Float64 = 0
    softmax_multiplier::Float64 = 0
    low_frequency_factor::Float64 = 0
    high_frequency_factor::Float64 = 0
    beta_fast::Float64 = 0
    beta_slow::Float64 = 0
    mscale::Float64 = 0
    mscale_all_dim::Float64 = 0
    long_amplitude::Float64 = 0
    fraction::Float64 = 0
    no_truncate::Int32 = 0
    pair_count::Int32 = 0
    short_factors::Ptr{Float64} = C_NULL
    long_factors::Ptr{Float64} = C_NULL
    frequencies::Ptr{Float64} = C_NULL
    axis_layout::Int32 = 0
    axis_count::Int32 = 0
    sections::Ptr{Int32} = C_NULL
    pair_axes::Ptr{Int32} = C_NULL
    block_dim::Int64 = 0
end

@kwdef struct posenc_rope_info
    size::UInt32 = sizeof(posenc_rope_info)
    isa::Int32 = 0
    pair_count::Int32 = 0
    axis_count::Int32 = 0
    cache_positions::Int64 = 0
    amplitude::Float64 = 0
    softmax_multiplier::Float64 = 0
    frequencies::Ptr{Float64} = C_NULL
    pair_axes::Ptr{Int32} = C_NULL
end

@kwdef struct posenc_rope_tables
    size::UInt32 = sizeof(posenc_rope_tables)
    columns::Int32 = 0
    rows::Int32 = 0
    reserved::Int32 = 0
    cos::posenc_tensor = posenc_tensor()
    sin::posenc_tensor = posenc_tensor()
end

# posenc/sinusoidal.h

const POSENC_ORDER_INTERLEAVED = 0
const POSENC_ORDER_SIN_COS = 1
const POSENC_ORDER_COS_SIN = 2

abstract type posenc_sinusoidal end

@kwdef struct posenc_sinusoidal_options
    size::UInt32 = sizeof(posenc_sinusoidal_options)
    threads::Int32 = 0
    isa::Int32 = 0
    order::Int32 = 0
    dim::Int64 = 0
    base::Float64 = 0
    cache_positions::Int64 = 0
    exponent_shift::Float64 = 0
    input_scale::Float64 = 0
    zero_pad::Int32 = 0
    reserved::Int32 = 0
end

# posenc/learned.h

abstract type posenc_learned end

@kwdef struct posenc_learned_options
    size::UInt32 = sizeof(posenc_learned_options)
    threads::Int32 = 0
    isa::Int32 = 0
    row_offset::Int32 = 0
    dim::Int64 = 0
    max_positions::Int64 = 0
    input_scale::Float64 = 0
    weights::Ptr{posenc_tensor} = C_NULL
end

# posenc/alibi.h

abstract type posenc_alibi end

@kwdef struct posenc_alibi_options
    size::UInt32 = sizeof(posenc_alibi_options)
    threads::Int32 = 0
    isa::Int32 = 0
    reserved::Int32 = 0
    heads::Int64 = 0
    first_head::Int64 = 0
    max_bias::Float64 = 0
    scale::Float64 = 0
    slopes::Ptr{Float64} = C_NULL
end

# posenc/t5.h

abstract type posenc_t5 end

@kwdef struct posenc_t5_options
    size::UInt32 = sizeof(posenc_t5_options)
    threads::Int32 = 0
    isa::Int32 = 0
    bidirectional::Int32 = 0
    heads::Int64 = 0
    buckets::Int64 = 0
    max_distance::Int64 = 0
    weights::Ptr{posenc_tensor} = C_NULL
end

# posenc/temperature.h

const POSENC_TEMPERATURE_LLAMA4 = 1
const POSENC_TEMPERATURE_MINISTRAL3 = 2
const POSENC_TEMPERATURE_LOG_N = 3
const POSENC_TEMPERATURE_NONE = 4

abstract type posenc_temperature end

@kwdef struct posenc_temperature_options
    size::UInt32 = sizeof(posenc_temperature_options)
    threads::Int32 = 0
    isa::Int32 = 0
    formula::Int32 = 0
    original_length::Int64 = 0
    beta::Float64 = 0
end

# posenc/rerope.h

const POSENC_REROPE_NEAR = 1
const POSENC_REROPE_FAR_QUERY = 2
const POSENC_REROPE_FAR_KEY = 3

abstract type posenc_rerope end

@kwdef struct posenc_rerope_options
    size::UInt32 = sizeof(posenc_rerope_options)
    threads::Int32 = 0
    isa::Int32 = 0
    reserved::Int32 = 0
    window::Int64 = 0
    leak::Float64 = 0
    scale::Float64 = 0
    rope::Ptr{posenc_rope_options} = C_NULL
end

# posenc/config.h

const POSENC_ENCODING_ROPE = 1
const POSENC_ENCODING_ALIBI = 2
const POSENC_ENCODING_T5 = 4
const POSENC_ENCODING_TEMPERATURE = 8

abstract type posenc_config end

@kwdef struct posenc_config_info
    size::UInt32 = sizeof(posenc_config_info)
    layers::Int32 = 0
    max_positions::Int64 = 0
    family::Ptr{UInt8} = C_NULL
end

@kwdef struct posenc_config_layer_info
    size::UInt32 = sizeof(posenc_config_layer_info)
    attends::Int32 = 0
    encodings::Int32 = 0
    same_as::Int32 = 0
    heads::Int64 = 0
    key_heads::Int64 = 0
    dim::Int64 = 0
end

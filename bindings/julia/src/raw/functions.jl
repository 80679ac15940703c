# The functions of the C headers.

@declare libposenc begin # posenc/common.h
    posenc_tensor_bshd(
        data::Ptr{Cvoid}, dtype::Int32, b::Int64, s::Int64, h::Int64, d::Int64,
    )::posenc_tensor
    posenc_tensor_bhsd(
        data::Ptr{Cvoid}, dtype::Int32, b::Int64, h::Int64, s::Int64, d::Int64,
    )::posenc_tensor
    posenc_isa_resolve(requested::Int32, isa::Ptr{Int32}, error::Ptr{posenc_error})::Int32
    posenc_isa_name(isa::Int32)::Ptr{UInt8}
    posenc_version()::UInt32
end

@declare libposenc begin # posenc/rope.h
    posenc_rope_create(
        options::Ptr{posenc_rope_options}, handle::Ptr{Ptr{posenc_rope}}, error::Ptr{posenc_error},
    )::Int32
    posenc_rope_apply(
        handle::Ptr{posenc_rope}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        offset::Int64, error::Ptr{posenc_error},
    )::Int32
    posenc_rope_apply_ex(
        handle::Ptr{posenc_rope}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        count::Csize_t, call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
    posenc_rope_destroy(handle::Ptr{posenc_rope})::Cvoid
    posenc_rope_describe(
        handle::Ptr{posenc_rope}, info::Ptr{posenc_rope_info}, error::Ptr{posenc_error},
    )::Int32
    posenc_rope_export_tables(
        handle::Ptr{posenc_rope}, tables::Ptr{posenc_rope_tables}, call::Ptr{posenc_call},
        error::Ptr{posenc_error},
    )::Int32
    posenc_rope_apply_tables(
        handle::Ptr{posenc_rope}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        count::Csize_t, tables::Ptr{posenc_rope_tables}, call::Ptr{posenc_call},
        error::Ptr{posenc_error},
    )::Int32
end

@declare libposenc begin # posenc/sinusoidal.h
    posenc_sinusoidal_create(
        options::Ptr{posenc_sinusoidal_options}, handle::Ptr{Ptr{posenc_sinusoidal}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_sinusoidal_apply(
        handle::Ptr{posenc_sinusoidal}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        offset::Int64, error::Ptr{posenc_error},
    )::Int32
    posenc_sinusoidal_apply_ex(
        handle::Ptr{posenc_sinusoidal}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
    posenc_sinusoidal_destroy(handle::Ptr{posenc_sinusoidal})::Cvoid
end

@declare libposenc begin # posenc/learned.h
    posenc_learned_create(
        options::Ptr{posenc_learned_options}, handle::Ptr{Ptr{posenc_learned}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_learned_apply(
        handle::Ptr{posenc_learned}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        offset::Int64, error::Ptr{posenc_error},
    )::Int32
    posenc_learned_apply_ex(
        handle::Ptr{posenc_learned}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
    posenc_learned_destroy(handle::Ptr{posenc_learned})::Cvoid
    posenc_learned_weights(
        handle::Ptr{posenc_learned}, weights::Ptr{posenc_tensor}, error::Ptr{posenc_error},
    )::Int32
    posenc_learned_accumulate_gradient(
        handle::Ptr{posenc_learned}, out_gradient::Ptr{posenc_tensor},
        weights_gradient::Ptr{posenc_tensor}, call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
end

@declare libposenc begin # posenc/alibi.h
    posenc_alibi_create(
        options::Ptr{posenc_alibi_options}, handle::Ptr{Ptr{posenc_alibi}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_alibi_apply(
        handle::Ptr{posenc_alibi}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        offset::Int64, error::Ptr{posenc_error},
    )::Int32
    posenc_alibi_apply_ex(
        handle::Ptr{posenc_alibi}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
    posenc_alibi_destroy(handle::Ptr{posenc_alibi})::Cvoid
    posenc_alibi_slopes(
        handle::Ptr{posenc_alibi}, slopes::Ptr{Float64}, count::Csize_t, error::Ptr{posenc_error},
    )::Int32
end

@declare libposenc begin # posenc/t5.h
    posenc_t5_create(
        options::Ptr{posenc_t5_options}, handle::Ptr{Ptr{posenc_t5}}, error::Ptr{posenc_error},
    )::Int32
    posenc_t5_apply(
        handle::Ptr{posenc_t5}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        offset::Int64, error::Ptr{posenc_error},
    )::Int32
    posenc_t5_apply_ex(
        handle::Ptr{posenc_t5}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
    posenc_t5_destroy(handle::Ptr{posenc_t5})::Cvoid
    posenc_t5_weights(
        handle::Ptr{posenc_t5}, weights::Ptr{posenc_tensor}, error::Ptr{posenc_error},
    )::Int32
    posenc_t5_accumulate_gradient(
        handle::Ptr{posenc_t5}, out_gradient::Ptr{posenc_tensor},
        weights_gradient::Ptr{posenc_tensor}, call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
end

@declare libposenc begin # posenc/temperature.h
    posenc_temperature_create(
        options::Ptr{posenc_temperature_options}, handle::Ptr{Ptr{posenc_temperature}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_temperature_apply(
        handle::Ptr{posenc_temperature}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        offset::Int64, error::Ptr{posenc_error},
    )::Int32
    posenc_temperature_apply_ex(
        handle::Ptr{posenc_temperature}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
    posenc_temperature_destroy(handle::Ptr{posenc_temperature})::Cvoid
end

@declare libposenc begin # posenc/rerope.h
    posenc_rerope_create(
        options::Ptr{posenc_rerope_options}, handle::Ptr{Ptr{posenc_rerope}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_rerope_apply(
        handle::Ptr{posenc_rerope}, q::Ptr{posenc_tensor}, k::Ptr{posenc_tensor},
        scores::Ptr{posenc_tensor}, offset::Int64, error::Ptr{posenc_error},
    )::Int32
    posenc_rerope_apply_ex(
        handle::Ptr{posenc_rerope}, q::Ptr{posenc_tensor}, k::Ptr{posenc_tensor},
        scores::Ptr{posenc_tensor}, call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
    posenc_rerope_destroy(handle::Ptr{posenc_rerope})::Cvoid
    posenc_rerope_rotate(
        handle::Ptr{posenc_rerope}, input::Ptr{posenc_tensor}, output::Ptr{posenc_tensor},
        part::Int32, call::Ptr{posenc_call}, error::Ptr{posenc_error},
    )::Int32
end

@declare libposenc_config begin # posenc/config.h
    posenc_config_load(
        path::Ptr{UInt8}, config::Ptr{Ptr{posenc_config}}, error::Ptr{posenc_error},
    )::Int32
    posenc_config_parse(
        json::Ptr{UInt8}, length::Csize_t, config::Ptr{Ptr{posenc_config}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_config_load_as(
        path::Ptr{UInt8}, family::Ptr{UInt8}, config::Ptr{Ptr{posenc_config}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_config_parse_as(
        json::Ptr{UInt8}, length::Csize_t, family::Ptr{UInt8}, config::Ptr{Ptr{posenc_config}},
        error::Ptr{posenc_error},
    )::Int32
    posenc_config_destroy(config::Ptr{posenc_config})::Cvoid
    posenc_config_family(index::Csize_t)::Ptr{UInt8}
    posenc_config_describe(
        config::Ptr{posenc_config}, info::Ptr{posenc_config_info}, error::Ptr{posenc_error},
    )::Int32
    posenc_config_describe_layer(
        config::Ptr{posenc_config}, layer::Int32, info::Ptr{posenc_config_layer_info},
        error::Ptr{posenc_error},
    )::Int32
    posenc_config_rope_options(
        config::Ptr{posenc_config}, layer::Int32, options::Ptr{posenc_rope_options},
        error::Ptr{posenc_error},
    )::Int32
    posenc_config_alibi_options(
        config::Ptr{posenc_config}, layer::Int32, options::Ptr{posenc_alibi_options},
        error::Ptr{posenc_error},
    )::Int32
    posenc_config_t5_options(
        config::Ptr{posenc_config}, layer::Int32, options::Ptr{posenc_t5_options},
        error::Ptr{posenc_error},
    )::Int32
    posenc_config_temperature_options(
        config::Ptr{posenc_config}, layer::Int32, options::Ptr{posenc_temperature_options},
        error::Ptr{posenc_error},
    )::Int32
end

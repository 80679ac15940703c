# A program written against release 1.0, in the forms that an addition would break. It passes on
# that release's package too, so it uses nothing newer.

@testset "$T takes $count fields by position" for (T, count) in [
    Raw.posenc_call => 11,
    Raw.posenc_rope_options => 34,
    Raw.posenc_rope_info => 9,
    Raw.posenc_rope_tables => 6,
    Raw.posenc_sinusoidal_options => 11,
    Raw.posenc_learned_options => 8,
    Raw.posenc_alibi_options => 9,
    Raw.posenc_t5_options => 8,
    Raw.posenc_temperature_options => 6,
    Raw.posenc_rerope_options => 8,
    Raw.posenc_config_info => 4,
    Raw.posenc_config_layer_info => 7,
]
    given = [type <: Raw.posenc_tensor ? type() : type(i) for (i, type) in enumerate(fieldtypes(T))]
    made = T(given[1:count]...)
    expected = [given[1:count]; [getfield(T(), i) for i in (count + 1):fieldcount(T)]]
    @test [getfield(made, i) for i in 1:fieldcount(T)] == expected
    @test_throws MethodError T(given..., 0)
end

@testset "the library takes a call of either size" for size in (72, sizeof(Raw.posenc_call))
    options = Raw.posenc_sinusoidal_options(sizeof(Raw.posenc_sinusoidal_options), 0, 0, 0, 2,
                                            0, 0, 0, 0, 0, 0)
    call = Raw.posenc_call(size, 1, 0, 0, 1, C_NULL, C_NULL, C_NULL, 0, C_NULL, C_NULL)
    handle, out = Ref{Ptr{Raw.posenc_sinusoidal}}(), zeros(Float32, 2)
    @test Raw.posenc_sinusoidal_create(Ref(options), handle, C_NULL) == Raw.POSENC_OK
    view = Raw.posenc_tensor(pointer(out), Raw.POSENC_F32, 0, 1, 1, 1, 2, 2, 2, 2)
    GC.@preserve out Raw.posenc_sinusoidal_apply_ex(handle[], C_NULL, Ref(view), Ref(call), C_NULL)
    Raw.posenc_sinusoidal_destroy(handle[])
    @test out ≈ [sin(1), cos(1)]
    @test ccall((:posenc_version, Raw.libposenc), UInt32, ()) >= 10000
end

@testset "results have just these keys" begin
    config(name) = ModelConfig(joinpath(TESTING, "models", "$name.json"))
    options = rope_options(config("phi3"), 0)
    @test keys(options) == (
        :layout, :dim, :rotary_dim, :rotary_start, :base, :scaling, :factor, :original_length,
        :amplitude, :softmax_multiplier, :low_frequency_factor, :high_frequency_factor, :beta_fast,
        :beta_slow, :mscale, :mscale_all_dim, :long_amplitude, :fraction, :no_truncate,
        :short_factors, :long_factors, :frequencies, :axis_layout, :axis_count, :sections,
        :pair_axes, :block_dim,
    )
    @test keys(alibi_options(config("bloom"), 0)) == (:heads, :max_bias, :scale, :slopes)
    @test keys(describe(Rope(; options...))) == (
        :isa, :axis_count, :cache_positions, :amplitude, :softmax_multiplier, :frequencies,
        :pair_axes,
    )
end

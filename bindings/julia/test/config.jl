model(name) = joinpath(TESTING, "models", "$name.json")

@testset "a layer's rotation outlives its config" begin
    config = ModelConfig(model("phi3"))
    @test describe(config) == (layers = 2, max_positions = 64, family = "phi3")
    @test describe(config, 1) == (
        attends = true, encodings = [:rope], same_as = 0, heads = 2, key_heads = 1, dim = 4,
        softmax_scale = 0.5,
    )
    options = rope_options(config, 1)
    close(config)
    info = describe(Rope(; sequence_length = 17, options...))
    @test info.frequencies[2] ≈ 0.0025 rtol = 2e-6
    @test info.amplitude ≈ 1.224745 rtol = 2e-6
end

@testset "a config gives the other encodings" begin
    bloom = ModelConfig(model("bloom"))
    @test Posenc.slopes(Alibi(; alibi_options(bloom, 0)...)) == 0.5 .^ (1:8)
    @test_fails :unsupported "layer" t5_options(bloom, 0)
    buckets = (heads = 2, buckets = 8, max_distance = 20)
    @test t5_options.(ModelConfig(model("t5")), 0:1) ==
          [(; bidirectional, buckets...) for bidirectional in (true, false)]
    @test temperature_options(ModelConfig(model("llama4")), 3) ==
          (formula = :llama4, original_length = 16, beta = 0.25)
end

@testset "an unknown model is read only as a named family" begin
    path, family = model("unknown"), "llama"
    @test_fails :unsupported "homemade" parse(ModelConfig, read(path, String))
    @test family in Posenc.families()
    for config in [ModelConfig(path; family), parse(ModelConfig, read(path, String); family)]
        @test describe(Rope(; rope_options(config, 0)...)).frequencies[2] ≈ 0.001 rtol = 2e-6
    end
end

@testset "bad paths and layers are errors" begin
    @test_fails :io "absent.json" ModelConfig("absent.json")
    @test_fails :invalid "NUL" ModelConfig(model("phi3") * "\0")
    for layer in (-1, 2, 2^32)
        @test_fails :range "layer" rope_options(ModelConfig(model("phi3")), layer)
    end
end

@testset "warnings name their keys" begin
    @test occursin("num_key_value_heads", only(Posenc.warnings(ModelConfig(model("warned")))))
    @test Posenc.warnings(ModelConfig(model("phi3"))) == []
end

@testset "a tower closes with its config" begin
    config = ModelConfig(model("t5"))
    @test Posenc.towers(config) == ["encoder", "decoder"]
    @test_fails :unsupported "vision" Posenc.tower(config, "vision")
    encoder, decoder = Posenc.tower.(config, Posenc.towers(config))
    @test t5_options(encoder, 0).bidirectional
    close(encoder)
    @test !t5_options(decoder, 0).bidirectional
    close(config)
    @test_fails :invalid "closed" t5_options(decoder, 0)
end

@testset "a prompt's ids, and where decoding goes on" begin
    config, Segment = ModelConfig(model("qwen2_vl")), Posenc.Segment
    prompt = Segment(:text; length = 3), Segment(:image; height = 4, width = 6)
    @test describe(config, prompt) == (fractional = false, tokens = 9, axes = 3, next = 6)
    ids, next = Posenc.positions(config, prompt)
    @test size(ids) == (3, 9, 1) && ids[:, 9] == [3, 4, 5] && next === 6
    @test isempty(Posenc.positions(config, ()).ids)
    backwards = Segment(:video; height = 2, width = 2, seconds_per_frame = -1)
    @test_fails :invalid "seconds_per_frame" describe(config, [backwards])
    patches = Posenc.positions(ModelConfig(model("dinov3")), prompt[2:2]).ids
    @test !all(isinteger, patches)
end

@testset "a config gives added embeddings" begin
    roberta, m2m = ModelConfig.(model.(["roberta", "m2m"]))
    learned = Learned(repeat(Float32.(0:9)', 8); learned_options(roberta)...)
    @test apply!(blank(8), learned, nothing) == fill(2, 8)
    @test_fails :unsupported "sinusoid" sinusoidal_options(roberta)
    rows = apply!(blank(16, 2), Sinusoidal(; sinusoidal_options(m2m)...), nothing; offset = -1)
    @test near(rows[[1, 9], :], [0, 0, sin(2), cos(2)])
end

@testset "a GGUF file gives its frequency factors" begin
    path = joinpath(TESTING, "models", "llama.gguf")
    for config in [ModelConfig(path), parse(ModelConfig, read(path))]
        @test describe(Rope(; rope_options(config, 0)...)).frequencies ≈ [1, 0.002]
    end
end

@testset "latent attention's slice and scale" begin
    config = ModelConfig(joinpath(TESTING, "models", "latent.json"))
    whole, slice = rope_options(config, 0), rope_slice_options(config, 0)
    @test (whole.dim, whole.rotary_start, slice.dim, slice.rotary_start) == (16, 12, 4, 0)
    @test isnothing(whole.frequency_factors)
    @test describe(config, 0).softmax_scale == 0.25
    turned = parse(ModelConfig, """{"model_type": "deepseek_v4"}""")
    @test describe(turned, 0).encodings == [:rope, :output_rotation]
end

@testset "a relative map" begin
    config = ModelConfig(joinpath(TESTING, "models", "deberta.json"))
    @test describe(config, 0).encodings == [:relative]
    options = relative_options(config, 0)
    @test (options.map, options.buckets, options.max_distance) == (:deberta, 8, 64)
    @test Posenc.rows(Relative(; options...)) == 16
end

rope = Rope(; PLAIN...)
rotated(head, offset; options...) = apply(Rope(; options...), tokens(head); offset)

@testset "layouts pair their own channels" begin
    @test near(rotated(X, 1; PLAIN...), R)
    interleaved = rotated(X, 1; layout = :interleaved, dim = 4)
    @test near(interleaved, [-1.14264, 1.922076, 2.959851, 4.0298])
    @test_fails :invalid "layout" Rope(; dim = 4)
    @test_fails :invalid ":interleaved" Rope(; layout = :neox, dim = 4)
end

@testset "partial and proportional rotations differ" begin
    @test near(rotated(1:8, 1; layout = :half, dim = 8, rotary_dim = 4), [R; 5:8])
    proportional = rotated(1:8, 1; layout = :half, dim = 8, scaling = :proportional, fraction = 0.5)
    @test near(proportional, [-3.667053, 1.391008, 3, 4, 3.542983, 6.169692, 7, 8])
end

@testset "far positions are exact" begin
    output = rotated((1:128) .== 2, 10_485_759; layout = :half, dim = 128)
    @test near(output[[2, 66]], [-0.956562, -0.29153])
end

@testset "16-bit values keep their positions" begin
    for pairs in [Float16[1, 0, 1, 0], reinterpret(Core.BFloat16, UInt16[0x3f80, 0, 0x3f80, 0])]
        out, x = blank(2, 1, 2, 1), reshape(pairs, 2, 1, 2, 1)
        apply!(out, Rope(; layout = :half, dim = 2), x; offset = 256)
        @test near(out, [-0.039791, -0.999208, 0.819306, -0.573357])
    end
end

@testset "ids may be negative but not enormous" begin
    for ids in (-1:1, Int32[-1, 0, 1], [-1.0; 0; 1;;])
        x = apply!(rope, tokens(X, X, X); ids)
        @test_fails :range "position" apply!(rope, x; ids = [5, 5, typemax(Int64)])
        @test near(x, [3.064715; 2.039899; 0.779436; 3.9798; X; R])
    end
end

@testset "fused Q turns in place while K goes to its slots" begin
    qkv, cache = repeat(X, 1, 4, 1, 2), zeros(Float32, 4, 1, 3, 1)
    q, k = view(qkv, :, 1:2, :, :), view(qkv, :, 3:3, :, :)
    apply!((q, cache), rope, (q, k); offsets = [1, 0], slots = (nothing, [2, 0]))
    @test near(qkv, [R; R; repeat(X, 6)])
    @test near(cache, [X; zeros(4); R])
end

@testset "strided and packed tokens are placed" begin
    kv = repeat(X, 2, 2, 1, 1)
    apply!(rope, view(kv, 1:4, :, :, :); offset = 1)
    @test near(kv, [R; X; R; X])

    head_major = repeat(X, 1, 2, 2, 1)
    apply!(rope, PermutedDimsArray(head_major, (1, 3, 2, 4)))
    @test near(head_major, [X; R; X; R])

    reversed = tokens(X, X)
    apply!(rope, view(reversed, :, :, 2:-1:1, :))
    @test near(reversed, [R; X])
    @test near(apply!(rope, tokens(X, X, X); cu_seqlens = [0, 1, 3], offsets = [1, 0]), [R; X; R])
end

@testset "a vector of layers shifts in one call" begin
    layers = apply!(rope, [tokens(R) for _ in 1:40]; operation = :shift, offset = -1)
    @test near(reduce(vcat, layers), repeat(X, 40))
end

@testset "scalings resolve to their frequencies" begin
    yarn = (layout = :half, dim = 64, base = 150000, scaling = :yarn, original_length = 4096)
    for (no_truncate, expected) in [true => 1.293187e-4, false => 2.279478e-4]
        info = describe(Rope(; yarn..., factor = 32, no_truncate))
        @test info.frequencies[18] ≈ expected rtol = 2e-6
    end
    deepseek = Rope(; yarn..., factor = 40, mscale = 1, mscale_all_dim = 1)
    @test describe(deepseek).softmax_multiplier ≈ 1.873854 rtol = 2e-6

    longrope = (; PLAIN..., scaling = :longrope, factor = 4, original_length = 16)
    for (sequence_length, expected) in [16 => 0.01, 17 => 0.0025]
        factors = (short_factors = [1, 1], long_factors = [1, 4])
        info = describe(Rope(; longrope..., factors..., sequence_length))
        @test info.frequencies[2] ≈ expected rtol = 2e-6
        @test info.amplitude ≈ 1.224745 rtol = 2e-6
    end
end

@testset "axes are shared out by their layout" begin
    wide = (layout = :half, dim = 16, sections = [4, 2, 2])
    axes_of(axis_layout) = describe(Rope(; wide..., axis_layout))
    @test axes_of(:sections).pair_axes == [0, 0, 0, 0, 1, 1, 2, 2]
    @test axes_of(:cycled).pair_axes == [0, 1, 2, 0, 1, 2, 0, 0]
    planar = Rope(; PLAIN..., axis_layout = :explicit, axis_count = 2, pair_axes = [1, 0])
    @test near(apply(planar, tokens(X); ids = [0; 1;;;]), [R[1], X[2], R[3], X[4]])
end

@testset "exported tables can be applied" begin
    tables = export_tables!(Tables(blank(2, 2), blank(2, 2); per = :pair, by = :position), rope)
    @test near(tables.sin, [0, 0, 0.841471, 0.01])
    @test near(apply(rope, tokens(X); tables, offset = 1), R)
    @test_fails :range "position" apply(rope, tokens(X); tables, offset = 2)
end

@testset "an instruction set can be chosen" begin
    @test describe(Rope(; PLAIN..., isa = :portable)).isa == :portable
    @test describe(rope).isa == Posenc.resolve_isa()
    foreign = Sys.ARCH == :aarch64 ? :avx2 : :neon
    @test_fails :unsupported String(foreign) Posenc.resolve_isa(foreign)
end

@testset "tasks share a handle" begin
    tasks = [Threads.@spawn apply!(rope, tokens(X); offset = 1) for _ in 1:8]
    @test all(task -> near(fetch(task), R), tasks)
end

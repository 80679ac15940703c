using Posenc: Float8E4M3, Float8E5M2, Norm, Q4_0, Q8_0

# One part at position 1.
function stored(out, x; stages...)
    apply!(Rope(; PLAIN...), (RopePart(out, x; stages...),); offset = 1)
    return out
end

@testset "a norm's backward pass" begin
    gradient, weight_gradient = tokens(Float32[27, 0, 0, 0]), ones(Float32, 4)
    norm = Norm(:rms; epsilon = 1.5) # the root is 3
    norm_backward!(gradient, Rope(; PLAIN...), norm, tokens(X); weight_gradient)
    @test near(gradient, [8.75, -0.5, -0.75, -1])
    @test near(weight_gradient, [10, 1, 1, 1])
end

@testset "norms" begin
    normed(x, norm, no_rotation = true) = stored(blank(size(x)...), x; norm, no_rotation)
    twos, epsilon = fill(2f0, 4), 1.5 # the root is 3
    @test near(normed(tokens(X), Norm(:rms; epsilon, weight = twos, weight_offset = 1)), X)
    @test near(normed(reshape(X, 2, 2, 1, 1), Norm(:rms; epsilon, across_heads = true)), X / 3)
    @test near(normed(tokens(X), Norm(:layer; epsilon = 2.75, bias = twos)), 1.25:0.5:2.75)
    late = Norm(:rms; epsilon, bias = twos, after_rotation = true)
    @test near(normed(tokens(X), late, false), R / 3 .+ 2)
    @test_fails :invalid "weight" normed(tokens(X), Norm(:rms; weight = twos[1:3]))
end

@testset "Hadamard, scale and pages" begin
    pages, stages = zeros(Float32, 4, 1, 2, 2), (paged = true, no_rotation = true, hadamard = 4)
    @test_fails :invalid "2 entries, but needs 1" stored(pages, tokens(X); slots = 0:1, stages...)
    @test_fails :range "slot" stored(pages, tokens(X); slots = [4], stages...)
    stored(pages, tokens(X); slots = [2], scale = 2, stages...)
    @test vec(pages) == [zeros(8); 10; -2; -4; zeros(5)]
end

@testset "8-bit values and their scales" begin
    bits, no_rotation = zeros(UInt8, 4, 1, 1, 1), true
    stored(reinterpret(Float8E4M3, bits), tokens(X); no_rotation)
    @test vec(bits) == [0x38, 0x40, 0x44, 0x48]
    stored(reinterpret(Float8E5M2, bits), tokens(X); no_rotation)
    @test vec(bits) == [0x3c, 0x40, 0x42, 0x44]
    wide, scales = tokens([2, -4, 6, 254]), blank(1, 1, 1, 1)
    values = stored(zeros(Int8, 4, 1, 1, 1), wide; no_rotation, out_scales = scales)
    @test vec(values) == [1, -2, 3, 127]
    @test stored(blank(4, 1, 1, 1), values; no_rotation, in_scales = scales) == wide
end

@testset "blocks of $T in a strided array" for (T, value) in [Q8_0 => 127, Q4_0 => -8]
    blocks = reinterpret(T, zeros(UInt8, 3 * sizeof(T), 1, 2, 1))
    x = tokens(fill(value, 64), fill(2 * value, 64))
    stored(view(blocks, 2:3, :, :, :), x; no_rotation = true)
    @test [block.scale for block in vec(blocks)] == [0, 1, 1, 0, 2, 2]
    @test_fails :invalid "" stored(view(blocks, 3:3, :, :, :), x; no_rotation = true)
end

@testset "workers divide a call" begin
    rope, x = Rope(; PLAIN...), repeat(tokens(X), 1, 1, 1, 64)
    @sync for worker in 0:2
        Threads.@spawn apply!(rope, [RopePart(x)]; offset = 1, worker, workers = 3)
    end
    @test near(x, repeat(R, 64))
end

@testset "frequency factors divide each pair" begin
    frequency_factors = [1, 5]
    @test describe(Rope(; PLAIN..., frequency_factors)).frequencies ≈ [1, 0.002]
    @test_fails :invalid "factors has 2" Rope(; PLAIN..., frequency_factors, pair_axes = [0, 0, 0])
end

@testset "fixed, least and power-of-two scales" begin
    store(; scales...) =
        vec(stored(zeros(Int8, 4, 1, 1, 1), tokens(X); no_rotation = true, scales...))
    @test store(fixed_scales = [0.5f0]) == [2, 4, 6, 8]
    out_scales = blank(1, 1, 1, 1)
    @test store(; out_scales, least_scale = 0.2, power_of_two_scales = true) == [4, 8, 12, 16]
    @test vec(out_scales) == [0.25]
end

@testset "a cache in runs is stored, moved and read" begin
    rope, cache = Rope(; PLAIN...), zeros(Float32, 2, 3, 2, 1, 2)
    stored(cache, tokens(X); paged = true, slots = [1], no_rotation = true)
    parts = [RopePart(cache; paged = true)]
    @test_fails :invalid "to has 0" move_rows!(rope, parts, [1], Int[])
    @test_fails :range "to[0]" move_rows!(rope, parts, [1], [6])
    move_rows!(rope, parts, 1:1, [5]; offsets = [1])
    @test near([cache[:, 2, :, 1, 1] cache[:, 3, :, 1, 2]], [X; R])
    @test near(stored(blank(4, 1, 3, 2), cache; no_rotation = true), [zeros(4); X; zeros(12); R])
end

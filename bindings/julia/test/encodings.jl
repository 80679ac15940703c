@testset "sinusoids follow their convention" begin
    whisper = Sinusoidal(; dim = 4, order = :sin_cos, exponent_shift = 1)
    @test near(apply!(blank(4), whisper, nothing; offset = 1), [0.841471, 0.0001, 0.540302, 1])
    scaled = Sinusoidal(; dim = 4, input_scale = 2)
    @test near(apply(scaled, [X X]), [2, 5, 6, 9, 2.841471, 4.540302, 6.01, 8.99995])
end

@testset "learned rows start at their offset" begin
    learned = Learned(reshape(Float32[0:513;], 1, :); row_offset = 2)
    @test apply!(blank(1, 2), learned, nothing; ids = [0, 511]) == [2 513]
    @test_fails :range "512" apply!(blank(1, 1), learned, nothing; offset = 512)
end

@testset "a learned table takes a training step" begin
    learned = Learned(; dim = 4, max_positions = 2)
    Posenc.weights(learned) .-= accumulate_gradient!(zeros(Float32, 4, 2), learned, X)
    @test apply!(blank(4), learned, nothing) == [-1, -1, -3, -3]
end

@testset "T5 reads its weights on every call" begin
    weights = Float32[1 2 3 4 5 6 7 8]
    t5 = T5(weights; bidirectional = true)
    # The query at 1 has the keys at 0, 1 and 2 in the buckets 1, 0 and 5.
    @test apply!(blank(3), t5, nothing; offset = 1) == [2, 1, 6]
    weights[6] = -6
    @test apply!(blank(3), t5, nothing; offset = 1) == [2, 1, -6]
    @test accumulate_gradient!(zero(weights), t5, X[1:3]; offset = 1) == [2 1 0 0 0 3 0 0]
end

@testset "ALiBi biases keys × queries × heads by distance" begin
    alibi = Alibi(; heads = 8, first_head = 1)
    @test Posenc.slopes(alibi) == 0.5 .^ (2:8)
    distances, scores = [2 3; 1 2; 0 1], ones(Float32, 3, 2, 2)
    @test apply(alibi, scores; offset = 2) == scores - [distances / 4;;; distances / 8]
    @test Posenc.slopes(Alibi(; heads = 0, slopes = [3, 4])) == [3, 4]
    own = Alibi(; heads = 1, slopes = [3])
    @test apply!(blank(2), own, nothing; offset = 6, key_offset = 1, key_ids = [0, 4]) == [-15, -3]
end

@testset "temperature scales late queries" begin
    temperature = Temperature(; formula = :log_n, original_length = 4)
    queries = apply(temperature, tokens(X); offset = 15)
    @test near(apply!(temperature, queries; operation = :inverse, offset = 255), X / 2)
end

@testset "ReRoPE holds far keys at the window" begin
    rerope, far = Rerope(; rope = PLAIN, window = 1), sum(X .* R)
    scores = apply!(blank(4), rerope, tokens(X), tokens(X, X, X, X); offset = 7, key_offset = 5)
    @test near(scores, [far, far, 30, -Inf])
    @test near(apply_part!(blank(4, 1, 1, 1), rerope, tokens(X), :far_query; offset = 9), R)
end

@testset "sinusoids with axes, an offset and padding" begin
    options = (position_offset = 2, padding_position = -1, has_padding = true, axis_dims = [2, 4])
    row = apply!(blank(6), Sinusoidal(; dim = 6, options...), nothing; ids = [1; -1;;;])
    @test near(row, [sin(3), cos(3), 0, 0, 0, 0])
    @test_fails :invalid "axis_dims has 2" Sinusoidal(; dim = 6, axis_count = 3, options...)
    @test_fails :invalid "axis_dims is empty" Sinusoidal(; dim = 6, axis_dims = [])
end

@testset "a table is resampled past its class token" begin
    grid = (interpolation = :bilinear, grid_height = 1, grid_width = 2, align_corners = true)
    learned = Learned(Float32[9 0 3]; grid...)
    @test Posenc.resample(learned, 1, 4) ≈ [9 0 1 2 3]
    @test_fails :invalid "out" Posenc.resample!(blank(1, 4), learned, 1, 4)
end

# What keeps calls inside their arrays.

rope = Rope(; PLAIN...)

@testset "an array must be strided memory with the right axes" begin
    x = repeat(X, 2, 2, 1, 1)
    @test_fails :invalid "(dim, heads, seq, batch)" apply!(rope, [X X])
    @test_fails :invalid "stride 2" apply!(rope, view(x, 1:2:8, :, :, :))
    @test_fails :invalid "not strided" apply!(rope, view(x, 1:4, [2, 1], :, :))
    @test_fails :invalid "UInt8" apply!(rope, zeros(UInt8, 4, 1, 1, 1))
    @test_fails :invalid "shapes differ" apply!(tokens(X), rope, tokens(X, X))
    @test isempty(apply!(rope, blank(4, 1, 0, 1)))
end

@testset "a call's arrays must match its views" begin
    x = repeat(X, 1, 1, 2, 2)
    for (words, call) in [
        "offsets has 0 entries, but needs 2" => (; offsets = Int[]),
        "offsets has 1 entries, but needs 2" => (; offsets = [1]),
        "offsets has 2 entries, but needs 3" => (; offsets = [1, 1], cu_seqlens = [0, 1, 1, 2]),
        "cu_seqlens is empty" => (; cu_seqlens = Int[]),
        "slots has 2 entries, but needs 1" => (; slots = (nothing, nothing)),
        "slots has 2 entries, but needs 4" => (; slots = [0, 1]),
        "ids" => (; ids = [1, 2, 3]),
        "overlap" => (; ids = view(vec(x), 1:15:16)),
    ]
        @test_fails :invalid words apply!(rope, x; call...)
    end
    @test_fails :invalid "outputs has 1" apply!((x,), rope, (x, x))
    @test_fails :invalid "offsets has 1" apply!(Sinusoidal(; dim = 4), x[:, 1, :, :]; offsets = [1])
    @test_fails :range "slot" apply!(tokens(X), rope, tokens(X); slots = [1])
    @test x == repeat(X, 1, 1, 2, 2)
end

@testset "option arrays must have their lengths" begin
    for (words, options) in [
        "pair_count" => (; scaling = :explicit, frequencies = [1]),
        "pair_axes has 1" => (; scaling = :explicit, frequencies = [1, 1], pair_axes = [0]),
        "sections has 2" => (; sections = [1, 1], axis_count = 3),
        "pair_count is not an option" => (; pair_count = 2),
        "theta is not an option" => (; theta = 1e6),
    ]
        @test_fails :invalid words Rope(; PLAIN..., options...)
    end
    @test_fails :invalid "sections has 1" Rerope(; rope = (; sections = [1], axis_count = 2))
    @test_fails :invalid "slopes has 2" Alibi(; heads = 3, slopes = [1, 1])
end

@testset "no call reaches freed memory" begin
    copied = deepcopy(Rope(; PLAIN...))
    GC.gc()
    @test near(apply(copied, tokens(X); offset = 1), R)
    close(copied)
    close(copied)
    @test repr(copied) == "Rope(closed)"
    @test_fails :invalid "closed" apply(copied, tokens(X); offset = 1)

    storage = copy(X)
    learned = Learned(reshape(view(storage, 1:4), 4, 1))
    resize!(storage, 100_000)
    @test_fails :invalid "moved" apply(learned, X)

    shrunk = ones(Float32, 8)
    stale = reshape(view(shrunk, 1:8), 4, 1, 2, 1)
    learned = Learned(reshape(view(shrunk, 1:8), 4, 2))
    resize!(shrunk, 4)
    @test_fails :invalid "outside the 16 bytes" apply!(rope, stale)
    @test_fails :invalid "outside the 16 bytes" apply(learned, X)

    x, integers = tokens(X, X), [0, 1]
    stale = view(integers, 1:2)
    resize!(integers, 1)
    words = "outside the 8 bytes"
    @test_fails :invalid words apply!(rope, reshape(x, 4, 1, 1, 2); offsets = stale)
    @test_fails :invalid words apply!(rope, x; slots = stale)
    @test_fails :invalid words apply!(rope, [RopePart(x; slots = stale)])
    @test_fails :invalid words move_rows!(rope, [RopePart(x)], stale, [1, 0])
end

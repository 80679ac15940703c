rope = Rope(; PLAIN...)

@testset "a plan keeps its arrays, and reads them on every run" begin
    x, cache, slots, offsets = blank(4, 1, 2, 1), zeros(Float32, 4, 1, 3, 1), [0, 0], [0]
    norm() = Posenc.Norm(:rms; epsilon = 1.5, weight = fill(3f0, 4)) # the root is 3
    plan = deepcopy(RopePlan(rope, [RopePart(cache, x; slots, norm = norm())]; offsets, ids = 3:4))
    GC.gc()
    x .= X
    slots .= [2, 1]
    offsets .= -7
    apply!(plan; offset = 5, tokens = 1)
    @test near(cache, [zeros(8); R])
    apply!(plan; offset = 4)
    slots[2] = 3
    @test_fails :range "slot" apply!(plan)
    @test near(cache, [zeros(4); R; X])
    push!(slots, 0)
    @test_fails :invalid "resized" apply!(plan)
end

@testset "a plan never reads a copy, or freed memory" begin
    x = tokens(X)
    @test_fails :invalid "dense" RopePlan(rope, [RopePart(x; slots = Int32[0])])
    @test_fails :invalid "dense" RopePlan(rope, [RopePart(x)]; offsets = 1:1)
    @test_fails :invalid "overlap" RopePlan(rope, [RopePart(x), RopePart(x)])
    storage, other = copy(X), Rope(; PLAIN...)
    plan = RopePlan(other, [RopePart(reshape(view(storage, 1:4), 4, 1, 1, 1))])
    resize!(storage, 100_000)
    @test_fails :invalid "resized" apply!(plan)
    close(other)
    @test_fails :invalid "closed" apply!(plan)
end

@testset "a plan keeps the ids that it made of a range" begin
    x = tokens(X, X)
    plan = RopePlan(rope, (RopePart(x),); ids = 1:-1:0)
    GC.gc()
    foreach(_ -> fill(99, 2), 1:10_000)
    apply!(plan)
    @test near(x, [R; X])
end

@testset "tasks share a plan" begin
    x = repeat(tokens(X), 1, 1, 1, 64)
    plan = RopePlan(rope, (RopePart(x),))
    @sync for worker in 0:2
        Threads.@spawn apply!(plan; offset = 1, worker, workers = 3)
    end
    @test near(x, repeat(R, 64))
end

@testset "each map gives its rows" begin
    # One more than the row of each of four keys, for the query at 1; 0 for no row.
    function rows(; options...)
        relative = Relative(; options...)
        table = reshape(Float32.(1:Posenc.rows(relative)), 1, :)
        return apply!(blank(4), relative, nothing; table, offset = 1)
    end
    clipped = (map = :clipped, lowest = -1, highest = 1)
    @test rows(; clipped...) == [3, 2, 1, 1]
    @test rows(; clipped..., reversed = true, beyond = :nothing) == [1, 2, 3, 0]
    @test_fails :range "" rows(; clipped..., beyond = :refuse)
    @test rows(axes = [-1 => [4, -1, 0]]) == [1, 0, 5, 5]
    @test rows(axes = [0 => [2], 0 => 0:10:10]) == [13, 3, 3, 3]
    @test_fails :invalid "axes has 1" rows(axes = [0 => [2]], axis_count = 2)
    @test rows(map = :deberta, buckets = 8) == [10, 9, 8, 7]
    @test rows(map = :t5, buckets = 16, bidirectional = true) == [2, 1, 10, 11]
    @test rows(map = :window, height = 2, width = 2, class_tokens = 1) == [11, 5, 4, 2]
end

@testset "a tile's terms hold only the rows that it reaches" begin
    relative = Relative(map = :clipped, lowest = -9, highest = 9)
    call = (offset = 5, key_offset = 2)
    @test Posenc.reach(relative, 2, 1; call...) == (first_row = 11, rows = 2)
    @test_fails :invalid "offsets has 1" Posenc.reach(relative, 2, 1, 2; offsets = [0])

    by_query, by_key, scores = Float32[1, 2], Float32[10 30; 20 40], Float32[100, 200]
    terms = (; by_query, by_key, gate = [3f0], scale = 0.5, first_row = 11)
    @test apply(relative, scores; terms..., call...) == [133, 246.5]
    @test vec(apply!(blank(2, 1, 3, 2), relative, scores; terms..., call...)) ==
          repeat([133, 246.5], 6)
    @test_fails :range "row" apply(relative, scores; terms..., offset = 5)

    gradients = (by_query = ones(Float32, 2), gate = [0f0])
    accumulate_gradient!(gradients, relative, scores; terms..., call...)
    @test gradients == (by_query = [301, 151], gate = [4200])
end

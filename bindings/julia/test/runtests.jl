using Posenc, Test
using Posenc: Raw, describe

const X = Float32[1, 2, 3, 4]
const R = Float32[-1.984111, 1.959901, 2.462378, 4.0198] # X at position 1
const PLAIN = (layout = :half, dim = 4)
const TESTING = joinpath(@__DIR__, "..", "..", "testing")

# Tokens of one head each, as (dim, heads, seq, batch).
tokens(heads...) = reshape(Float32[heads...;], :, 1, length(heads), 1)
blank(size...) = fill(NaN32, size...)
rows_of(command) = split.(readlines(command), '\t')

function near(actual, expected; atol = 1e-5)
    return length(actual) == length(expected) && all(isapprox.(vec(actual), vec(expected); atol))
end

macro test_fails(status, words, call)
    return quote
        thrown = @test_throws PosencError $(esc(call))
        @test thrown.value.status == $(esc(status))
        @test occursin($(esc(words)), sprint(showerror, thrown.value))
    end
end

@testset "Posenc" begin
    for name in split("abi originals rope parts plans cuda encodings relative bounds config readme")
        @testset "$name" include("$name.jl")
    end
end

# Times one token of SmolLM2: 9 + 3 + 3 heads of 64, with K and V stored as float16.
# Usage: julia --project test/one_token.jl
using Posenc

function measure(name, step)
    repeated() = foreach(_ -> step(), 1:10_000)
    seconds = minimum(_ -> @elapsed(repeated()), 1:20) / 10_000
    println("$name: $(round(Int, seconds * 1e9)) ns, $(@allocations(step())) allocations")
end

let rope = Rope(; layout = :half, dim = 64), qkv = zeros(Float32, 64, 15, 1, 1), slots = [5]
    heads(range) = view(qkv, :, range, :, :)
    cache() = zeros(Float16, 64, 3, 16, 1)
    parts = (
        RopePart(heads(1:9)),
        RopePart(cache(), heads(10:12); slots),
        RopePart(cache(), heads(13:15); slots, no_rotation = true),
    )
    plan = RopePlan(rope, parts)
    measure("unplanned", () -> apply!(rope, parts; offset = 5))
    measure("planned", () -> apply!(plan; offset = 5))
end

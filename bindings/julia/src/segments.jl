# The pieces of a prompt, and the position ids that a model gives them.

"""
    Segment(kind; length = 1, height = 0, width = 0, seconds_per_frame = 0)

A piece of a prompt, or of a tower's input: `:text` of `length` tokens, an `:image` of `height` ×
`width` patches before any merging, or a `:video` of `length` such grids.
"""
struct Segment
    raw::Raw.posenc_segment
end

function Segment(kind::Symbol; length = 1, height = 0, width = 0, seconds_per_frame = 0)
    code = encode(:segment, kind)
    return Segment(Raw.posenc_segment(; kind = code, length, height, width, seconds_per_frame))
end

const Segments = Union{Tuple{Vararg{Segment}},AbstractVector{Segment}}

raw_segments(segments) = Raw.posenc_segment[each.raw for each in segments], length(segments)

"""
    describe(config, segments)

What [`Segment`](@ref)s come to: `fractional`, `tokens`, `axes` and `next`.
"""
function describe(config::ModelConfig, segments::Segments)
    fill = Raw.posenc_config_describe_positions
    return query(fill, Raw.posenc_positions_info, config, raw_segments(segments)...)
end

"""
    positions(config, segments) -> (; ids, next)

Place a whole prompt as the model's own code does. `ids` is `(axes, tokens, 1)`, for
[`apply!`](@ref), and `next` is the `offset` that decoding goes on from. Both are `Int64`, or
`Float64` where they are fractional.
"""
function positions(config::ModelConfig, segments::Segments)
    info = describe(config, segments)
    ids = Array{info.fractional ? Float64 : Int64}(undef, info.axes, info.tokens, 1)
    view = ids_tensor(ids)
    check(Raw.posenc_config_positions, config.handle, raw_segments(segments)..., view, C_NULL)
    return (; ids, next = isinteger(info.next) ? Int64(info.next) : info.next)
end

"""
    Relative(; map, options...)
    Relative(; axes = [lowest => rows, ...], options...)

Terms that are added to a score, and chosen by how far its key is from its query. The options are
the fields of `posenc_relative_options`, with `map` one of `:clipped`, `:deberta`, `:t5` and
`:window`. An explicit axis lists the row, from 0, of each distance from `lowest` on.
"""
struct Relative <: Encoding
    handle::Handle{Raw.posenc_relative}
end

function Relative(; axes = nothing, options...)
    arrays = [convert(Vector{Int32}, rows) for (_, rows) in something(axes, ())]
    axis((lowest, _), rows) = Raw.posenc_relative_axis(lowest, length(rows), pointer(rows))
    options = (; options..., axes = isnothing(axes) ? nothing : map(axis, axes, arrays))
    return GC.@preserve arrays Relative(create(Raw.posenc_relative, options))
end

# The view of an array that is broadcast to the `scores`: an axis of size 1 gets a stride of zero.
function broadcast_to(scores, array::AbstractArray, seq = scores.seq)
    view = tensor(array, SCORES).value
    sizes, wanted = (view.batch, view.seq, view.heads), (scores.batch, seq, scores.heads)
    steps = ifelse.(sizes .== 1, 0, (view.batch_stride, view.seq_stride, view.head_stride))
    sizes = ifelse.(sizes .== 1, wanted, sizes)
    return Lent(Raw.posenc_tensor(view.data, view.dtype, 0, sizes..., view.dim, steps...), array)
end

broadcast_to(scores, ::Nothing, _...) = C_NULL

# The terms and the call that the keywords describe.
@inline function raw_terms(
    scores; table = nothing, by_query = nothing, by_key = nothing, gate = nothing,
    scale::Real = 0, first_row::Integer = 0, call...,
)
    terms = lend(
        Raw.posenc_relative_terms; scale, first_row,
        table = tensor(table, ROWS),
        by_query = broadcast_to(scores, by_query),
        by_key = broadcast_to(scores, by_key, scores.dim),
        gate = broadcast_to(scores, gate),
    )
    return terms, raw_call((scores,); call...)
end

"""
    apply!(out, relative, x; table, by_query, by_key, gate, scale, first_row, call...)

Compute `out = x + scale * gate * (table + by_query + by_key)` over scores, which are
`(keys, queries, heads, batch)`. `x` and each term may be `nothing`. `table` is `(heads, rows)`,
`by_query` is `(rows, queries, heads, batch)`, `by_key` is `(rows, keys, heads, batch)`, and `gate`
is `(1, queries, heads, batch)`. Their rows start at the map's `first_row`. In these three and in
`x`, any axis but the first is broadcast if its size is 1.
"""
function apply!(out::AbstractArray, relative::Relative, x::Union{AbstractArray,Nothing}; call...)
    to = tensor(out, SCORES)
    from, (terms, raw) = broadcast_to(to.value, x), raw_terms(to.value; call...)
    check(Raw.posenc_relative_apply_ex, relative.handle, terms, from, to, raw)
    return out
end

"""
    accumulate_gradient!((; table, by_query, by_key, gate), relative, out_gradient; call...)

Add the gradients of any of the terms to `Float32` arrays of the terms' full sizes. The keywords are
those of the forward pass.
"""
function accumulate_gradient!(gradients::NamedTuple, relative::Relative, out_gradient; call...)
    view(name, array) = name => tensor(array, name == :table ? ROWS : SCORES)
    to = lend(Raw.posenc_relative_gradients; map(view, keys(gradients), values(gradients))...)
    from = tensor(out_gradient, SCORES)
    terms, raw = raw_terms(from.value; call...)
    check(Raw.posenc_relative_accumulate_gradient, relative.handle, terms, from, to, raw)
    return gradients
end

"""
    rows(relative)

The number of rows in the whole map, with those of class tokens.
"""
function rows(relative::Relative)
    count = Ref{Int64}()
    check(Raw.posenc_relative_rows, relative.handle, count)
    return count[]
end

"""
    reach(relative, keys, queries, batch = 1; call...) -> (; first_row, rows)

The rows, from 0, that a tile of scores reaches. Its terms need hold no others.
"""
function reach(relative::Relative, keys::Integer, queries::Integer, batch::Integer = 1; call...)
    found = (first_row = Ref{Int64}(), rows = Ref{Int64}())
    raw = raw_call((Raw.posenc_tensor(; batch, seq = queries),); call...)
    check(Raw.posenc_relative_reach, relative.handle, batch, queries, keys, raw, found...)
    return map(getindex, found)
end

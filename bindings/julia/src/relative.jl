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
    roots = Any[convert(Vector{Int32}, rows) for (_, rows) in something(axes, ())]
    axis((lowest, _), rows) = Raw.posenc_relative_axis(lowest, length(rows), pointer(rows))
    raw_axes = isnothing(axes) ? nothing : map(axis, axes, roots)
    return Relative(create(Raw.posenc_relative, (; options..., axes = raw_axes), roots))
end

# A term's view. As in broadcasting, an axis of size 1 is shared between all of the scores.
function shared(view::Raw.posenc_tensor, scores, seq = scores.seq)
    sizes, wanted = (view.batch, view.seq, view.heads), (scores.batch, seq, scores.heads)
    steps = ifelse.(sizes .== 1, 0, (view.batch_stride, view.seq_stride, view.head_stride))
    sizes = ifelse.(sizes .== 1, wanted, sizes)
    return Raw.posenc_tensor(view.data, view.dtype, 0, sizes..., view.dim, steps...)
end

shared(::Nothing, _...) = nothing

# Runs `run(terms, call)` on the C structs that the keywords describe.
function with_terms(
    run::F, scores; table = nothing, by_query = nothing, by_key = nothing, gate = nothing,
    scale::Real = 0, first_row::Integer = 0, call...,
) where {F}
    roots = Any[table, by_query, by_key, gate]
    term(array, seq...) = rooted(shared(tensor(array, SCORES), scores, seq...), roots)
    terms = Raw.posenc_relative_terms(;
        scale, first_row, table = rooted(tensor(table, ROWS), roots),
        by_query = term(by_query), by_key = term(by_key, scores.dim), gate = term(gate),
    )
    return GC.@preserve roots with_call(raw -> run(Ref(terms), raw), (scores,); call...)
end

"""
    apply!(out, relative, x; table, by_query, by_key, gate, scale, first_row, call...)

Compute `out = x + scale * gate * (table + by_query + by_key)` over scores, which are
`(keys, queries, heads, batch)`. `x` and each term may be `nothing`. `table` is `(heads, rows)`,
`by_query` is `(rows, queries, heads, batch)`, `by_key` is `(rows, keys, heads, batch)`, and `gate`
is `(1, queries, heads, batch)`. Their rows start at the map's `first_row`. In these three and in
`x`, any axis but the first is shared if its size is 1.
"""
function apply!(out::AbstractArray, relative::Relative, x::Union{AbstractArray,Nothing}; call...)
    to = tensor(out, SCORES)
    from = reference(shared(tensor(x, SCORES), to))
    GC.@preserve out x with_terms(to; call...) do terms, raw
        check(Raw.posenc_relative_apply_ex, relative.handle, terms, from, Ref(to), raw)
    end
    return out
end

"""
    accumulate_gradient!((; table, by_query, by_key, gate), relative, out_gradient; call...)

Add the gradients of any of the terms to `Float32` arrays of the terms' full sizes. The keywords are
those of the forward pass.
"""
function accumulate_gradient!(gradients::NamedTuple, relative::Relative, out_gradient; call...)
    from, roots = tensor(out_gradient, SCORES), Any[gradients, out_gradient]
    view(name, array) = name => rooted(tensor(array, name == :table ? ROWS : SCORES), roots)
    to = Ref(Raw.posenc_relative_gradients(; map(view, keys(gradients), values(gradients))...))
    GC.@preserve roots with_terms(from; call...) do terms, raw
        check(Raw.posenc_relative_accumulate_gradient, relative.handle, terms, Ref(from), to, raw)
    end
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
    with_call((Raw.posenc_tensor(; batch, seq = queries),); call...) do raw
        check(Raw.posenc_relative_reach, relative.handle, batch, queries, keys, raw, found...)
    end
    return map(getindex, found)
end

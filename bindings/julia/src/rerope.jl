"""
    Rerope(; rope, window, options...)

ReRoPE and Leaky ReRoPE: causal attention scores from unrotated Q and K. `rope` is a named tuple of
[`Rope`](@ref)'s options, and the others are the fields of `posenc_rerope_options`.
"""
struct Rerope <: Owner
    handle::Handle{Raw.posenc_rerope}
end

function Rerope(; rope, options...)
    roots = Any[]
    rotation = rooted(build(Raw.posenc_rope_options, rope, roots), roots)
    return Rerope(create(Raw.posenc_rerope, options, roots; rope = rotation))
end

"""
    apply!(scores, rerope, q, k; call...)

Write the scores, as `(keys, queries, heads, batch)`, of `q` against `k`, which are
`(dim, heads, seq, batch)`.
"""
function apply!(scores::AbstractArray, rerope::Rerope, q::AbstractArray, k::AbstractArray; call...)
    views = tensor(q, HEADS), tensor(k, HEADS), tensor(scores, SCORES)
    GC.@preserve scores q k with_call((first(views),); call...) do raw
        check(Raw.posenc_rerope_apply_ex, rerope.handle, map(Ref, views)..., raw)
    end
    return scores
end

"""
    apply_part!(out, rerope, x, part; call...)

Rotate `x` for the caller's own matrix products, which are faster for a long prefill. `part` is
`:near` for the scores within the window, and `:far_query` or `:far_key` for those beyond it.
"""
function apply_part!(out::AbstractArray, rerope::Rerope, x::AbstractArray, part::Symbol; call...)
    from, to = tensor(x, HEADS), tensor(out, HEADS)
    GC.@preserve out x with_call((from,); call...) do raw
        check(Raw.posenc_rerope_rotate, rerope.handle, Ref(from), Ref(to), encode(:part, part), raw)
    end
    return out
end

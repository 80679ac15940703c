"""
    Rerope(; rope, window, options...)

ReRoPE and Leaky ReRoPE: causal attention scores from unrotated Q and K. `rope` is a named tuple of
[`Rope`](@ref)'s options, and the others are the fields of `posenc_rerope_options`.
"""
struct Rerope <: Owner
    handle::Handle{Raw.posenc_rerope}
end

Rerope(; rope, options...) =
    Rerope(create(Raw.posenc_rerope, options; rope = build(Raw.posenc_rope_options, rope)))

"""
    apply!(scores, rerope, q, k; call...)

Write the scores, as `(keys, queries, heads, batch)`, of `q` against `k`, which are
`(dim, heads, seq, batch)`.
"""
function apply!(scores::AbstractArray, rerope::Rerope, q::AbstractArray, k::AbstractArray; call...)
    views = tensor(q, HEADS), tensor(k, HEADS), tensor(scores, SCORES)
    check(Raw.posenc_rerope_apply_ex, rerope.handle, views..., raw_call((views[1].value,); call...))
    return scores
end

"""
    apply_part!(out, rerope, x, part; call...)

Rotate `x` for the caller's own matrix products, which are faster for a long prefill. `part` is
`:near` for the scores within the window, and `:far_query` or `:far_key` for those beyond it.
"""
function apply_part!(out::AbstractArray, rerope::Rerope, x::AbstractArray, part::Symbol; call...)
    from, to = tensor(x, HEADS), tensor(out, HEADS)
    raw = raw_call((from.value,); call...)
    check(Raw.posenc_rerope_rotate, rerope.handle, from, to, encode(:part, part), raw)
    return out
end

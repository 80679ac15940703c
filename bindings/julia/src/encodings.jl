# What the encodings share, and those that have no functions of their own.

abstract type Encoding <: Owner end

# An encoding whose C function takes one input to one output.
abstract type SingleView <: Encoding end

"""
    apply!(encoding, x; call...)
    apply!(out, encoding, x; call...)

Encode `x` in place, or into `out`, which may differ in element type and strides. An encoding that
adds to its input gives the addend alone for `x = nothing`.

| Encoding | Axes |
| :-- | :-- |
| `Rope`, `Temperature` | `(dim, heads, seq, batch)`, all four |
| `Sinusoidal`, `Learned` | `(dim, seq, batch)` |
| `Alibi`, `T5` | `(keys, queries, heads, batch)` |

Any strided array whose first axis is contiguous will do. `Rope` also takes tuples or vectors of
arrays, such as `(q, k)`, in one pass.

A token's position is `offset`, plus its sequence's entry of `offsets`, plus its id or else its
index, from 0, in its sequence. The keywords are:

- `offset`: the tokens already in the KV cache.
- `offsets`: one more offset for each sequence.
- `cu_seqlens`: where each packed sequence starts, from 0, and then `seq`.
- `ids`: explicit positions, as `(seq,)`, `(seq, batch)` or `(axes, seq, batch)`.
- `key_offset`, `key_ids`: the same for the keys of scores.
- `slots`: for each array of a `Rope`, `nothing` or each token's row in the output, from 0, as in a
  paged KV cache. -1 skips the token.
- `operation`: `:forward`, `:backward`, `:inverse`, or `:shift` by the position less the index.
- `threads`: most threads for this call.
- `worker`, `workers`: run only portion `worker`, from 0, of `workers`, each on a task of your own.
"""
apply!(encoding::Encoding, x; call...) = apply!(x, encoding, x; call...)

function apply!(out::AbstractArray, encoding::SingleView, x::Union{AbstractArray,Nothing}; call...)
    from, to = tensor(x, array_axes(encoding)), tensor(out, array_axes(encoding))
    handle = live_handle(encoding)
    check(c_name(handle, Val(:apply_ex)), handle, from, to, raw_call((to.value,); call...))
    return out
end

"""
    apply(encoding, x; call...)

As [`apply!`](@ref), into a new array.
"""
apply(encoding::Encoding, x::AbstractArray; call...) = apply!(similar(x), encoding, x; call...)

live_handle(encoding::SingleView) = encoding.handle

"""
    Sinusoidal(; dim, options...)

Sinusoids that are added to embeddings. The options are the fields of `posenc_sinusoidal_options`,
with `order` one of `:interleaved`, `:sin_cos` and `:cos_sin`.
"""
struct Sinusoidal <: SingleView
    handle::Handle{Raw.posenc_sinusoidal}
end

Sinusoidal(; options...) = Sinusoidal(create(Raw.posenc_sinusoidal, options))
array_axes(::Sinusoidal) = ROWS

"""
    Temperature(; formula, original_length, options...)

Multiplies each query by a factor that grows with its position. The options are the fields of
`posenc_temperature_options`, with `formula` one of `:llama4`, `:ministral3`, `:log_n` and `:none`.
"""
struct Temperature <: SingleView
    handle::Handle{Raw.posenc_temperature}
end

Temperature(; options...) = Temperature(create(Raw.posenc_temperature, options))
array_axes(::Temperature) = HEADS

"""
    Alibi(; heads, options...)

The bias -slope × |i - j| on the score of the query at i and the key at j. The options are the
fields of `posenc_alibi_options`.
"""
struct Alibi <: SingleView
    handle::Handle{Raw.posenc_alibi}
end

Alibi(; options...) = Alibi(create(Raw.posenc_alibi, options))
array_axes(::Alibi) = SCORES

"""
    slopes(alibi)

The slopes of the heads from `first_head` on, with `scale` applied.
"""
function slopes(alibi::Alibi)
    (; heads, first_head) = raw_options(alibi)
    values = Vector{Float64}(undef, heads - first_head)
    check(Raw.posenc_alibi_slopes, alibi.handle, values, length(values))
    return values
end

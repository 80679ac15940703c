# The parts of a fused step.

"""
    Norm(kind; epsilon = 0, weight, bias, weight_offset, across_heads, after_rotation)

A norm over the channels of each head, of the kind `:rms` or `:layer`. The keywords are the fields
of `posenc_norm`, with `weight` and `bias` as `(dim,)` or `(dim, heads)`.
"""
struct Norm{F<:NamedTuple}
    fields::F
end

function Norm(
    kind::Symbol; epsilon::Real = 0, weight = nothing, bias = nothing, weight_offset::Real = 0,
    across_heads::Bool = false, after_rotation::Bool = false,
)
    fields = (; epsilon, weight, bias, weight_offset, across_heads, after_rotation)
    return Norm((; kind = encode(:norm, kind), fields...))
end

"""
    RopePart(x; stages...)
    RopePart(out, x; stages...)

One input of a fused step, such as Q, K or V, in place or with its output. Both are
`(dim, heads, seq, batch)`. `posenc/parts.h` gives the order and the arithmetic of the stages:

- `slots`: each token's row in `out`, from 0. -1 skips the token.
- `paged`: `out` is `(dim, heads, rows, pages)`, and slots count on from page to page.
- `norm`: a [`Norm`](@ref).
- `no_rotation`: true for V.
- `hadamard`: the width of the blocks to mix, which spreads outliers before a quantised store.
- `scale`: multiplies the result.
- `out_scales`, `in_scales`: `Float32`s for an fp8 or `Int8` array, in its size with a `dim` of 1.
- `least_scale`, `power_of_two_scales`: raise each new scale to this, and then to a power of two.
- `fixed_scales`: calibrated `Float32`s instead, as `(1 or dim, 1 or heads)`.

An array with five axes is a cache that keeps channels in runs: `(run, rows, dim ÷ run, heads,
pages)`. The run is x in vLLM's keys, and 1 in transposed values.
"""
struct RopePart{F<:NamedTuple}
    fields::F
end

RopePart(x::AbstractArray; stages...) = RopePart(x, x; stages...)

function RopePart(
    out::AbstractArray, x::AbstractArray; slots = nothing, paged::Bool = false,
    norm::Union{Norm,Nothing} = nothing, no_rotation::Bool = false, hadamard::Integer = 0,
    scale::Real = 0, out_scales = nothing, in_scales = nothing, fixed_scales = nothing,
    least_scale::Real = 0, power_of_two_scales::Bool = false,
)
    stages = (; paged, no_rotation, hadamard, scale, least_scale, power_of_two_scales)
    return RopePart((; out, x, slots, norm, out_scales, in_scales, fixed_scales, stages))
end

raw_norm(::Nothing) = nothing

function raw_norm(norm::Norm)
    weight, bias = tensor(norm.fields.weight, CHANNELS), tensor(norm.fields.bias, CHANNELS)
    return lend(Raw.posenc_norm; norm.fields..., weight, bias)
end

# A part's input or output: its view, its run, and the stride of its runs.
with_runs(array) = tensor(array, HEADS), 0, 0
with_runs(array::AbstractArray{T,5}) where {T} =
    tensor(array, RUNS), block_length(T) * size(array, 1), block_length(T) * strides(array)[3]

function raw_part(part::RopePart)
    (; out, x, slots, norm, out_scales, in_scales, fixed_scales, stages) = part.fields
    (from, in_run, in_run_stride), (to, out_run, out_run_stride) = with_runs(x), with_runs(out)
    return lend(
        Raw.posenc_rope_part, x, out;
        stages..., in_run, in_run_stride, out_run, out_run_stride,
        in = from.value,
        out = to.value,
        slots = token_slots(from.value, slots),
        norm = raw_norm(norm),
        out_scales = tensor(out_scales, HEADS),
        in_scales = tensor(in_scales, HEADS),
        fixed_scales = tensor(fixed_scales, CHANNELS),
    )
end

function raw_parts(parts::Tuple)
    lent = map(raw_part, parts)
    return Lent(map(part -> part.value, lent), lent)
end

function raw_parts(parts::AbstractVector)
    structs = sizehint!(Raw.posenc_rope_part[], length(parts))
    return Lent(structs, Any[push_part!(structs, part) for part in parts])
end

# Appends a part's struct, and returns its roots. So parts of mixed types cost one dispatch each.
function push_part!(structs, part::RopePart)
    lent = raw_part(part)
    push!(structs, lent.value)
    return lent.roots
end

const Parts = Union{Tuple{RopePart,Vararg{RopePart}},AbstractVector{<:RopePart}}

# A fused step's arguments in C: the parts, their number and the call. `placed(part)` is the view
# whose sequences the call's arrays must suit.
function raw_step(parts::Parts, placed::F = part -> part.in; call...) where {F}
    structs = raw_parts(parts)
    return structs, length(parts), raw_call(map(placed, structs.value); call...)
end

# Refuses integers that `dense` would copy. A plan would miss later changes to them, and those on a
# device cannot be read.
function check_dense(parts; offsets = nothing, cu_seqlens = nothing, _...)
    slots = [(:slots, Int64, part.fields.slots) for part in parts]
    for (name, T, array) in ((:offsets, Int64, offsets), (:cu_seqlens, Int32, cu_seqlens), slots...)
        array isa Union{Nothing,Array{T},Base.FastContiguousSubArray{T,<:Any,<:Array}} ||
            invalid("$name is a $(typeof(array)), but must be a dense array of $T")
    end
end

"""
    apply!(rope::Rope, parts; call...)

The fused step: norm, rotate, quantise and store a tuple or vector of [`RopePart`](@ref)s of the
same tokens, in one pass. The keywords are those for arrays, less `slots` and `tables`.
"""
function apply!(rope::Rope, parts::Parts; call...)
    check(Raw.posenc_rope_apply_parts, rope.handle, raw_step(parts; call...)...)
end

"""
    move_rows!(rope, parts, from, to; call...)

Move row `from[i]` to row `to[i]`, from 0, of each part's cache, for each i in turn, and shift the
parts that rotate by the call's distance. Each part is in place and has no slots.
"""
function move_rows!(rope::Rope, parts::Parts, from, to; call...)
    check_length(:to, to, length(from), "as many as from")
    rows = dense(Int64, from), dense(Int64, to), length(from)
    placed(part) = Raw.posenc_tensor(; batch = part.paged == 0 ? part.in.batch : 1)
    structs, count, raw = raw_step(parts, placed; call..., operation = :shift)
    check(Raw.posenc_rope_move_rows, rope.handle, structs, count, rows..., raw)
end

"""
    norm_backward!(gradient, rope, norm, x; weight_gradient, bias_gradient)

Replace the `Float32` gradient of a [`Norm`](@ref)'s result with the gradient of its input `x`. Add
to the gradients of the weight and the bias, if they are given, as `Float32` of `(dim, heads)`.
"""
function norm_backward!(
    gradient, rope::Rope, norm::Norm, x; weight_gradient = nothing, bias_gradient = nothing,
)
    views = tensor(x, HEADS), tensor(gradient, HEADS)
    sums = tensor(weight_gradient, CHANNELS), tensor(bias_gradient, CHANNELS)
    check(Raw.posenc_rope_norm_backward, rope.handle, raw_norm(norm), views..., sums...)
    return gradient
end

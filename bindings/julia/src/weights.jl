# The encodings that read weights from an array of the caller's.

abstract type Weighted <: SingleView end

"""
    Learned(weights; options...)
    Learned(; dim, options...)

A table, as `(dim, rows)`, whose columns are added to embeddings. Without `weights` it is a new
`Matrix{Float32}` of the default sinusoids. The options are the fields of `posenc_learned_options`.
"""
struct Learned{W<:AbstractMatrix} <: Weighted
    handle::Handle{Raw.posenc_learned}
    weights::W
end

Learned(weights::AbstractMatrix; options...) =
    Learned(create(Raw.posenc_learned, options; weights = tensor(weights, ROWS)), weights)

# The table that the library would own moves into Julia's memory, where it can outlive the handle.
function Learned(; options...)
    handle = create(Raw.posenc_learned, options; weights = nothing)
    view = borrowed(handle)
    table = copy(unsafe_wrap(Array, Ptr{Float32}(view.data), (view.dim, view.seq)))
    finalize(handle)
    return Learned(table; options...)
end

array_axes(::Learned) = ROWS

"""
    resample!(out, learned, height, width)

Write the table for another grid of patches, as `(dim, class tokens + height * width)`. The
`interpolation` of `learned` is `:bilinear` or `:bicubic`.
"""
function resample!(out::AbstractMatrix, learned::Learned, height::Integer, width::Integer)
    check(Raw.posenc_learned_resample, live_handle(learned), height, width, tensor(out, ROWS))
    return out
end

"""
    resample(learned, height, width)

As [`resample!`](@ref), into a new matrix.
"""
function resample(learned::Learned, height::Integer, width::Integer)
    dim, rows = size(learned.weights)
    class_tokens = rows - raw_options(learned).grid_height * raw_options(learned).grid_width
    out = similar(learned.weights, dim, class_tokens + max(height, 0) * max(width, 0))
    return resample!(out, learned, height, width)
end

"""
    T5(weights; options...)

T5's relative bias, with `weights` as `(heads, buckets)`. The options are the fields of
`posenc_t5_options`.
"""
struct T5{W<:AbstractMatrix} <: Weighted
    handle::Handle{Raw.posenc_t5}
    weights::W
end

T5(weights::AbstractMatrix; options...) =
    T5(create(Raw.posenc_t5, options; weights = tensor(weights, ROWS)), weights)

array_axes(::T5) = SCORES

"""
    weights(encoding)

The array that every call of a `Learned` or a `T5` reads. Update it in place, between calls.
"""
weights(encoding::Weighted) = encoding.weights

function borrowed(handle)
    view = Ref{Raw.posenc_tensor}()
    check(c_name(handle, Val(:weights)), handle, view)
    return view[]
end

# The memory that the handle borrowed may be freed once its array no longer points to it.
function live_handle(encoding::Weighted)
    borrowed(encoding.handle).data == pointer(encoding.weights) ||
        invalid("the weights have moved, through `resize!` or `deepcopy`; build the encoding anew")
    check_within_storage(encoding.weights)
    return encoding.handle
end

"""
    accumulate_gradient!(weights_gradient, encoding, out_gradient; call...)

Add the gradient of a `Learned`'s or a `T5`'s weights to a `Float32` matrix of their size. The
keywords are those of the forward pass.
"""
function accumulate_gradient!(
    weights_gradient::AbstractMatrix, encoding::Weighted, out_gradient::AbstractArray; call...,
)
    from, to = tensor(out_gradient, array_axes(encoding)), tensor(weights_gradient, ROWS)
    handle, raw = live_handle(encoding), raw_call((from.value,); call...)
    check(c_name(handle, Val(:accumulate_gradient)), handle, from, to, raw)
    return weights_gradient
end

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
    patches::Int
end

function create_learned(weights, options)
    functions = Raw.posenc_learned_create, Raw.posenc_learned_destroy
    return create(Raw.posenc_learned, functions...) do roots
        view = isnothing(weights) ? C_NULL : rooted(tensor(weights, ROWS), roots)
        build(Raw.posenc_learned_options, options, roots; weights = view)
    end
end

function Learned(weights::AbstractMatrix; options...)
    side(name) = something(get(options, name, nothing), 0)
    patches = Int(side(:grid_height) * side(:grid_width))
    return Learned(create_learned(weights, options), weights, patches)
end

# The table that the library would own moves into Julia's memory, where it can outlive the handle.
function Learned(; options...)
    handle = create_learned(nothing, options)
    view = borrowed(Raw.posenc_learned_weights, handle)
    table = copy(unsafe_wrap(Array, Ptr{Float32}(view.data), (view.dim, view.seq)))
    finalize(handle)
    return Learned(table; options...)
end

array_axes(::Learned) = ROWS
apply_function(::Learned) = Raw.posenc_learned_apply_ex
weights_function(::Learned) = Raw.posenc_learned_weights
gradient_function(::Learned) = Raw.posenc_learned_accumulate_gradient

"""
    resample!(out, learned, height, width)

Write the table for another grid of patches, as `(dim, class tokens + height * width)`. The
`interpolation` of `learned` is `:bilinear` or `:bicubic`.
"""
function resample!(out::AbstractMatrix, learned::Learned, height::Integer, width::Integer)
    arguments = live_handle(learned), height, width, Ref(tensor(out, ROWS))
    GC.@preserve out learned check(Raw.posenc_learned_resample, arguments...)
    return out
end

"""
    resample(learned, height, width)

As [`resample!`](@ref), into a new matrix.
"""
function resample(learned::Learned, height::Integer, width::Integer)
    dim, rows = size(learned.weights)
    out = similar(learned.weights, dim, rows - learned.patches + max(height, 0) * max(width, 0))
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

function T5(weights::AbstractMatrix; options...)
    handle = create(Raw.posenc_t5, Raw.posenc_t5_create, Raw.posenc_t5_destroy) do roots
        build(Raw.posenc_t5_options, options, roots; weights = rooted(tensor(weights, ROWS), roots))
    end
    return T5(handle, weights)
end

array_axes(::T5) = SCORES
apply_function(::T5) = Raw.posenc_t5_apply_ex
weights_function(::T5) = Raw.posenc_t5_weights
gradient_function(::T5) = Raw.posenc_t5_accumulate_gradient

"""
    weights(encoding)

The array that every call of a `Learned` or a `T5` reads. Update it in place, between calls.
"""
weights(encoding::Weighted) = encoding.weights

function borrowed(fill, handle)
    view = Ref{Raw.posenc_tensor}()
    check(fill, handle, view)
    return view[]
end

# The memory that the handle borrowed may be freed once its array no longer points to it.
function live_handle(encoding::Weighted)
    borrowed(weights_function(encoding), encoding.handle).data == pointer(encoding.weights) ||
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
    GC.@preserve weights_gradient encoding out_gradient begin
        with_call((from,), (weights_gradient,); call...) do raw
            check(gradient_function(encoding), live_handle(encoding), Ref(from), Ref(to), raw)
        end
    end
    return weights_gradient
end

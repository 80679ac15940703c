# Arrays as the library's views.

"OCP's 8-bit float that reaches 448, to `reinterpret` bytes as."
primitive type Float8E4M3 8 end

"OCP's 8-bit float that reaches 57,344, to `reinterpret` bytes as."
primitive type Float8E5M2 8 end

"ggml's block of 32 values in 8 bits each. An array of them has `dim ÷ 32` along its first axis."
struct Q8_0
    scale::Float16
    values::NTuple{32,Int8}
end

"As [`Q8_0`](@ref), in 4 bits each: byte j holds value j, and j + 16 above it, plus 8."
struct Q4_0
    scale::Float16
    values::NTuple{16,UInt8}
end

block_length(T::Type) = T <: Union{Q8_0,Q4_0} ? 32 : 1

"""
    dtype(T)

The library's code for elements of type `T`. Values are `Float32`, `Float16` or `Core.BFloat16`, and
position ids are `Int32`, `Int64`, `Float32` or `Float64`. A [`RopePart`](@ref) also takes
`Float8E4M3`, `Float8E5M2`, `Int8`, `Q8_0` and `Q4_0`.
"""
dtype(T::Type) = invalid("the library takes no elements of type $T")
dtype(::Type{Float32}) = Raw.POSENC_F32
dtype(::Type{Float16}) = Raw.POSENC_F16
dtype(::Type{Core.BFloat16}) = Raw.POSENC_BF16
dtype(::Type{Int32}) = Raw.POSENC_I32
dtype(::Type{Int64}) = Raw.POSENC_I64
dtype(::Type{Float64}) = Raw.POSENC_F64
dtype(::Type{Float8E4M3}) = Raw.POSENC_F8_E4M3
dtype(::Type{Float8E5M2}) = Raw.POSENC_F8_E5M2
dtype(::Type{Int8}) = Raw.POSENC_I8
dtype(::Type{Q8_0}) = Raw.POSENC_Q8_0
dtype(::Type{Q4_0}) = Raw.POSENC_Q4_0

# What an array's axes stand for. Each of the first four fields is the array's axis for that size of
# the view, or 0 where it has none.
struct Axes
    batch::Int
    seq::Int
    heads::Int
    dim::Int
    counts::UnitRange{Int}
    spelling::String
end

# Heads take exactly four axes, since with three either tokens or heads could be meant.
const HEADS = Axes(4, 3, 2, 1, 4:4, "(dim, heads, seq, batch)")
const RUNS = Axes(5, 2, 4, 1, 5:5, "(run, rows, dim ÷ run, heads, pages)")
const ROWS = Axes(3, 2, 0, 1, 1:3, "(dim, seq, batch)")
const SCORES = Axes(4, 2, 3, 1, 1:4, "(keys, queries, heads, batch)")
const CHANNELS = Axes(0, 0, 2, 1, 1:2, "(dim,) or (dim, heads)")
const IDS = Axes(2, 1, 0, 0, 1:2, "(seq, batch)")
const AXIS_IDS = Axes(3, 2, 1, 0, 3:3, "(seq, batch) or (axes, seq, batch)")

is_strided(::AbstractArray) = false
is_strided(::StridedArray) = true
is_strided(array::PermutedDimsArray) = is_strided(parent(array))
is_strided(array::SubArray{T,N,<:PermutedDimsArray,<:Tuple{Vararg{Base.RangeIndex}}}) where {T,N} =
    is_strided(parent(array))

function tensor(array::AbstractArray{T}, axes::Axes) where {T}
    ndims(array) in axes.counts ||
        invalid("an array has the size $(size(array)), but must be $(axes.spelling)")
    is_strided(array) || invalid("a $(typeof(array)) is not strided memory; `collect` it first")
    check_within_storage(array)
    extent(axis) = axis == 0 ? 1 : size(array, axis)
    step(axis) = 1 <= axis <= ndims(array) ? strides(array)[axis] : 0
    extent(axes.dim) <= 1 || step(axes.dim) == 1 ||
        invalid("an array's first axis has the stride $(step(axes.dim)), but must be contiguous")
    block = block_length(T)
    dim = block * extent(axes.dim) * (axes === RUNS ? size(array, 3) : 1)
    view = Raw.posenc_tensor(
        pointer(array)::Ptr{T}, dtype(T), 0,
        extent(axes.batch), extent(axes.seq), extent(axes.heads), dim,
        block * step(axes.batch), block * step(axes.seq), block * step(axes.heads),
    )
    return Lent(view, array)
end

tensor(::Nothing, ::Axes) = C_NULL

ids_tensor(ids) = tensor(ids, ndims(ids) > 2 ? AXIS_IDS : IDS)
ids_tensor(ids::AbstractRange) = ids_tensor(collect(ids))
ids_tensor(::Nothing) = C_NULL

# The addresses from a strided array's lowest byte to its highest.
function byte_span(array::AbstractArray{T}) where {T}
    reaches = (size(array) .- 1) .* strides(array) .* sizeof(T)
    low = UInt(pointer(array)) + sum(min.(reaches, 0))
    return low:(low + sum(abs, reaches) + sizeof(T) - 1)
end

storage(array) = parent(array) === array ? array : storage(parent(array))

# A `SubArray` keeps its size when `resize!` shrinks the vector under it, so it may reach too far.
function check_within_storage(array::AbstractArray)
    whole = storage(array)
    (isempty(array) || whole === array) && return
    !isempty(whole) && issubset(byte_span(array), byte_span(whole)) && return
    invalid("an array reaches outside the $(sizeof(whole)) bytes of its buffer")
end

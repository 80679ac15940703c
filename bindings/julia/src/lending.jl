# Lending Julia's memory to C.

# A C struct or an array of them, with the Julia objects that it points into. As an argument of a
# `ccall`, or as a field given to `lend`, it is passed by address and keeps those objects alive.
struct Lent{T,R}
    value::T
    roots::R
end

# A struct has no address until it is put in a cell.
in_cell(other) = other
in_cell(lent::Lent) = isbits(lent.value) ? Lent(Ref(lent.value), lent.roots) : lent

# What a C struct holds for a field's value.
c_value(other) = other
c_value(::Nothing) = C_NULL
c_value(array::AbstractArray) = pointer(array)
c_value(cell::Base.RefValue{T}) where {T} = Base.unsafe_convert(Ptr{T}, cell)
c_value(lent::Lent) = c_value(lent.value)

Base.cconvert(::Type{<:Ptr}, lent::Lent) = in_cell(lent)
Base.unsafe_convert(::Type{Ptr{T}}, lent::Lent) where {T} = Ptr{T}(c_value(lent))

# The C struct `T` with these fields. It also keeps `roots` alive, for views that it holds by value.
# Inlining keeps the cells off the heap.
@inline function lend(::Type{T}, roots...; fields...) where {T}
    held = map(in_cell, values(fields))
    return Lent(T(; map(c_value, held)...), (held, roots))
end

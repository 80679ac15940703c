# The name in `Raw` that is this type's name and a suffix, such as `posenc_rope_create`.
Base.@assume_effects :foldable c_name(::Type{T}, ::Val{S}) where {T,S} =
    getglobal(Raw, Symbol(nameof(T), :_, S))

# Owns one of the library's objects. As an argument of a `ccall` it is the pointer, and stays alive.
mutable struct Handle{T}
    @atomic pointer::Ptr{T}
    const whole::Union{Handle{T},Nothing} # for a tower, the config that owns its memory
    const source::Any # the arguments that the object was made from, if it may point into them

    function Handle{T}(create, arguments...; whole = nothing, source = nothing) where {T}
        created = Ref{Ptr{T}}()
        check(create, arguments..., created)
        return finalizer(new{T}(created[], whole, source)) do handle
            pointer = @atomicswap handle.pointer = Ptr{T}(C_NULL)
            isnothing(handle.whole) && c_name(T, Val(:destroy))(pointer)
        end
    end
end

c_name(::Handle{T}, suffix::Val) where {T} = c_name(T, suffix)

is_live(handle::Handle) = (@atomic handle.pointer) != C_NULL && is_live(handle.whole)
is_live(::Nothing) = true

Base.cconvert(::Type{Ptr{T}}, handle::Handle{T}) where {T} = handle

function Base.unsafe_convert(::Type{Ptr{T}}, handle::Handle{T}) where {T}
    return is_live(handle) ? (@atomic handle.pointer) : invalid("the handle is closed")
end

# A copy of the pointer would dangle once the original is collected, so copies share the handle.
Base.deepcopy_internal(handle::Handle, ::IdDict) = handle

# Has a `handle`, which is freed by `close` or else by the garbage collector.
abstract type Owner end

Base.close(owner::Owner) = finalize(owner.handle)
Base.isopen(owner::Owner) = is_live(owner.handle)
Base.show(io::IO, owner::Owner) =
    print(io, nameof(typeof(owner)), isopen(owner) ? "(…)" : "(closed)")
Base.broadcastable(owner::Owner) = Ref(owner)

# Runs the constructor of a `T`, on the options that `build` gives.
function create(T::Type, options; fixed...)
    source = build(c_name(T, Val(:options)), options; fixed...)
    return Handle{T}(c_name(T, Val(:create)), source; source)
end

# The C struct of options that an encoding was created from.
raw_options(owner::Owner) = owner.handle.source.value

# Has a C function fill in a struct `T`, and unpacks it.
function query(fill, ::Type{T}, owner::Owner, arguments...; without = ()) where {T}
    raw = Ref(T())
    GC.@preserve owner begin
        check(fill, owner.handle, arguments..., raw)
        return unpack(raw[]; without)
    end
end

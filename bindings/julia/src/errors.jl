"""
Why a call failed, having written nothing. `status` is `:invalid`, `:range`, `:memory`,
`:unsupported`, `:io` or `:device`, and `message` names the argument, its value and what is allowed.
"""
struct PosencError <: Exception
    status::Symbol
    message::String
end

Base.showerror(io::IO, error::PosencError) = print(io, "PosencError: ", error.message)

invalid(message) = throw(PosencError(:invalid, message))

# Calls a C function whose last parameter is the error, and throws if it fails.
# Inlining keeps the error, and the references among the arguments, off the heap.
@inline function check(call::F, arguments::Vararg{Any,N}) where {F,N}
    failure = Ref(Raw.posenc_error())
    call(arguments..., failure) == Raw.POSENC_OK || throw_failure(failure[])
    return nothing
end

@noinline function throw_failure(failure)
    message = String(collect(UInt8, Iterators.takewhile(!iszero, failure.message)))
    throw(PosencError(decode(:status, failure.status), message))
end

# Refuses an array that C would read with another length than its own.
function check_length(name, array, needed, reason)
    length(array) == needed && return nothing
    invalid("$name has $(length(array)) entries, but needs $needed: $reason")
end

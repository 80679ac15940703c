# The fused step on NVIDIA GPUs. libposenc-cuda is loaded on first use.

"""
    CudaRope(; device = 0, options...)

A rotation on the device with this ordinal, with the options of [`Rope`](@ref). Keep it alive while
enqueued work or a graph uses it.
"""
struct CudaRope <: Owner
    handle::Handle{Raw.posenc_cuda_rope}
end

function CudaRope(; device::Integer = 0, options...)
    on_device(raw, created, failure) = Raw.posenc_cuda_rope_create(raw, device, created, failure)
    functions = on_device, Raw.posenc_cuda_rope_destroy
    return CudaRope(create(roots -> build_rope(options, roots), Raw.posenc_cuda_rope, functions...))
end

describe(rope::CudaRope) = query(Raw.posenc_cuda_rope_describe, Raw.posenc_rope_info, rope)

"""
    apply!(rope::CudaRope, parts; stream, fault, no_pointer_checks, call...)

Enqueue the fused step on `stream`, a pointer. Every array is in device memory: make it with
`unsafe_wrap(Array, Ptr{T}(address), dims)`, and never index or show it. `slots` and `offsets` are
dense `Int64`, and `cu_seqlens` dense `Int32`. `fault` is null, or points to a zeroed
`Raw.posenc_cuda_fault` on the device, where bad tokens are recorded.
"""
function apply!(
    rope::CudaRope, parts::Parts; stream::Ptr = C_NULL, fault::Ptr = C_NULL,
    no_pointer_checks::Bool = false, offsets = nothing, cu_seqlens = nothing, call...,
)
    check_dense(:offsets, Int64, offsets)
    check_dense(:cu_seqlens, Int32, cu_seqlens)
    foreach(part -> check_dense(:slots, Int64, part.fields.slots), parts)
    launch = Ref(Raw.posenc_cuda_launch(; stream, fault, no_pointer_checks))
    return with_parts(parts; offsets, cu_seqlens, call...) do arguments...
        check(Raw.posenc_cuda_rope_apply_parts, rope.handle, arguments..., launch)
    end
end

# Converting an array would read device memory from the host.
function check_dense(name, T, array)
    array isa Union{Nothing,Array{T},Base.FastContiguousSubArray{T,<:Any,<:Array}} && return nothing
    invalid("$name is a $(typeof(array)), but must be a dense array of $T")
end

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
    raw = build(Raw.posenc_rope_options, options)
    return CudaRope(Handle{Raw.posenc_cuda_rope}(Raw.posenc_cuda_rope_create, raw, device))
end

describe(rope::CudaRope) = query(Raw.posenc_cuda_rope_describe, Raw.posenc_rope_info, rope)

"""
    apply!(rope::CudaRope, parts; stream, fault, no_pointer_checks, call...)

Enqueue the fused step on `stream`, a pointer. Every array is in device memory: make it with
`unsafe_wrap(Array, Ptr{T}(address), dims)`, and never index or show it. `slots` and `offsets` are
dense `Int64`, and `cu_seqlens` dense `Int32`. `fault` is null, or points to a zeroed
`Raw.posenc_cuda_fault` on the device, where bad tokens are recorded. Without it, a bad token stops
the kernel.
"""
function apply!(
    rope::CudaRope, parts::Parts; stream::Ptr = C_NULL, fault::Ptr = C_NULL,
    no_pointer_checks::Bool = false, call...,
)
    check_dense(parts; call...)
    launch = Ref(Raw.posenc_cuda_launch(; stream, fault, no_pointer_checks))
    check(Raw.posenc_cuda_rope_apply_parts, rope.handle, raw_step(parts; call...)..., launch)
end

"""
    RopePlan(rope, parts; call...)

What `apply!(rope, parts; call...)` would do, checked once, to be run for every token. The plan
keeps every array, and each run reads what they hold by then. So `slots` and `offsets` are dense
`Int64`, and `cu_seqlens` dense `Int32`, which need no copy.
"""
struct RopePlan{V<:Tuple} <: Owner
    handle::Handle{Raw.posenc_rope_plan}
    rope::Rope
    vectors::V # the plan's arrays that `resize!` could move, each with its planned extent
end

extent(vector) = pointer(vector), length(vector)

arrays_in(array::AbstractArray{T}) where {T} = isbitstype(T) ? [array] : arrays_in(Tuple(array))
arrays_in(value) = [array for i in 1:nfields(value) for array in arrays_in(getfield(value, i))]

function RopePlan(rope::Rope, parts::Parts; call...)
    check_dense(parts; call...)
    create, step = Raw.posenc_rope_plan_create, raw_step(parts; call...)
    handle = Handle{Raw.posenc_rope_plan}(create, rope.handle, step...; source = (rope, step))
    vectors = filter(buffer -> buffer isa Vector, map(storage, arrays_in((parts, values(call)))))
    return RopePlan(handle, rope, Tuple(vector => extent(vector) for vector in vectors))
end

# The library holds the addresses of these very arrays.
Base.deepcopy_internal(plan::RopePlan, ::IdDict) = plan

"""
    apply!(plan; offset, tokens, threads, worker, workers)

Run a [`RopePlan`](@ref), with no allocation. `offset` is added to the planned one, and `tokens`
runs only the first so many of each sequence.
"""
function apply!(plan::RopePlan; offset = 0, tokens = 0, threads = 0, worker = 0, workers = 0)
    isopen(plan.rope) || invalid("the plan's rope is closed")
    all(((vector, planned),) -> extent(vector) == planned, plan.vectors) ||
        invalid("an array of the plan has been resized; build the plan anew")
    run = Ref(Raw.posenc_run(; offset, tokens, threads, worker, workers))
    return check(Raw.posenc_rope_plan_run, plan.handle, run)
end

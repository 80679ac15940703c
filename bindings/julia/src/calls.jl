# The keywords of `apply!`, as a `posenc_call`.

# Integers as C reads them. Only those of another type or stride are copied.
dense(::Type, ::Nothing) = nothing
dense(::Type{T}, array::AbstractArray) where {T} = convert(Array{T}, array)
dense(::Type{T}, array::Base.FastContiguousSubArray{T,N,<:Array}) where {T,N} = array

strided(ids::AbstractRange) = collect(ids)
strided(ids) = ids

address(::Nothing) = C_NULL
address(array::AbstractArray) = pointer(array)
address(cell::Base.RefValue{T}) where {T} = Base.unsafe_convert(Ptr{T}, cell)
address(null::Ptr) = null

# Runs `run(call)`, once the call's arrays are known to suit the `views` whose tokens it places.
function with_call(
    run::F, views;
    offset::Integer = 0, offsets = nothing, cu_seqlens = nothing, ids = nothing,
    key_offset::Integer = 0, key_ids = nothing, slots = nothing,
    operation::Symbol = :forward, threads::Integer = 0, worker::Integer = 0, workers::Integer = 0,
) where {F}
    sequence_offsets, starts = dense(Int64, offsets), dense(Int32, cu_seqlens)
    query_ids, other_ids = strided(ids), strided(key_ids)
    rows = isnothing(slots) ? () : map(array -> dense(Int64, array), per_view(slots))
    ids_view, key_ids_view = reference(ids_tensor(query_ids)), reference(ids_tensor(other_ids))
    check_sequences(views, sequence_offsets, starts)
    isnothing(slots) || check_slots(views, rows)

    pointers = isnothing(slots) ? nothing : Ptr{Int64}[address(array) for array in rows]
    lent = (sequence_offsets, starts, query_ids, other_ids, rows, pointers, ids_view, key_ids_view)
    return GC.@preserve lent begin
        call = Raw.posenc_call(;
            threads, offset, key_offset, worker, workers,
            operation = encode(:operation, operation),
            sequence_count = isnothing(starts) ? 0 : length(starts) - 1,
            offsets = address(sequence_offsets),
            cu_seqlens = address(starts),
            ids = address(ids_view),
            key_ids = address(key_ids_view),
            slots = address(pointers),
        )
        run(Ref(call))
    end
end

# One array stands for a tuple of one.
per_view(array::AbstractArray{<:Number}) = (array,)
per_view(arrays::Union{Tuple,AbstractVector{<:Union{AbstractArray,Nothing}}}) = arrays

function check_sequences(views, offsets, cu_seqlens)
    reason = "one for each sequence"
    if !isnothing(cu_seqlens)
        isempty(cu_seqlens) && invalid("cu_seqlens is empty, but must start at 0")
        isnothing(offsets) || check_length(:offsets, offsets, length(cu_seqlens) - 1, reason)
    elseif !isnothing(offsets)
        foreach(view -> check_length(:offsets, offsets, view.batch, reason), views)
    end
end

function check_slots(views, slots)
    check_length(:slots, slots, length(views), "one for each view")
    foreach(views, slots) do view, rows
        tokens = widemul(view.batch, view.seq)
        isnothing(rows) || check_length("an array of slots", rows, tokens, "one for each token")
    end
end

# The keywords of `apply!`, as a `posenc_call`.

# Integers as C reads them. Only those of another type or stride are copied.
dense(::Type, ::Nothing) = nothing
dense(::Type{T}, array::AbstractArray) where {T} = convert(Array{T}, array)

function dense(::Type{T}, array::Base.FastContiguousSubArray{T,N,<:Array}) where {T,N}
    check_within_storage(array)
    return array
end

# The call, once its arrays are known to suit the `views` whose tokens it places.
@inline function raw_call(
    views;
    offset::Integer = 0, offsets = nothing, cu_seqlens = nothing, ids = nothing,
    key_offset::Integer = 0, key_ids = nothing, slots = nothing,
    operation::Symbol = :forward, threads::Integer = 0, worker::Integer = 0, workers::Integer = 0,
)
    check_sequences(views, offsets, cu_seqlens)
    return lend(
        Raw.posenc_call;
        threads, offset, key_offset, worker, workers,
        operation = encode(:operation, operation),
        sequence_count = isnothing(cu_seqlens) ? 0 : length(cu_seqlens) - 1,
        offsets = dense(Int64, offsets),
        cu_seqlens = dense(Int32, cu_seqlens),
        ids = ids_tensor(ids),
        key_ids = ids_tensor(key_ids),
        slots = slots_by_view(views, slots),
    )
end

function check_sequences(views, offsets, cu_seqlens)
    reason = "one for each sequence"
    if !isnothing(cu_seqlens)
        isempty(cu_seqlens) && invalid("cu_seqlens is empty, but must start at 0")
        isnothing(offsets) || check_length(:offsets, offsets, length(cu_seqlens) - 1, reason)
    elseif !isnothing(offsets)
        foreach(view -> check_length(:offsets, offsets, view.batch, reason), views)
    end
end

function token_slots(view, slots)
    tokens = widemul(view.batch, view.seq)
    isnothing(slots) || check_length("an array of slots", slots, tokens, "one for each token")
    return dense(Int64, slots)
end

slots_by_view(views, ::Nothing) = nothing
slots_by_view(views, slots::AbstractArray{<:Number}) = slots_by_view(views, (slots,))

function slots_by_view(views, slots)
    check_length(:slots, slots, length(views), "one for each view")
    arrays = map(token_slots, views, slots)
    return Lent(Ptr{Int64}[c_value(array) for array in arrays], arrays)
end

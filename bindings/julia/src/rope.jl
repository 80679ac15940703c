"""
    Rope(; layout, dim, options...)

Rotary position embedding. The options are the fields of `posenc_rope_options`, less `pair_count`:
arrays give their own lengths. A constant is spelled as the end of its name in lower case:

- `layout`: `:half`, `:interleaved`, `:none`, `:compat_swapped`, `:compat_roll`, `:compat_gather` or
  `:compat_tiled`. There is no default: the wrong one runs, and ruins the model.
- `scaling`: `:none`, `:linear`, `:ntk`, `:dynamic_ntk`, `:llama3`, `:yarn`, `:longrope`,
  `:proportional`, `:explicit` or `:stepped_ntk`.
- `axis_layout`: `:single`, `:sections`, `:cycled`, `:axial` or `:explicit`.
"""
struct Rope <: Encoding
    handle::Handle{Raw.posenc_rope}
end

Rope(; options...) = Rope(create(Raw.posenc_rope, options))

"""
    describe(rope)

What a rotation resolved its options to: `isa`, `axis_count`, `cache_positions`, `amplitude`,
`softmax_multiplier` (for the caller's softmax scale), `frequencies` and `pair_axes`.
"""
describe(rope::Rope) = query(Raw.posenc_rope_describe, Raw.posenc_rope_info, rope)

"""
    Tables(cos, sin; per, by)

Cosines and sines as `(columns, rows, batch)`. Columns are `per = :pair`, as in ONNX, or `:channel`,
as in transformers. Rows are `by = :token`, or `:position` from 0. Given to [`apply!`](@ref) as its
`tables` keyword, they are used verbatim in place of a `Rope`'s own.
"""
struct Tables{C<:AbstractArray,S<:AbstractArray}
    cos::C
    sin::S
    columns::Int32
    rows::Int32
end

function Tables(cos, sin; per::Symbol, by::Symbol)
    return Tables(cos, sin, encode(:columns, per), encode(:rows, by))
end

function raw_tables(tables::Tables)
    cos, sin = tensor(tables.cos, ROWS), tensor(tables.sin, ROWS)
    return Raw.posenc_rope_tables(; tables.columns, tables.rows, cos, sin)
end

"""
    export_tables!(tables, rope; call...)

Write the cosines and sines, times the amplitude. The keywords of [`apply!`](@ref) place the rows of
tables that are by token.
"""
function export_tables!(tables::Tables, rope::Rope; call...)
    target = raw_tables(tables)
    GC.@preserve tables with_call((target.cos,); call...) do raw
        check(Raw.posenc_rope_export_tables, rope.handle, Ref(target), raw)
    end
    return tables
end

const Arrays = Union{Tuple{Vararg{AbstractArray}},AbstractVector{<:AbstractArray}}

function apply!(out::AbstractArray{<:Number}, rope::Rope, x::AbstractArray{<:Number}; call...)
    apply!((out,), rope, (x,); call...)
    return out
end

function apply!(outs::Arrays, rope::Rope, xs::Arrays; tables = nothing, call...)
    check_length("the tuple of outputs", outs, length(xs), "one for each input")
    from, to = map(x -> tensor(x, HEADS), xs), map(out -> tensor(out, HEADS), outs)
    GC.@preserve outs xs tables with_call(from; call...) do raw
        views = rope.handle, contiguous(from), contiguous(to), length(from)
        if isnothing(tables)
            check(Raw.posenc_rope_apply_ex, views..., raw)
        else
            check(Raw.posenc_rope_apply_tables, views..., Ref(raw_tables(tables)), raw)
        end
    end
    return outs
end

# Views as a C array.
contiguous(views::Tuple) = Ref(views)
contiguous(views::AbstractVector) = convert(Vector{Raw.posenc_tensor}, views)

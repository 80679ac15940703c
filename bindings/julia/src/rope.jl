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
    cos, sin = tensor(tables.cos, ROWS).value, tensor(tables.sin, ROWS).value
    return lend(Raw.posenc_rope_tables, tables; tables.columns, tables.rows, cos, sin)
end

"""
    export_tables!(tables, rope; call...)

Write the cosines and sines, times the amplitude. The keywords of [`apply!`](@ref) place the rows of
tables that are by token.
"""
function export_tables!(tables::Tables, rope::Rope; call...)
    to = raw_tables(tables)
    check(Raw.posenc_rope_export_tables, rope.handle, to, raw_call((to.value.cos,); call...))
    return tables
end

const Arrays = Union{Tuple{Vararg{AbstractArray}},AbstractVector{<:AbstractArray}}

function apply!(out::AbstractArray{<:Number}, rope::Rope, x::AbstractArray{<:Number}; call...)
    apply!((out,), rope, (x,); call...)
    return out
end

function apply!(outs::Arrays, rope::Rope, xs::Arrays; tables = nothing, call...)
    check_length("the tuple of outputs", outs, length(xs), "one for each input")
    from = head_views(xs)
    to = outs === xs ? from : head_views(outs)
    raw = raw_call(from.value; call...)
    if isnothing(tables)
        check(Raw.posenc_rope_apply_ex, rope.handle, from, to, length(xs), raw)
    else
        given = raw_tables(tables)
        check(Raw.posenc_rope_apply_tables, rope.handle, from, to, length(xs), given, raw)
    end
    return outs
end

head_views(arrays::Tuple) = Lent(map(x -> tensor(x, HEADS).value, arrays), arrays)
head_views(arrays) = Lent(Raw.posenc_tensor[tensor(x, HEADS).value for x in arrays], arrays)

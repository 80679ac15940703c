# Between keyword arguments and the C structs of options.

# The constants that start with `prefix`, under the rest of their names in lower case.
function constants(prefix)
    matching = filter(startswith(prefix), String.(names(Raw; all = true)))
    sort!(matching; by = name -> getglobal(Raw, Symbol(name)))
    key(name) = Symbol(lowercase(chopprefix(name, prefix)))
    return (; (key(name) => Int32(getglobal(Raw, Symbol(name))) for name in matching)...)
end

# The symbols that each field takes.
const CHOICES = (
    status = constants("POSENC_ERROR_"),
    isa = constants("POSENC_ISA_"),
    operation = constants("POSENC_OP_"),
    layout = constants("POSENC_LAYOUT_"),
    scaling = constants("POSENC_SCALING_"),
    axis_layout = constants("POSENC_AXES_"),
    columns = constants("POSENC_TABLE_PER_"),
    rows = constants("POSENC_TABLE_BY_"),
    order = constants("POSENC_ORDER_"),
    interpolation = constants("POSENC_INTERPOLATION_"),
    formula = constants("POSENC_TEMPERATURE_"),
    map = constants("POSENC_RELATIVE_"),
    beyond = constants("POSENC_BEYOND_"),
    part = constants("POSENC_REROPE_"),
    norm = constants("POSENC_NORM_"),
    segment = constants("POSENC_SEGMENT_"),
    encodings = constants("POSENC_ENCODING_"),
)

const FLAGS = (
    :align_corners, :antialias, :attends, :bidirectional, :float32_angles, :fractional,
    :has_padding, :no_truncate, :reversed, :separate_axes, :zero_pad,
)
# The field that holds each array's length, unless that is `pair_count`.
const COUNTS = (
    sections = :axis_count, axis_dims = :axis_count, axes = :axis_count, slopes = :heads,
)
count_of(array) = get(COUNTS, array, :pair_count)
# The fields that say how much memory C may read are never the caller's to set.
const HIDDEN = (:size, :reserved, :pair_count)

Base.@constprop :aggressive function encode(field::Symbol, value)
    choices = CHOICES[field]
    value isa Symbol && haskey(choices, value) && return choices[value]
    invalid("$field is $(repr(value)); it must be one of $(keys(choices))")
end

function decode(field::Symbol, value)
    choice = findfirst(==(value), CHOICES[field])
    isnothing(choice) || return choice
    throw(PosencError(:unsupported, "this package knows no $field with the value $value"))
end

# The struct `T` with the caller's `options`, and with the binding's own `fixed` fields.
function build(T::Type, @nospecialize(options); fixed...)
    fields = Dict{Symbol,Any}(name => getfield(T(), name) for name in fieldnames(T))
    for (name, value) in pairs(options)
        if !hasfield(T, name) || name in HIDDEN || haskey(fixed, name)
            invalid("$name is not an option of $(nameof(T))")
        end
        isnothing(value) || (fields[name] = haskey(CHOICES, name) ? encode(name, value) : value)
    end
    for (name, F) in zip(fieldnames(T), fieldtypes(T))
        (F <: Ptr && fields[name] !== F(C_NULL)) || continue
        array, count = convert(Vector{eltype(F)}, fields[name]), count_of(name)
        isempty(array) && invalid("$name is empty; leave it out instead")
        iszero(fields[count]) && (fields[count] = length(array))
        check_length(name, array, fields[count], "as many as $count")
        fields[name] = array
    end
    held = Any[in_cell(get(fixed, name, fields[name])) for name in fieldnames(T)]
    return Lent(T((c_value(each) for each in held)...), held)
end

# The reverse of `build`, less the fields in `without`. It copies the arrays, so their owner must
# be alive.
function unpack(@nospecialize(raw); without = ())
    fields = Pair{Symbol,Any}[]
    for name in setdiff(fieldnames(typeof(raw)), HIDDEN, without)
        value = getfield(raw, name)
        if name == :encodings
            value = [choice for (choice, bit) in pairs(CHOICES.encodings) if value & bit != 0]
        elseif haskey(CHOICES, name)
            value = decode(name, value)
        elseif name in FLAGS
            value = value != 0
        elseif value isa Ptr{UInt8}
            value = unsafe_string(value)
        elseif value isa Ptr
            count = getfield(raw, count_of(name))
            value = value == C_NULL ? nothing : [unsafe_load(value, i) for i in 1:count]
        elseif value isa Integer
            value = Int64(value)
        end
        push!(fields, name => value)
    end
    return (; fields...)
end

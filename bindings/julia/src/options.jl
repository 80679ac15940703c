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
    part = constants("POSENC_REROPE_"),
    norm = constants("POSENC_NORM_"),
    segment = constants("POSENC_SEGMENT_"),
    encodings = constants("POSENC_ENCODING_"),
)

const FLAGS = (
    :align_corners, :antialias, :attends, :bidirectional, :float32_angles, :fractional,
    :has_padding, :no_truncate, :zero_pad,
)
const PER_AXIS = (:sections, :axis_dims)
const PER_PAIR = (:short_factors, :long_factors, :frequencies, :pair_axes, :frequency_factors)
# The fields that say how much memory C may read are never the caller's to set.
const HIDDEN = (:size, :reserved, :pair_count)
# Fields that came after the function that returns them. They are left out while they are zero, so
# that a result keeps the keys that it had.
const LATER = (:frequency_factors,)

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

# The struct `T` with these options, and with the fields in `fixed` as they are. It points into
# arrays that are pushed to `roots`, which the caller must preserve while C reads them.
function build(T::Type, @nospecialize(options), roots::Vector{Any}; fixed...)
    fields = Dict{Symbol,Any}(fixed)
    for (name, value) in options
        if !hasfield(T, name) || name in HIDDEN || haskey(fields, name)
            invalid("$name is not an option of $(nameof(T))")
        elseif isnothing(value)
            continue
        elseif haskey(CHOICES, name)
            value = encode(name, value)
        elseif fieldtype(T, name) <: Ptr
            array = convert(Vector{eltype(fieldtype(T, name))}, value)
            push!(roots, array)
            value = pointer(array)
        end
        fields[name] = value
    end
    defaults = T()
    return T((get(fields, name, getfield(defaults, name)) for name in fieldnames(T))...)
end

# The reverse of `build`, less the fields in `without`. It copies the arrays, so their owner must
# be alive.
function unpack(@nospecialize(raw); without = ())
    fields = Pair{Symbol,Any}[]
    for name in setdiff(fieldnames(typeof(raw)), HIDDEN, without)
        value = getfield(raw, name)
        if name in LATER && value == oftype(value, 0)
            continue
        elseif name == :encodings
            value = [choice for (choice, bit) in pairs(CHOICES.encodings) if value & bit != 0]
        elseif haskey(CHOICES, name)
            value = decode(name, value)
        elseif name in FLAGS
            value = value != 0
        elseif value isa Ptr{UInt8}
            value = unsafe_string(value)
        elseif value isa Ptr
            count = name in PER_AXIS ? raw.axis_count :
                    name == :slopes ? raw.heads : raw.pair_count
            value = value == C_NULL ? nothing : [unsafe_load(value, i) for i in 1:count]
        elseif value isa Integer
            value = Int64(value)
        end
        push!(fields, name => value)
    end
    return (; fields...)
end

# The options that are given, with an `axis_count` that suits their array for each axis.
function with_axis_count(@nospecialize(options))
    given = Dict{Symbol,Any}(option for option in pairs(options) if !isnothing(last(option)))
    for name in filter(name -> haskey(given, name), PER_AXIS)
        iszero(get(given, :axis_count, 0)) && (given[:axis_count] = length(given[name]))
        isempty(given[name]) && invalid("$name is empty, but needs an entry for each axis")
        check_length(name, given[name], given[:axis_count], "one for each axis")
    end
    return given
end

function build_rope(@nospecialize(options), roots)
    options = with_axis_count(options)
    given = filter(name -> haskey(options, name), PER_PAIR)
    pair_count = maximum(name -> length(options[name]), given; init = 0)
    for name in given
        check_length(name, options[name], pair_count, "as many as the other per-pair arrays")
    end
    return build(Raw.posenc_rope_options, options, roots; pair_count)
end

"""
    ModelConfig(path; family = nothing)
    parse(ModelConfig, json; family = nothing)

A model's `config.json` or GGUF file, read as exactly its positional encoding. `parse` also takes a
vector of the file's bytes. An unknown model type is refused, unless `family` names one of
[`families`](@ref), or an architecture of llama.cpp, to read it as. Layers count from 0.
"""
struct ModelConfig <: Owner
    handle::Handle{Raw.posenc_config}
end

function ModelConfig(path::AbstractString; family = nothing)
    return read_config(Raw.posenc_config_load, Raw.posenc_config_load_as, family, c_string(path))
end

function Base.parse(::Type{ModelConfig}, bytes::Vector{UInt8}; family = nothing)
    functions = Raw.posenc_config_parse, Raw.posenc_config_parse_as
    return read_config(functions..., family, bytes, sizeof(bytes))
end

function Base.parse(::Type{ModelConfig}, json::AbstractString; family = nothing)
    return parse(ModelConfig, Vector(codeunits(String(json))); family)
end

function read_config(read, read_as, family, source...)
    if isdir(Raw.BUILT) && !isfile(Raw.libposenc_config)
        error("""ModelConfig needs json-c (Debian's libjson-c-dev). Install it, then run \
                 Pkg.build("Posenc").""")
    end
    reader, named = isnothing(family) ? (read, ()) : (read_as, (c_string(family),))
    return ModelConfig(Handle{Raw.posenc_config}(reader, source..., named...))
end

c_string(text) = '\0' in String(text) ? invalid("$(repr(text)) contains a NUL") : String(text)

# All that `text(index)` gives for the indices from 0, until it gives NULL.
function strings(text)
    pointers = Iterators.takewhile(!=(C_NULL), Iterators.map(text, Iterators.countfrom(0)))
    return String[unsafe_string(pointer) for pointer in pointers]
end

"The known model types."
families() = strings(Raw.posenc_config_family)

"""
    warnings(config)

What the result does not follow in the file, key by key. Show these to the user.
"""
function warnings(config::ModelConfig)
    return GC.@preserve config strings(index -> Raw.posenc_config_warning(config.handle, index))
end

"""
    towers(config)

The names of the model's towers, such as "vision", "audio", "encoder" or "decoder".
"""
towers(config::ModelConfig) = strings(index -> Raw.posenc_config_tower_name(config.handle, index))

"""
    tower(config, name)

One of [`towers`](@ref), as a config with warnings of its own. It closes with `config`.
"""
function tower(config::ModelConfig, name::AbstractString)
    find, whole = Raw.posenc_config_tower, config.handle
    return ModelConfig(Handle{Raw.posenc_config}(find, whole, c_string(name); whole))
end

"""
    describe(config)
    describe(config, layer)

What a config says of the model: `layers`, `max_positions` and `family`. Of a layer: `attends`,
`encodings`, `same_as` (the first layer whose handles it can share), `heads`, `key_heads`, `dim` and
`softmax_scale` (the whole factor on q·k).
"""
describe(config::ModelConfig) = query(Raw.posenc_config_describe, Raw.posenc_config_info, config)

function describe(config::ModelConfig, layer::Integer)
    fill = Raw.posenc_config_describe_layer
    return query(fill, Raw.posenc_config_layer_info, config, layer_index(layer))
end

function layer_index(layer::Integer)
    layer == layer % Int32 || throw(PosencError(:range, "layer $layer is outside the model"))
    return layer
end

# These are left out of a model's options, so that splatting those cannot overwrite them.
const CALLERS_OWN =
    (:threads, :isa, :cache_positions, :sequence_length, :float32_angles, :first_head, :weights)

for (name, layer, meaning) in [
    (:rope, [:layer], "a layer's rotation, whose `layout` is `:none` if it has none"),
    (:rope_slice, [:layer], "a layer's rotation of a head that holds only the rotated channels"),
    (:alibi, [:layer], "a layer's ALiBi. Throws if it has none"),
    (:t5, [:layer], "the relative bias of a layer's self-attention. Throws if it has none"),
    (:relative, [:layer], "the map of a layer's relative encoding. Throws if it has none"),
    (:temperature, [:layer], "a layer's temperature, whose `formula` is `:none` if it has none"),
    (:learned, [], "the table that is added to the embeddings. Throws if none is"),
    (:sinusoidal, [], "the sinusoids that are added to the embeddings. Throws if none are"),
]
    options, fill = Symbol(name, :_options), Symbol(:posenc_config_, name, :_options)
    T = getglobal(Raw, Symbol(:posenc_, name == :rope_slice ? :rope : name, :_options))
    doc = "    $options($(join([:config; layer], ", ")))\n\nThe keywords that build $meaning."
    @eval @doc $doc function $options(config::ModelConfig, $(layer...))
        layers = map(layer_index, ($(layer...),))
        return query(Raw.$fill, $T, config, layers...; without = CALLERS_OWN)
    end
end

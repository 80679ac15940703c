const SCALARS = Dict(
    "int32_t" => Int32, "uint32_t" => UInt32, "int64_t" => Int64, "size_t" => Csize_t,
    "float" => Float32, "double" => Float64, "char" => UInt8, "void" => Cvoid,
    "posenc_status" => Int32,
)

function julia_type(c_type)
    name = replace(c_type, r"const ?" => "")
    endswith(name, '*') && return Ptr{julia_type(chop(name))}
    array = match(r"(\w+)\[(\d+)\]", name)
    isnothing(array) || return NTuple{parse(Int, array[2]),julia_type(array[1])}
    return get(() -> getglobal(Raw, Symbol(name)), SCALARS, name)
end

# The result and parameter types of each function of libposenc and libposenc-config.
signatures = Dict{Symbol,Vector{Type}}()
for item in Meta.parseall(read(pkgdir(Posenc, "src", "raw", "declarations.jl"), String)).args
    Meta.isexpr(item, :macrocall) && item.args[1] == Symbol("@declare") || continue
    library, declaration = item.args[3:end]
    (name, parameters...), result = declaration.args[1].args, declaration.args[2]
    types = [result; [parameter.args[2] for parameter in parameters]]
    library == :libposenc_cuda || (signatures[name] = Core.eval.(Ref(Raw), types))
end

listing = rows_of(`$TESTING/list-abi.sh`)
@test count(row -> row[1] == "function", listing) == length(signatures)

for (kind, name, rest...) in listing
    declared = getglobal(Raw, Symbol(name))
    if kind == "constant"
        @test declared == parse(Int, rest[1])
    elseif kind == "struct"
        @test [sizeof(declared), Base.datatype_alignment(declared)] == parse.(Int, rest)
    elseif kind == "field"
        field = Base.fieldindex(declared, Symbol(rest[1]))
        @test fieldoffset(declared, field) == parse(Int, rest[2])
        @test fieldtype(declared, field) == julia_type(rest[3])
    else
        @test signatures[Symbol(name)] == julia_type.(rest)
    end
end

release = Posenc.version()
@test 10000 * release.major + 100 * release.minor + release.patch == Raw.POSENC_VERSION

@testset "a struct is returned by value" begin
    array = blank(5, 4, 3, 2)
    for (dense, view) in [
        Raw.posenc_tensor_bshd => array,
        Raw.posenc_tensor_bhsd => PermutedDimsArray(array, (1, 3, 2, 4)),
    ]
        @test dense(array, Raw.POSENC_F32, 2, 3, 4, 5) == Posenc.tensor(view, Posenc.HEADS).value
    end
end

@testset "a positional list may stop before a sized struct's end" begin
    @test Raw.posenc_call(sizeof(Raw.posenc_call), 2) == Raw.posenc_call(; threads = 2)
end

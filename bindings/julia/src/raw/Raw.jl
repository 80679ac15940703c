"The C declarations, unchecked. The headers of the same names document them."
module Raw

const libposenc = Sys.iswindows() ? "libposenc" :
                  Sys.isapple() ? "libposenc.1.dylib" : "libposenc.so.1"
const libposenc_config = replace(libposenc, "posenc" => "posenc-config")
const libposenc_cuda = replace(libposenc, "posenc" => "posenc-cuda")

"The result and parameter types of each function of libposenc and libposenc-config."
const SIGNATURES = Dict{Symbol,Vector{Type}}()

# Defines `name(argument::Type, ...)::Result` as a function that is one `@ccall`.
macro declare(library, declaration)
    call, result = declaration.args
    name, parameters... = call.args
    arguments = [parameter.args[1] for parameter in parameters]
    types = [parameter.args[2] for parameter in parameters]
    body = :(@ccall $library.$name($(parameters...))::$result)
    definition = :(@inline $name($(arguments...)) = $body)
    signature = :(SIGNATURES[$(QuoteNode(name))] = [$result, $(types...)])
    return esc(library == :libposenc_cuda ? definition : :($definition; $signature))
end

# Each field of a struct defaults to zero, and `size` to the size.
include("declarations.jl")

end

"The C declarations, unchecked. The headers of the same names document them."
module Raw

const libposenc = Sys.iswindows() ? "libposenc" :
                  Sys.isapple() ? "libposenc.1.dylib" : "libposenc.so.1"
const libposenc_config = replace(libposenc, "posenc" => "posenc-config")

"Each function's result and parameter types, which the tests compare with the headers."
const SIGNATURES = Dict{Symbol,Vector{Type}}()

# Defines `name(argument::Type, ...)::Result` as a function that is one `@ccall`.
macro declare(library, declaration)
    call, result = declaration.args
    name, parameters... = call.args
    arguments = [parameter.args[1] for parameter in parameters]
    types = [parameter.args[2] for parameter in parameters]
    return esc(quote
        @inline $name($(arguments...)) = @ccall $library.$name($(parameters...))::$result
        SIGNATURES[$(QuoteNode(name))] = [$result, $(types...)]
    end)
end

# Each field of a struct defaults to zero, and `size` to the size.
include("declarations.jl")

end

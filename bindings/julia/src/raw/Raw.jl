"The C declarations, unchecked. The headers of the same names document them."
module Raw

const libposenc = Sys.iswindows() ? "libposenc" :
                  Sys.isapple() ? "libposenc.1.dylib" : "libposenc.so.1"
const libposenc_config = replace(libposenc, "posenc" => "posenc-config")

"Each function's result and parameter types, which the tests compare with the headers."
const SIGNATURES = Dict{Symbol,Vector{Type}}()

# Defines a function that is one `@ccall` for each `name(argument::Type, ...)::Result` of a block.
macro declare(library, block)
    definitions = map(Base.remove_linenums!(block).args) do declaration
        call, result = declaration.args
        name, parameters... = call.args
        arguments = [parameter.args[1] for parameter in parameters]
        types = [parameter.args[2] for parameter in parameters]
        quote
            @inline $name($(arguments...)) = @ccall $library.$name($(parameters...))::$result
            SIGNATURES[$(QuoteNode(name))] = [$result, $(types...)]
        end
    end
    return esc(Expr(:block, definitions...))
end

include("types.jl")
include("functions.jl")

end

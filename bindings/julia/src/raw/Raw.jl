"The C declarations, unchecked. The headers of the same names document them."
module Raw

"Where deps/build.jl installs the libraries, when the package is the whole repository."
const BUILT = normpath(@__DIR__, "../../../../deps/usr", Sys.iswindows() ? "bin" : "lib")

"The package's own build of a library, or else the name by which the system's loader finds it."
function locate(name)
    file = name * (Sys.iswindows() ? ".dll" : Sys.isapple() ? ".1.dylib" : ".so.1")
    return isdir(BUILT) ? joinpath(BUILT, file) : file
end

libposenc::String = ""
libposenc_config::String = ""
libposenc_cuda::String = ""

# Not while precompiling, which may come before the build.
function __init__()
    global libposenc = locate("libposenc")
    global libposenc_config = locate("libposenc-config")
    global libposenc_cuda = locate("libposenc-cuda")
end

# Defines `name(argument::Type, ...)::Result` as a function that is one `@ccall`.
macro declare(library, declaration)
    call, result = declaration.args
    name, parameters... = call.args
    arguments = [parameter.args[1] for parameter in parameters]
    body = :(@ccall $library.$name($(parameters...))::$result)
    return esc(:(@inline $name($(arguments...)) = $body))
end

"""
A struct that starts with `size`, and may gain fields at its end. As in a C initialiser, those that
a positional constructor is not given are zero, so an earlier release's list of them stays valid.
"""
abstract type Growing end

function (::Type{T})(size, given...) where {T<:Growing}
    rest = fieldnames(T)[(length(given) + 2):end]
    isempty(rest) && throw(MethodError(T, (size, given...)))
    return T(size, given..., getfield.(Ref(T()), rest)...)
end

# Each field of a struct defaults to zero, and `size` to the size.
include("declarations.jl")

end

# The checks that Julia's standard library can make of the package. Run with --depwarn=error.
using Posenc, Test

# The globals that lowered code reads, and that nothing defines.
undefined(::Any) = GlobalRef[]
undefined(name::GlobalRef) = isdefined(name.mod, name.name) ? GlobalRef[] : [name]
undefined(items::Vector) = mapreduce(undefined, vcat, items; init = GlobalRef[])
undefined(expression::Expr) = undefined(expression.args)
undefined(method::Method) = undefined(Base.uncompressed_ast(method).code)

@testset "lint" begin
    @test isempty(detect_ambiguities(Posenc; recursive = true))
    @test isempty(detect_unbound_args(Posenc; recursive = true))
    @test isempty(Docs.undocumented_names(Posenc))
    @test all(name -> isdefined(Posenc, name), names(Posenc))

    values = [getglobal(Posenc, name) for name in names(Posenc; all = true)]
    own = [method for f in values if f isa Base.Callable for method in methods(f, Posenc)]
    @test !isempty(own) && isempty(undefined(own))

    for (folder, _, files) in walkdir(pkgdir(Posenc)), file in filter(endswith(".jl"), files)
        path = joinpath(folder, file)
        untidy = [
            "$path:$number" for (number, line) in enumerate(eachline(path)) if
            length(line) > 100 || occursin(r"\t|\s$", line)
        ]
        @test untidy == []
    end
end

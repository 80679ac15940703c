example = match(r"```julia\n(.*?)```"s, read(joinpath(pkgdir(Posenc), "README.md"), String))[1]
sandbox = Module()
include_string(sandbox, example)
written = dropdims(any(!iszero, @invokelatest(sandbox.cache); dims = (1, 2)); dims = (1, 2, 4))
@test findall(written) == [6, 34]

# Pkg.add takes the whole repository as the package, for the sake of the C sources, and looks here.
Base.include(@__MODULE__, "../bindings/julia/src/Posenc.jl")

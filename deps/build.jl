# Run by Julia's Pkg.add and Pkg.build: compiles the libraries into deps/usr.
isnothing(Sys.which("cmake")) && error("Building Posenc needs CMake 3.21, and GCC or Clang.")

mktempdir() do build
    cuda = get(ENV, "POSENC_CUDA", "OFF")
    run(`cmake -S $(dirname(@__DIR__)) -B $build -DCMAKE_BUILD_TYPE=Release -DPOSENC_CUDA=$cuda
         -DCMAKE_INSTALL_PREFIX=$(joinpath(@__DIR__, "usr")) -DCMAKE_INSTALL_LIBDIR=lib`)
    run(`cmake --build $build --parallel $(Sys.CPU_THREADS)`)
    run(`cmake --install $build`)
end

# Under the stand-in for the CUDA driver, host arrays serve as device memory.
if haskey(ENV, "POSENC_STAND_IN_DRIVER")
    @test_fails :range "device" CudaRope(; device = 99, PLAIN...)
    rope = CudaRope(; PLAIN...)
    @test describe(rope).frequencies ≈ [1, 0.01]

    out, record = tokens(X, X), [Raw.posenc_cuda_fault()]
    parts = (RopePart(out, tokens(X, X); slots = [1, 99]),)
    launch = (fault = pointer(record), no_pointer_checks = true)
    @test_fails :invalid "dense array of Int64" apply!(rope, parts; offsets = 1:1, launch...)
    apply!(rope, parts; offsets = [1], launch...)
    @test near(out, [X; R])
    @test only(record) == Raw.posenc_cuda_fault(1, Raw.POSENC_CUDA_FAULT_SLOT, 0, 1, 99)
else
    @test "the stand-in for the CUDA driver is in use" skip = true
end

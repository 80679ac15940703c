"""
Bindings to libposenc, the positional encodings of transformers.

Names follow the C headers, which are the full reference. Positions, slots, heads and layers count
from 0, as they do there and in checkpoints.
"""
module Posenc

export Rope, Sinusoidal, Learned, Alibi, T5, Temperature, Rerope, Tables, ModelConfig, PosencError
export apply, apply!, apply_part!, export_tables!, move_rows!, norm_backward!, accumulate_gradient!
export rope_options, rope_slice_options, alibi_options, t5_options, temperature_options
export learned_options, sinusoidal_options, relative_options, Relative, RopePart, RopePlan, CudaRope
public Raw, describe, dtype, families, resolve_isa, slopes, version, weights
public Segment, positions, reach, rows, resample, resample!, tower, towers, warnings
public Norm, Float8E4M3, Float8E5M2, Q8_0, Q4_0

include("raw/Raw.jl")
include("errors.jl")
include("lending.jl")
include("options.jl")
include("arrays.jl")
include("handles.jl")
include("calls.jl")
include("encodings.jl")
include("rope.jl")
include("parts.jl")
include("plan.jl")
include("cuda.jl")
include("rerope.jl")
include("weights.jl")
include("relative.jl")
include("config.jl")
include("segments.jl")

"The release of the library that is loaded."
function version()
    number = Raw.posenc_version()
    return VersionNumber(number ÷ 10000, number ÷ 100 % 100, number % 100)
end

"""
    resolve_isa(requested = :auto)

The instruction set that an encoding built with `isa = requested` would run on: `:portable`,
`:avx2`, `:avx512`, `:neon` or `:simd128`. Throws if this machine lacks it.
"""
function resolve_isa(requested::Symbol = :auto)
    resolved = Ref{Int32}()
    check(Raw.posenc_isa_resolve, encode(:isa, requested), resolved)
    return Symbol(unsafe_string(Raw.posenc_isa_name(resolved[])))
end

end

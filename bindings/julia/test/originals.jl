# Outputs and gradients that were recorded from the PyTorch modules that the library replaces.

cases = rows_of(`jq -rf $TESTING/originals.jq $TESTING/../../tests/data/originals.json`)
@test !isempty(cases)

for (variant, fields...) in cases
    batch, seq, dim, offset = parse.(Int, fields[1:4])
    base = parse(Float64, fields[5])
    ids, input, output, output_gradient, input_gradient =
        (Float32[parse(Float32, word) for word in split(field)] for field in fields[6:10])
    # The modules form their angles in float32, so their own error grows with the position.
    atol = 1e-5 + 2e-7 * (offset + seq)

    if variant in ("sinusoidal", "learned")
        table = variant == "learned" ? Learned(; dim) : Sinusoidal(; dim, base)
        @test near(apply!(blank(dim, seq, batch), table, nothing; offset), output; atol)
        continue
    end
    rope = Rope(; layout = Symbol("compat_", variant), dim, base)
    for (operation, from, expected) in
        [(:forward, input, output), (:backward, output_gradient, input_gradient)]
        call = (; offset, operation, ids = isempty(ids) ? nothing : ids)
        @test near(apply(rope, reshape(from, dim, 1, seq, batch); call...), expected; atol)
    end
end

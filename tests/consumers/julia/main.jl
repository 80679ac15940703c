using Posenc

tokens, prefill, heads, dim = 8, 5, 2, 64
query = Float32[(i - 50) / 16 for i in 0:(heads * dim - 1)]
q = repeat(reshape(query, dim, heads), 1, 1, tokens, 1)

rope = Rope(; rope_options(ModelConfig(ARGS[1]), 0)...)
apply!(rope, view(q, :, :, 1:prefill, :))
for token in (prefill + 1):tokens
    apply!(rope, view(q, :, :, token:token, :); offset = token - 1)
end

for token in eachslice(q; dims = 3)
    println(join(string(reinterpret(UInt32, value); base = 16, pad = 8) for value in token))
end

import sys

import numpy as np
import posenc

TOKENS, PREFILL, HEADS, DIM = 8, 5, 2, 64
query = (np.arange(HEADS * DIM, dtype=np.float32) - 50) / 16
q = np.tile(query.reshape(HEADS, DIM), (TOKENS, 1, 1))

rope = posenc.Rope(**posenc.Config.load(sys.argv[1]).rope_options(0))
q[:PREFILL] = rope.apply(q[:PREFILL], dims="shd")
for token in range(PREFILL, TOKENS):
    q[token : token + 1] = rope.apply(q[token : token + 1], dims="shd", offset=token)

for row in q.view(np.uint32):
    print("".join(f"{bits:08x}" for bits in row.flat))

# Flattens tests/data/originals.json for languages without a JSON reader: a line for each case,
# with tabs between its fields and spaces between the numbers of an array.
.[]
| [.variant, .batch, .seq, .dim, .offset, .base,
   (.ids, .input, .output, .output_gradient, .input_gradient | . // [] | join(" "))]
| @tsv

# Prints Python's constants, its spelling of each enumeration, and the keywords of each handle.

# Each enumeration that is spelled as strings, and the name of the field that takes it.
def enums: {
    isas: "isa", operations: "operation", layouts: "layout", scalings: "scaling",
    axis_layouts: "axis_layout", table_columns: "columns", table_rows: "rows", orders: "order",
    interpolations: "interpolation", temperature_formulas: "formula", rerope_parts: "part",
    norm_kinds: "norm_kind", segment_kinds: "segment_kind", cuda_causes: "cause",
    encodings: "encoding", relative_maps: "map", relative_beyonds: "beyond"
};
def flags: "float32_angles", "no_truncate", "zero_pad", "bidirectional", "has_padding",
    "align_corners", "antialias", "separate_axes", "reversed";
def required: "rope_options.layout", "rope_options.dim", "sinusoidal_options.dim",
    "temperature_options.formula", "rerope_options.rope", "rerope_options.window";

def bare: ltrimstr("posenc_");
def camel: bare | split("_") | map((.[:1] | ascii_upcase) + .[1:]) | add;
def spelled: .[] | select(.type == "enum") | .name = enums[.name | bare] | select(.name)
    | .fields[].name |= (sub("^POSENC_(CUDA_)?[A-Z]+_"; "") | ascii_downcase | tojson);

def annotation:
    if .name == "axes" then "list[RelativeAxis]"
    elif .ctype.destination then
        .ctype.destination.name | {double: "Numbers", int32_t: "Integers"}[.] // camel | tojson
    elif .name | IN(enums[]) then .name | camel
    elif .name | IN(flags) then "bool"
    else {double: "float"}[.ctype.name] // "int"
    end;

"from typing import TYPE_CHECKING, Literal, Required, TypedDict",
"\nif TYPE_CHECKING:\n    from ._views import Integers, Numbers\n",
(.[] | select(.name | startswith("POSENC_")) | "\(.name) = \(.value)"),
(spelled | "\(.name | camel) = Literal[\([.fields[].name] | join(", "))]"),
"ENUMS: dict[str, dict[str, int]] = {",
(spelled | "\(.name | tojson): {\([.fields[] | "\(.name): \(.ctype.value)"] | join(", "))},"),
"}",
(.[] | select(.type == "struct" and (.name | test("_(options|axis)$"))) | .name as $name
 | "class \($name | camel)(TypedDict, total=False):",
   "    \"\"\"The fields of `\($name)`. As in C, zero asks for a default.\"\"\"",
   (.fields[] | select(.name | IN("size", "reserved", "pair_count", "count", "weights") | not)
    | if "\($name | bare).\(.name)" | IN(required) then "    \(.name): Required[\(annotation)]"
      else "    \(.name): \(annotation)"
      end))

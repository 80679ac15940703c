# Lets bindgen's structs grow without breaking a literal or a pattern. One of release 1.0 keeps that
# release's fields, and has a twin NAME_ex once it has more. Twins and later structs are
# non-exhaustive. A handle's struct can be neither copied nor sent.

BEGIN {
    split("call:slots rope_options:block_dim rope_info:pair_axes rope_tables:sin " \
          "sinusoidal_options:reserved learned_options:weights alibi_options:slopes " \
          "t5_options:weights temperature_options:beta rerope_options:rope config_info:family " \
          "config_layer_info:dim", ends)
    for (i in ends) {
        split(ends[i], words, ":")
        last_field["posenc_" words[1]] = words[2]
    }
}

function print_struct(attribute, name, fields) {
    printf "#[repr(C)]\n#[derive(Debug, Default, Copy, Clone)]\n%spub struct %s {\n%s}\n",
        attribute, name, fields
}

function print_opaque(name) {
    printf "#[repr(C)]\n#[derive(Debug)]\npub struct %s([u8; 0], Pinned);\n", name
}

function print_growing(name, fields,    first) {
    if (name in last_field) {
        match(fields, "pub " last_field[name] ": [^\n]*\n")
        first = substr(fields, 1, RSTART + RLENGTH - 1)
        print_struct("", name, first)
        if (first == fields) return
        name = name "_ex"
    }
    print_struct("#[non_exhaustive]\n", name, fields)
}

/^#\[repr\(C\)\]/ {
    head = $0 "\n"
    while ($2 != "struct" && (getline) > 0) head = head $0 "\n"
    name = $3
    for (fields = ""; (getline) > 0 && $0 != "}";) fields = fields $0 "\n"
    grows = fields ~ /^ *pub size: /
    if (grows) print_growing(name, fields)
    else if (fields ~ /^ *_unused: /) print_opaque(name)
    else print head fields "}"
    next
}

grows && /^impl Default/ {
    while ($0 != "}" && (getline) > 0) continue
    next
}

{ print }

END { print "type Pinned = std::marker::PhantomData<(*mut u8, std::marker::PhantomPinned)>;" }

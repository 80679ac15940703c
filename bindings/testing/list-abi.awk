# Turns the preprocessed headers into the C program that prints the listing of list-abi.sh.

# Splits "const double *slopes" or "char message[252]" into the globals `type` and `name`.
function split_declaration(text,    extent) {
    extent = match(text, /\[[0-9]+\]/) ? substr(text, RSTART, RLENGTH) : ""
    sub(/ *(\[[0-9]+\])? *$/, "", text)
    match(text, /[a-z0-9_]+$/)
    name = substr(text, RSTART)
    type = substr(text, 1, RSTART - 1) extent
    gsub(/ /, "", type)
    sub(/^const/, "const ", type)
}

function constant(id) {
    printf "printf(\"constant\\t%s\\t%%d\\n\", %s);\n", id, id
}

BEGIN {
    RS = ";"
    print "#include <posenc/config.h>\n#include <stdio.h>\nint main(void) {"
    constant("POSENC_VERSION")
}

/enum posenc_[a-z_]+ *\{/ {
    while (match($0, /POSENC_[A-Z0-9_]+/)) {
        id = substr($0, RSTART, RLENGTH)
        $0 = substr($0, RSTART + RLENGTH)
        constant(id)
    }
    next
}

/typedef struct posenc_[a-z0-9_]+ *\{/ {
    struct = $3
    printf "printf(\"struct\\t%s\\t%%zu\\t%%zu\\n\", sizeof(%s), _Alignof(%s));\n",
        struct, struct, struct
    sub(/.*\{/, "")
}

/\}/ { struct = "" }

struct != "" {
    split_declaration($0)
    printf "printf(\"field\\t%s\\t%s\\t%%zu\\t%s\\n\", offsetof(%s, %s));\n",
        struct, name, type, struct, name
}

/posenc_[a-z0-9_]+\(/ {
    sub(/__attribute__.*/, "")
    count = split($0, parts, /[(,)]/)
    split_declaration(parts[1])
    line = "function\\t" name "\\t" type
    for (i = 2; i < count; i++) {
        if (parts[i] != "void") {
            split_declaration(parts[i])
            line = line "\\t" type
        }
    }
    printf "puts(\"%s\");\n", line
}

END { print "return 0;\n}" }

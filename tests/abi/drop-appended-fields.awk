# Usage: awk -f drop-appended-fields.awk BASELINE CURRENT
# Prints CURRENT with each growing struct cut back to its size in BASELINE. abidiff's own rule for
# appended fields is not used, since it also hides other changes to the same struct.

function attribute(name) {
    if (!match($0, " " name "='[^']*'")) return ""
    return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

/<class-decl / { type = attribute("name"); bits = attribute("size-in-bits") + 0 }
/<data-member / { offset = attribute("layout-offset-in-bits") + 0 }

FNR == NR {
    if (/<var-decl name='size'/ && offset == 0) old_bits[type] = bits
    next
}

/<class-decl / && type in old_bits && bits > old_bits[type] {
    sub(/size-in-bits='[0-9]+'/, "size-in-bits='" old_bits[type] "'")
}
/<data-member / && type in old_bits && offset >= old_bits[type] { appended = 1 }
!appended { print }
/<\/data-member>/ { appended = 0 }

# Makes bindgen's growing structs non-exhaustive, so that a new field breaks no program, and has
# them derive Default. A handle's struct can be neither copied nor sent.

/^#\[repr\(C\)\]/ {
    head = $0 "\n"
    while ($2 != "struct" && (getline) > 0) head = head $0 "\n"
    name = $3
    for (fields = ""; (getline) > 0 && $0 != "}";) fields = fields $0 "\n"
    grows = fields ~ /^ *pub size: /
    if (grows) {
        print "#[repr(C)]\n#[derive(Debug, Default, Copy, Clone, PartialEq)]\n#[non_exhaustive]"
        print "pub struct " name " {\n" fields "}"
    } else if (fields ~ /^ *_unused: /) {
        print "#[repr(C)]\n#[derive(Debug)]\npub struct " name "([u8; 0], Pinned);"
    } else {
        print head fields "}"
    }
    next
}

grows && /^impl Default/ {
    while ($0 != "}" && (getline) > 0) continue
    next
}

{ print }

END { print "type Pinned = std::marker::PhantomData<(*mut u8, std::marker::PhantomPinned)>;" }

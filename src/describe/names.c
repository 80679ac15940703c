#include "describe/names.h"

#include <stdio.h>
#include <string.h>

penc_spelling penc_spell(penc_name name) {
    penc_spelling spelling;
    const int before = (int)strcspn(name.text, "#");
    const char *after = name.text + before + (name.text[before] == '#');
    if (name.index < 0 || !name.text[before]) {
        snprintf(spelling.text, sizeof spelling.text, "%.*s%s", before, name.text, after);
    } else {
        snprintf(spelling.text, sizeof spelling.text, "%.*s[%d]%s", before, name.text, name.index,
                 after);
    }
    return spelling;
}

/* Every function that takes a posenc_call and writes a view, behind one interface. */
#ifndef TESTS_CORE_ENTRIES_H
#define TESTS_CORE_ENTRIES_H

#include "fixtures.h"

/* Each entry takes the whole positions from 0 to below this. */
enum { ENTRY_POSITIONS = 48 };

struct entry {
    const char *name;
    posenc_status (*run)(const struct entry *entry, const posenc_tensor *in,
                         const posenc_tensor *out, const posenc_call *call);
    const void *handle;
    struct shape out; /* Of the float32 view that it writes, or adds to. */
    bool works_in_place, has_keys, has_slots;
    const struct encoder *encoder;
    posenc_tensor table; /* What the tables hold beside `out`. */
};

/* For inputs of this shape, on this instruction set. The list ends with an entry that has no name,
 * and lives until end_case(). `run` reports to last_error. */
const struct entry *new_entries(int32_t isa, struct shape in);

#endif

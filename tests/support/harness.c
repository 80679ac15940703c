#include "harness.h"

#include "guarded.h"

#include <stdio.h>
#include <stdlib.h>

int32_t isa_states[] = {POSENC_ISA_AUTO,   POSENC_ISA_PORTABLE, POSENC_ISA_AVX2,
                        POSENC_ISA_AVX512, POSENC_ISA_NEON,     POSENC_ISA_SIMD128};

static char current_case[512];

static struct {
    void (*destroy)(void *);
    void *object;
} pending[256];
static size_t pending_count;

void *destroy_later(void (*destroy)(void *), void *object) {
    if (pending_count == COUNT_OF(pending)) {
        fail_at(HERE, "Too many live objects: call end_case() after each case.");
    }
    pending[pending_count].destroy = destroy;
    pending[pending_count++].object = object;
    return object;
}

void end_case(void) {
    while (pending_count > 0) {
        pending_count--;
        pending[pending_count].destroy(pending[pending_count].object);
    }
    current_case[0] = '\0';
    free_guarded_memory();
}

int finish_test(void **state) {
    (void)state;
    end_case();
    return 0;
}

int32_t require_isa(void **state) {
    int32_t isa = *(const int32_t *)*state;
    int32_t resolved = 0;
    posenc_status status = posenc_isa_resolve(isa, &resolved, NULL);
    if (status == POSENC_ERROR_UNSUPPORTED) {
        skip_because("this machine has no %s", posenc_isa_name(isa));
    }
    assert_int_equal(status, POSENC_OK);
    assert_int_equal(resolved, isa);
    return isa;
}

size_t available_isas(int32_t isas[LAST_ISA]) {
    size_t count = 0;
    for (int32_t isa = POSENC_ISA_PORTABLE; isa <= LAST_ISA; isa++) {
        if (posenc_isa_resolve(isa, &isas[count], NULL) == POSENC_OK) {
            count++;
        }
    }
    assert_true(count > 0);
    return count;
}

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void fail_at(struct site site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("%s%s\n", current_case[0] ? "\nIn the case: " : "", current_case);
    _fail(site.file, site.line);
    abort();
}

void skip_because(const char *format, ...) {
    va_list arguments;
    print_message("Skipped: ");
    va_start(arguments, format);
    vprint_message(format, arguments);
    va_end(arguments);
    print_message(".\n");
    skip();
    abort();
}

const char *data_path(const char *name) {
    static char path[4096];
    const char *directory = getenv("POSENC_TEST_DATA");
    snprintf(path, sizeof path, "%s/%s", directory ? directory : DEFAULT_DATA_DIRECTORY, name);
    return path;
}

/* Failures and their messages. The first fault sticks, so a caller checks only before it acts. */
#ifndef POSENC_CONFIG_FAULT_H
#define POSENC_CONFIG_FAULT_H

#include <posenc/common.h>
#include <stdbool.h>

#ifdef __GNUC__
#define PCFG_PRINTF(string, first) __attribute__((format(__printf__, string, first)))
#else
#define PCFG_PRINTF(string, first)
#endif

#define PCFG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The user's text, shortened and made safe to print. */
typedef struct {
    char text[80];
} pcfg_excerpt;

pcfg_excerpt pcfg_quote(const char *text);

/* Records a fault, unless there is one already. Returns false. */
bool pcfg_fail(posenc_error *fault, posenc_status status, const char *format, ...)
    PCFG_PRINTF(3, 4);

/* Ends a public call: hands any fault to the caller's `error`, which may be NULL. */
static inline posenc_status pcfg_report(const posenc_error *fault, posenc_error *error) {
    if (error && fault->status != POSENC_OK) {
        *error = *fault;
    }
    return fault->status;
}

static inline bool pcfg_is_given(const void *argument, const char *name, posenc_error *fault) {
    if (!argument) {
        pcfg_fail(fault, POSENC_ERROR_INVALID, "%s is NULL", name);
    }
    return argument != NULL;
}

/* The sizes that a growing struct had in its first release, and has now. */
typedef struct {
    size_t first, known;
} pcfg_sizes;

#define SIZES(type, last_at_first)                                                                 \
    ((pcfg_sizes){offsetof(type, last_at_first) + sizeof(((type *)0)->last_at_first), sizeof(type)})

/* Whether a growing struct is given, with a legal `size` and no unknown field set. */
bool pcfg_has_size(const void *target, pcfg_sizes sizes, const char *name, posenc_error *fault);

#endif

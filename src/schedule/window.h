/* ReRoPE's window, and the positions that stand in for the real ones beyond it. */
#ifndef PENC_SCHEDULE_WINDOW_H
#define PENC_SCHEDULE_WINDOW_H

#include <posenc/rerope.h>

typedef struct {
    double width;
    double leak; /* 0: none */
} penc_window;

/* `part` is one of #posenc_rerope_parts. */
static inline double penc_window_position(penc_window window, int32_t part, double position) {
    if (part == POSENC_REROPE_NEAR) {
        return position;
    }
    const double anchor = part == POSENC_REROPE_FAR_QUERY ? window.width : 0;
    return window.leak == 0 ? anchor : anchor + (position - anchor) / window.leak;
}

#endif

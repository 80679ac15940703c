/* Segments that are written in the tests. */
#ifndef TESTS_CONFIG_SEGMENTS_H
#define TESTS_CONFIG_SEGMENTS_H

#include "fixtures.h"

#define SEGMENT(kind, length, height, width, seconds)                                              \
    ((posenc_segment){sizeof(posenc_segment), kind, length, height, width, seconds})
#define TEXT(tokens) SEGMENT(POSENC_SEGMENT_TEXT, tokens, 0, 0, 0)
#define IMAGE(height, width) SEGMENT(POSENC_SEGMENT_IMAGE, 1, height, width, 0)
#define VIDEO(steps, height, width, seconds)                                                       \
    SEGMENT(POSENC_SEGMENT_VIDEO, steps, height, width, seconds)

/* Two arguments: an array, and its length. */
#define LIST(type, ...) (const type[]){__VA_ARGS__}, COUNT_OF(((const type[]){__VA_ARGS__}))
#define SEGMENTS(...) LIST(posenc_segment, __VA_ARGS__)

#define TYPE(family) "{'model_type': '" family "'}"
#define VISION(family, keys) OF(family, "'text_config': {}, 'vision_config': {" keys "}")
#define OMNI(family, keys)                                                                         \
    OF(family, "'thinker_config': {'text_config': {'head_dim': 128}" keys "}")
#define CLASS(name, keys) "{'_class_name': '" name "'" keys "}"

#endif

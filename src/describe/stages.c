#include "describe/stages.h"

#include <float.h>

#include "base/growing.h"
#include "describe/call.h"

#define FAIL_PART(status, format, ...)                                                             \
    PENC_FAIL(error, POSENC_ERROR_##status, "%s." format,                                          \
              penc_spell((penc_name){"parts#", index}).text, __VA_ARGS__)

#define TRY_FLAG(value, field)                                                                     \
    PENC_TRY((uint32_t)(value) <= 1                                                                \
                 ? POSENC_OK                                                                       \
                 : FAIL_PART(INVALID, field " is %" PRId32 "; it must be 0 or 1", value))

/* For a view that all tokens share. The caller checks its `dim`. */
PENC_INLINE posenc_status check_shared_view(const posenc_tensor *view, int role, penc_name name,
                                            const posenc_tensor *in, posenc_error *error) {
    PENC_TRY(penc_check_view(view, role, name, error));
    PENC_TRY_SIZE(view, name, batch, 1, "since all tokens share it", error);
    PENC_TRY_SIZE(view, name, seq, 1, "since all tokens share it", error);
    PENC_TRY_SIZE_OR_ONE(view, name, heads, in->heads, "the input's", error);
    return POSENC_OK;
}

PENC_INLINE posenc_status check_norm_view(const posenc_tensor *view, penc_name name,
                                          const posenc_tensor *in, posenc_error *error) {
    if (view) {
        PENC_TRY(check_shared_view(view, PENC_INPUT, name, in, error));
        PENC_TRY_SIZE(view, name, dim, in->dim, "the input's", error);
    }
    return POSENC_OK;
}

static PENC_HOT posenc_status check_norm(const posenc_rope_part *part, int index,
                                         posenc_error *error) {
    const posenc_norm *norm = part->norm;
    if (norm->size != sizeof *norm) {
        PENC_TRY(penc_check_struct(norm, PENC_FIRST_SIZE(posenc_norm, after_rotation), sizeof *norm,
                                   penc_spell((penc_name){"parts#.norm", index}).text, error));
    }
    if (norm->kind != POSENC_NORM_RMS && norm->kind != POSENC_NORM_LAYER) {
        return FAIL_PART(INVALID,
                         "norm.kind is %" PRId32
                         "; it has no default, and must be POSENC_NORM_RMS or _LAYER",
                         norm->kind);
    }
    if (!(norm->epsilon >= 0 && norm->epsilon <= FLT_MAX)) {
        return FAIL_PART(INVALID,
                         "norm.epsilon is %g; it must be finite in float32, and not negative",
                         norm->epsilon);
    }
    if (!(fabs(norm->weight_offset) <= FLT_MAX)) {
        return FAIL_PART(INVALID, "norm.weight_offset is %g; it must be finite in float32",
                         norm->weight_offset);
    }
    if (norm->weight_offset != 0 && !norm->weight) {
        return FAIL_PART(INVALID, "norm.weight_offset is %g, but there is no weight to add it to",
                         norm->weight_offset);
    }
    TRY_FLAG(norm->across_heads, "norm.across_heads");
    TRY_FLAG(norm->after_rotation, "norm.after_rotation");
    PENC_TRY(
        check_norm_view(norm->weight, (penc_name){"parts#.norm.weight", index}, &part->in, error));
    return check_norm_view(norm->bias, (penc_name){"parts#.norm.bias", index}, &part->in, error);
}

posenc_status penc_check_norm(const posenc_norm *norm, const posenc_tensor *in,
                              posenc_error *error) {
    return check_norm(&(posenc_rope_part){.in = *in, .norm = norm}, -1, error);
}

static posenc_status check_scales(const posenc_tensor *scales, int role, penc_name name,
                                  const posenc_tensor *values, posenc_error *error) {
    const penc_dtype *type = &penc_dtypes[values->dtype];
    if (!penc_takes_scales(values->dtype)) {
        return PENC_INVALID(error, "%s is set for %s; only fp8 and int8 have a scale for each head",
                            penc_spell(name).text, type->name);
    }
    PENC_TRY(penc_check_view(scales, role, name, error));
    PENC_TRY_SIZE(scales, name, batch, values->batch, "as in the view that it scales", error);
    PENC_TRY_SIZE(scales, name, seq, values->seq, "as in the view that it scales", error);
    PENC_TRY_SIZE(scales, name, heads, values->heads, "as in the view that it scales", error);
    PENC_TRY_SIZE(scales, name, dim, 1, "since a head has one scale", error);
    return POSENC_OK;
}

static posenc_status check_fixed_scales(const penc_part *part, posenc_error *error) {
    const posenc_tensor *scales = part->newer->fixed_scales;
    const penc_name name = {"parts#.fixed_scales", part->index};
    if (penc_load_scales(part) == part->fields->in_scales &&
        penc_store_scales(part) == part->fields->out_scales) {
        return PENC_INVALID(error,
                            "%s is set, but neither view is fp8 or int8 without scales of its own",
                            penc_spell(name).text);
    }
    PENC_TRY(check_shared_view(scales, PENC_FLOAT32, name, part->in, error));
    PENC_TRY_SIZE_OR_ONE(scales, name, dim, part->in->dim, "the input's", error);
    return POSENC_OK;
}

static PENC_NOINLINE posenc_status check_newer_fields(const penc_part *whole, posenc_error *error) {
    const posenc_rope_part *part = whole->newer;
    const int index = whole->index;
    TRY_FLAG(part->power_of_two_scales, "power_of_two_scales");
    if (part->reserved_pointer || part->reserved) {
        return FAIL_PART(INVALID, "%s is set; it must be zero",
                         part->reserved_pointer ? "reserved_pointer" : "reserved");
    }
    /* A larger scale would be raised to an infinite power of two. */
    if (!(part->least_scale >= 0 && part->least_scale <= 0x1p127)) {
        return FAIL_PART(INVALID, "least_scale is %g; it must be from 0 to 2^127",
                         part->least_scale);
    }
    if ((part->least_scale != 0 || part->power_of_two_scales) && !part->out_scales) {
        return FAIL_PART(INVALID, "%s is set, but there are no out_scales for it to change",
                         part->power_of_two_scales ? "power_of_two_scales" : "least_scale");
    }
    return part->fixed_scales ? check_fixed_scales(whole, error) : POSENC_OK;
}

PENC_HOT posenc_status penc_check_stages(const penc_part *whole, bool rotates, int32_t operation,
                                         posenc_error *error) {
    const posenc_rope_part *part = whole->fields;
    const int index = whole->index;
    TRY_FLAG(part->paged, "paged");
    TRY_FLAG(part->no_rotation, "no_rotation");
    const int32_t width = part->hadamard;
    if (width != 0 && (width < 0 || width & (width - 1) || part->in.dim & (width - 1))) {
        return FAIL_PART(INVALID,
                         "hadamard is %" PRId32
                         "; it must be 0, or a power of two that divides dim, %" PRId64,
                         width, part->in.dim);
    }
    /* The inverse needs the reciprocal in float32 too. */
    if (part->scale != 0 && !(fabs(part->scale) >= FLT_MIN && fabs(part->scale) <= 1 / FLT_MIN)) {
        return FAIL_PART(INVALID, "scale is %g; it must be 0, or from 2^-126 to 2^126 in magnitude",
                         part->scale);
    }
    if (part->norm) {
        PENC_TRY(check_norm(part, index, error));
    }
    if (part->in_scales) {
        PENC_TRY(check_scales(part->in_scales, PENC_FLOAT32, (penc_name){"parts#.in_scales", index},
                              &part->in, error));
    }
    if (part->out_scales) {
        PENC_TRY(check_scales(part->out_scales, PENC_FLOAT32 | PENC_WRITTEN,
                              (penc_name){"parts#.out_scales", index}, &part->out, error));
    }
    const posenc_rope_part *newer = whole->newer;
    if (newer->fixed_scales || newer->reserved_pointer || newer->least_scale != 0 ||
        newer->power_of_two_scales | newer->reserved) {
        PENC_TRY(check_newer_fields(whole, error));
    }
    if (!part->in_scales != !part->out_scales && penc_is_in_place(whole)) {
        return FAIL_PART(INVALID, "%s_scales is NULL; in place, a part has both scales or neither",
                         part->in_scales ? "out" : "in");
    }
    /* Values that are int8 already, with no scales and no norm, are in the output's units. */
    const bool in_units = part->in.dtype == POSENC_I8 && !part->in_scales && !part->norm;
    if (part->out.dtype == POSENC_I8 && part->scale == 0 && !penc_store_scales(whole) &&
        !in_units) {
        return FAIL_PART(INVALID, "out is int8, %s",
                         "which would turn 0.4 into 0; give it scales, or a scale, which may be 1");
    }
    if (part->norm && operation != POSENC_OP_FORWARD) {
        return FAIL_PART(UNSUPPORTED, "norm is set, but %s is not defined for a norm",
                         penc_operation_name(operation));
    }
    if (operation == POSENC_OP_SHIFT && part->scale != 0 && part->scale != 1) {
        return FAIL_PART(UNSUPPORTED,
                         "scale is %g, but a shift keeps the scale that the keys have; leave it 0",
                         part->scale);
    }
    if (part->in.dim > PENC_MAX_STAGED_DIM &&
        penc_stages_of(whole, rotates, operation) & ~PENC_ROTATE) {
        return FAIL_PART(
            RANGE, "in.dim is %" PRId64 "; the limit is %d for more than a rotation or a copy",
            part->in.dim, PENC_MAX_STAGED_DIM);
    }
    return POSENC_OK;
}

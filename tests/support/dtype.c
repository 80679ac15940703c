#include "dtype.h"

#include <posenc/common.h>

#include <math.h>
#include <string.h>

const int32_t value_dtypes[] = {POSENC_F32, POSENC_F16, POSENC_BF16};

int64_t dtype_block(int32_t dtype) {
    return dtype == POSENC_Q8_0 || dtype == POSENC_Q4_0 ? 32 : 1;
}

size_t dtype_size(int32_t dtype) {
    static const size_t sizes[] = {0, 4, 2, 2, 4, 8, 8, 1, 1, 1, 34, 18};
    return sizes[dtype];
}

int64_t bytes_of(int32_t dtype, int64_t elements) {
    return (dtype_block(dtype) == 1 ? elements : elements / 32) * (int64_t)dtype_size(dtype);
}

const char *dtype_name(int32_t dtype) {
    static const char *const names[] = {"",    "f32",  "f16",  "bf16", "i32",  "i64",
                                        "f64", "e4m3", "e5m2", "i8",   "q8_0", "q4_0"};
    return names[dtype];
}

/* A 16-bit float: a sign, then an exponent, then a fraction. */
struct format {
    int fraction_bits;
    int min_exponent; /* Of the smallest normal number. */
    int infinity;
};

static struct format format_of(int32_t dtype) {
    return dtype == POSENC_F16 ? (struct format){10, -14, 0x7c00}
                               : (struct format){7, -126, 0x7f80};
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* The exponent that spaces the format's numbers around `value`. */
static int exponent_near(struct format format, double value) {
    return fabs(value) < power_of_two(format.min_exponent) ? format.min_exponent : ilogb(value);
}

static double decode(struct format format, uint16_t bits) {
    int magnitude = bits & 0x7fff;
    double value = magnitude == format.infinity ? (double)INFINITY : (double)NAN;
    if (magnitude < format.infinity) {
        int binade = magnitude >> format.fraction_bits;
        int doublings = binade ? binade - 1 : 0;
        value = (magnitude - (doublings << format.fraction_bits)) *
                power_of_two(format.min_exponent + doublings - format.fraction_bits);
    }
    return bits & 0x8000 ? -value : value;
}

static uint16_t encode(struct format format, double value) {
    int magnitude = isnan(value) ? 0x7fff : format.infinity;
    if (fabs(value) < power_of_two(2 - format.min_exponent)) {
        int exponent = exponent_near(format, value);
        double steps = rint(fabs(value) * power_of_two(format.fraction_bits - exponent));
        magnitude = ((exponent - format.min_exponent) << format.fraction_bits) + (int)steps;
    }
    return (uint16_t)(magnitude | (signbit(value) ? 0x8000 : 0));
}

double load_element(const void *element, int32_t dtype) {
    switch (dtype) {
    case POSENC_F32:
        return (double)*(const float *)element;
    case POSENC_F64:
        return *(const double *)element;
    case POSENC_I32:
        return *(const int32_t *)element;
    case POSENC_I64:
        return (double)*(const int64_t *)element;
    default:
        return decode(format_of(dtype), *(const uint16_t *)element);
    }
}

void store_element(void *element, int32_t dtype, double value) {
    switch (dtype) {
    case POSENC_F32:
        *(float *)element = (float)value;
        break;
    case POSENC_F64:
        *(double *)element = value;
        break;
    case POSENC_I32:
        *(int32_t *)element = (int32_t)llrint(value);
        break;
    case POSENC_I64:
        *(int64_t *)element = llrint(value);
        break;
    default:
        *(uint16_t *)element = encode(format_of(dtype), value);
    }
}

double round_to_dtype(int32_t dtype, double value) {
    if (dtype == POSENC_F16 || dtype == POSENC_BF16) {
        return decode(format_of(dtype), encode(format_of(dtype), value));
    }
    return dtype == POSENC_F64 ? value : dtype == POSENC_F32 ? (double)(float)value : rint(value);
}

double narrowing_error(int32_t dtype, double value) {
    if ((dtype != POSENC_F16 && dtype != POSENC_BF16) || !isfinite(value)) {
        return 0;
    }
    struct format format = format_of(dtype);
    return power_of_two(exponent_near(format, value) - format.fraction_bits - 1);
}

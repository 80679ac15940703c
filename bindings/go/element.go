package posenc

// #include <posenc/posenc.h>
import "C"

// Float16 holds the bits of an IEEE binary16 value.
type Float16 uint16

// BFloat16 holds the bits of a bfloat16 value.
type BFloat16 uint16

// Float8E4M3 holds the bits of OCP's 8-bit float that reaches 448.
type Float8E4M3 uint8

// Float8E5M2 holds the bits of OCP's 8-bit float that reaches 57,344.
type Float8E5M2 uint8

// Q8_0 is ggml's block of 32 values in 8 bits each. A [Shape] still counts values.
type Q8_0 struct {
	Scale  Float16
	Values [32]int8
}

// Q4_0 is ggml's block of 32 values in 4 bits each. A [Shape] still counts values.
type Q4_0 struct {
	Scale  Float16
	Values [16]uint8 // Byte j holds value j, and j + 16 above it, plus 8.
}

// Element is what a view holds. Values are float32, [Float16] or [BFloat16]; position ids are
// int32, int64, float32 or float64. The other types serve the parts of a fused step.
type Element interface {
	float32 | Float16 | BFloat16 | int32 | int64 | float64 | Float8E4M3 | Float8E5M2 | int8 | Q8_0 | Q4_0
}

func dtypeOf[T Element]() C.int32_t {
	switch any(*new(T)).(type) {
	case float32:
		return C.POSENC_F32
	case Float16:
		return C.POSENC_F16
	case BFloat16:
		return C.POSENC_BF16
	case int32:
		return C.POSENC_I32
	case int64:
		return C.POSENC_I64
	case Float8E4M3:
		return C.POSENC_F8_E4M3
	case Float8E5M2:
		return C.POSENC_F8_E5M2
	case int8:
		return C.POSENC_I8
	case Q8_0:
		return C.POSENC_Q8_0
	case Q4_0:
		return C.POSENC_Q4_0
	}
	return C.POSENC_F64
}

// blockLength returns the values in one element.
func blockLength(dtype C.int32_t) int {
	if dtype == C.POSENC_Q8_0 || dtype == C.POSENC_Q4_0 {
		return 32
	}
	return 1
}

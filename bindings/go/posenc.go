// Package posenc binds libposenc, the positional encodings of transformers.
//
// Names follow the C headers, which are the full reference, and zero is each option's default.
// Any number of goroutines may share a handle. A call that fails returns an [*Error] and has
// written nothing.
//
// A later release may add fields to any struct, and types to [Element]. So key your literals.
package posenc

// #cgo pkg-config: posenc
// #include <posenc/posenc.h>
import "C"

// Version returns the release of the library that is loaded, as major × 10000 + minor × 100 + patch.
func Version() int { return int(C.posenc_version()) }

// ISA is an instruction set. All give the same bits, but for the order of ReRoPE's sums.
type ISA int32

// The instruction sets.
const (
	ISAAuto     ISA = C.POSENC_ISA_AUTO // The best there is, capped by the POSENC_ISA variable.
	ISAPortable ISA = C.POSENC_ISA_PORTABLE
	ISAAVX2     ISA = C.POSENC_ISA_AVX2
	ISAAVX512   ISA = C.POSENC_ISA_AVX512
	ISANEON     ISA = C.POSENC_ISA_NEON
	ISASIMD128  ISA = C.POSENC_ISA_SIMD128
)

// String spells the instruction set as the POSENC_ISA variable does.
func (isa ISA) String() string { return C.GoString(C.posenc_isa_name(C.int32_t(isa))) }

// Resolve returns the instruction set that a handle created with this one would run on.
func (isa ISA) Resolve() (ISA, error) {
	var resolved C.int32_t
	var failure C.posenc_error
	err := toError(C.posenc_isa_resolve(C.int32_t(isa), &resolved, &failure), &failure)
	return ISA(resolved), err
}

// Package posenc binds libposenc, the positional encodings of transformers.
//
// Names follow the C headers, which are the full reference, and zero is each option's default.
// Any number of goroutines may share a handle. A call that fails returns an [*Error] and has
// written nothing.
//
// The types of release 1.0 never change. Where C has added to one, a type whose name ends in Ex
// embeds it and holds the rest. Those, and the other structs since, may grow: key their literals.
package posenc

// #cgo pkg-config: posenc
// #include <posenc/posenc.h>
import "C"

// Version returns the release of the library that is loaded, as major × 10000 + minor × 100 + patch.
func Version() int { return int(C.posenc_version()) }

// AllThreads, as the Threads of a handle's options, allows OpenMP's default number of threads.
//
// A handle uses one thread unless it is told otherwise, because OpenMP keeps a pool for each OS
// thread that calls it, and goroutines move between OS threads. Call a handle that has more from
// one goroutine that has called [runtime.LockOSThread].
const AllThreads = -1

func threads(option int) C.int32_t {
	switch option {
	case 0:
		return 1
	case AllThreads:
		return 0
	}
	return toInt32(option)
}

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

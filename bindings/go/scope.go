package posenc

// #include <posenc/posenc.h>
// #include <stdlib.h>
import "C"

import (
	"math"
	"runtime"
	"unsafe"

	"libposenc/posenc/internal/handle"
)

// A scope holds the arguments of one C call: it pins the caller's buffers, and keeps the structs
// that point to them in C memory. Were those structs in Go memory, cgo would search the whole
// allocation around each buffer for pointers, and panic on an array that is a field of a struct.
type scope struct {
	pinner  runtime.Pinner
	blocks  []unsafe.Pointer
	unused  []uint64 // the rest of the last block
	failure *C.posenc_error
}

// blockWords is enough for a call with a few views.
const blockWords = 120

// run calls function in a new scope, and turns its status into an error.
func run(function func(*scope) C.posenc_status) error {
	s := new(scope)
	defer s.release()
	s.failure = put(s, C.posenc_error{})
	return toError(function(s), s.failure)
}

func (s *scope) release() {
	for _, block := range s.blocks {
		C.free(block)
	}
	s.pinner.Unpin()
}

// use runs function on a handle's object, for a method that takes no [Call], and so no share.
func use[P any](h *handle.Handle[P], function func(*scope, P) C.posenc_status) error {
	return h.Use(func(object P) error {
		if h.Share() != (handle.Share{}) {
			return errorf(ErrInvalid, "a worker's handle serves only the methods that take a Call, such as ApplyEx")
		}
		return run(func(s *scope) C.posenc_status { return function(s, object) })
	})
}

// create runs a constructor. Its weights, if it has any, stay pinned until the handle is closed.
func create[P any](
	weights View, constructor func(*scope, *P) C.posenc_status, destroy func(P),
) (*handle.Handle[P], error) {
	var object P
	if err := run(func(s *scope) C.posenc_status { return constructor(s, &object) }); err != nil {
		return nil, err
	}
	pinner := new(runtime.Pinner)
	pinner.Pin(weights.buffer)
	return handle.New(object, func(object P) {
		destroy(object)
		pinner.Unpin()
	}), nil
}

// allocate returns zeroed C memory, which is not nil even if it is empty.
func allocate[T any](s *scope, count int) []T {
	words := max(1, (count*int(unsafe.Sizeof(*new(T)))+7)/8)
	if words > len(s.unused) {
		size := max(words, blockWords)
		block := C.malloc(C.size_t(size * 8))
		s.blocks = append(s.blocks, block)
		s.unused = unsafe.Slice((*uint64)(block), size)
	}
	memory := s.unused[:words]
	s.unused = s.unused[words:]
	clear(memory)
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), count)
}

// put copies a struct into C memory.
func put[T any](s *scope, value T) *T {
	pointer := &allocate[T](s, 1)[0]
	*pointer = value
	return pointer
}

// pin lends C a slice, as an array of the C type To. Only a nil slice gives NULL.
func pin[To, From any](s *scope, slice []From) *To {
	array := unsafe.Pointer(unsafe.SliceData(slice))
	s.pinner.Pin(array)
	return (*To)(array)
}

// pinOption is pin for an option, which an empty slice leaves out.
func pinOption[To, From any](s *scope, slice []From) *To {
	if len(slice) == 0 {
		return nil
	}
	return pin[To](s, slice)
}

// toInt32 saturates, so that a value that is too large is refused instead of wrapping round.
func toInt32(value int) C.int32_t {
	return C.int32_t(min(max(value, math.MinInt32), math.MaxInt32))
}

func toFlag(value bool) C.int32_t {
	if value {
		return 1
	}
	return 0
}

package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"libposenc/posenc/internal/mirror"
)

// A scope holds the arguments of a C call: it pins the caller's buffers, and keeps the structs that
// point to them in plain words. In typed memory cgo would follow those pointers, search the whole
// allocation around each buffer, and panic on an array that is a field of a struct.
type scope struct {
	pinner  runtime.Pinner
	pinned  []uintptr // the addresses that pin has pinned, in order
	block   []uint64
	used    int
	failure *C.posenc_error
}

var scopes = sync.Pool{New: func() any { return new(scope) }}

func newScope() *scope {
	s := scopes.Get().(*scope)
	s.pin(unsafe.Pointer(unsafe.SliceData(s.block)))
	s.failure = put(s, C.posenc_error{})
	return s
}

func (s *scope) release() {
	s.pinner.Unpin()
	s.used, s.pinned = 0, s.pinned[:0]
	scopes.Put(s)
}

// pin skips a buffer that is among the last 16, since a second pin costs far more than the first.
func (s *scope) pin(buffer unsafe.Pointer) {
	if recent := s.pinned[max(len(s.pinned)-16, 0):]; buffer != nil && !slices.Contains(recent, uintptr(buffer)) {
		s.pinned = append(s.pinned, uintptr(buffer))
		s.pinner.Pin(buffer)
	}
}

// run calls function in a scope of its own, and turns its status into an error.
func run(function func(*scope) C.posenc_status) error {
	s := newScope()
	defer s.release()
	return toError(function(s), s.failure)
}

// allocate returns zeroed and pinned memory, which is not nil even if it is empty.
func allocate[T any](s *scope, count int) []T {
	words := (max(1, count)*int(unsafe.Sizeof(*new(T))) + 7) / 8
	if s.used+words > len(s.block) {
		s.block, s.used = make([]uint64, 2*(len(s.block)+words)), 0
		s.pinner.Pin(&s.block[0])
	}
	memory := s.block[s.used:][:words]
	s.used += words
	clear(memory)
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), count)
}

// put copies a struct into the scope.
func put[T any](s *scope, value T) *T {
	pointer := &allocate[T](s, 1)[0]
	*pointer = value
	return pointer
}

// pin lends C a slice, as an array of the C type To. Only a nil slice gives NULL.
func pin[To, From any](s *scope, slice []From) *To {
	array := unsafe.Pointer(unsafe.SliceData(slice))
	s.pin(array)
	return (*To)(array)
}

func toInt32(value int) C.int32_t { return C.int32_t(mirror.Int32(value)) }

func toFlag(value bool) C.int32_t {
	if value {
		return 1
	}
	return 0
}

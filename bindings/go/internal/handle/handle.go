// Package handle owns the C library's objects, so that no call can use one that has been freed.
package handle

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"unsafe"
)

// ErrClosed is returned by a handle that has been closed, or was never created.
var ErrClosed = errors.New("posenc: the handle is closed")

// Growing, as a struct's blank first field, rules out what a later field would break: unkeyed
// literals, conversions and ==. It takes no space.
type Growing [0]func()

// Share is the part of each call that one of several workers runs. Zero is the whole call.
type Share struct{ Worker, Workers int }

// Handle owns the object that a C pointer of type P points to.
type Handle[P any] struct {
	mutex   sync.RWMutex
	object  P
	destroy func(P)    // nil once closed
	whole   *Handle[P] // nil, or what owns the object
	share   Share
}

// New takes over object. Close calls destroy, or else the garbage collector does.
func New[P any](object P, destroy func(P)) *Handle[P] {
	h := &Handle[P]{object: object, destroy: destroy}
	runtime.SetFinalizer(h, (*Handle[P]).Close)
	return h
}

// Part returns a handle of an object that lives in this one's, and so closes with it.
func (h *Handle[P]) Part(object P) *Handle[P] {
	return &Handle[P]{object: object, destroy: func(P) {}, whole: h}
}

// ForWorker returns a handle of the same object that has a share, and closes with this one.
func (h *Handle[P]) ForWorker(worker, workers int) *Handle[P] {
	if h == nil {
		return nil
	}
	part := h.Part(h.object)
	part.share = Share{worker, workers}
	return part
}

// Share returns what [Handle.ForWorker] was given.
func (h *Handle[P]) Share() Share { return OrZero(h).share }

// OrZero returns the struct that holds a handle. A nil one becomes the zero one, which is closed.
func OrZero[T any](owner *T) *T {
	if owner == nil {
		return new(T)
	}
	return owner
}

// Use runs call, during which the object stays alive. Any number of calls may run at once.
func (h *Handle[P]) Use(call func(P) error) error {
	if h == nil {
		return ErrClosed
	}
	h.mutex.RLock()
	defer h.mutex.RUnlock()
	if h.destroy == nil {
		return ErrClosed
	}
	if h.whole != nil {
		return h.whole.Use(func(P) error { return call(h.object) })
	}
	return call(h.object)
}

// Close waits for the calls in progress, then frees the object. Closing again does nothing.
func (h *Handle[P]) Close() error {
	if h == nil {
		return nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.destroy != nil {
		h.destroy(h.object)
		h.destroy = nil
	}
	return nil
}

// CopyOut copies a C array that an object owns, since its handle may be closed at any time.
func CopyOut[To, From any](array *From, count int) []To {
	if array == nil {
		return nil
	}
	return slices.Clone(unsafe.Slice((*To)(unsafe.Pointer(array)), count))
}

// Package handle guards the C library's objects, so that no call can use one that has been freed.
package handle

import (
	"errors"
	"runtime"
	"sync"
)

// ErrClosed is returned by a handle that has been closed, or was never created.
var ErrClosed = errors.New("posenc: the handle is closed")

// Handle is the life of one object. A nil one is closed.
type Handle struct {
	mutex   sync.RWMutex
	destroy func()  // nil once closed
	whole   *Handle // nil, or what the object needs
}

// New returns a handle that is also closed once whole is, unless that is nil. Close calls destroy,
// or else the garbage collector does.
func New(whole *Handle, destroy func()) *Handle {
	h := &Handle{destroy: destroy, whole: whole}
	runtime.SetFinalizer(h, (*Handle).Close)
	return h
}

// Borrow returns a handle that closes with this one, and frees nothing itself.
func (h *Handle) Borrow() *Handle {
	if h == nil {
		return nil
	}
	return &Handle{destroy: func() {}, whole: h}
}

// Use runs call, during which the object stays alive. Any number of calls may run at once.
func (h *Handle) Use(call func() error) error {
	if h == nil {
		return ErrClosed
	}
	h.mutex.RLock()
	defer h.mutex.RUnlock()
	if h.destroy == nil {
		return ErrClosed
	}
	if h.whole != nil {
		return h.whole.Use(call)
	}
	return call()
}

// Close waits for the calls in progress, then frees the object. Closing again does nothing.
func (h *Handle) Close() error {
	if h == nil {
		return nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.destroy != nil {
		h.destroy()
		h.destroy = nil
	}
	return nil
}

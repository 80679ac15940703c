// Package handle guards the C library's objects, so that no call can use one that has been freed.
package handle

import (
	"errors"
	"runtime"
	"sync"
)

// ErrClosed is returned by a handle that has been closed, or was never created.
var ErrClosed = errors.New("posenc: the handle is closed")

// Handle tracks whether one object is still alive. A nil Handle is closed.
type Handle struct {
	mutex   sync.RWMutex
	destroy func()  // nil once closed
	parent  *Handle // nil, or another object that this one needs
}

// New returns a handle that is also closed once parent is, unless that is nil. Close calls destroy,
// or else the garbage collector does.
func New(parent *Handle, destroy func()) *Handle {
	h := &Handle{destroy: destroy, parent: parent}
	runtime.SetFinalizer(h, (*Handle).Close)
	return h
}

// Borrow returns a handle that closes with this one, and frees nothing itself.
func (h *Handle) Borrow() *Handle {
	if h == nil {
		return nil
	}
	return &Handle{destroy: func() {}, parent: h}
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
	if h.parent != nil {
		return h.parent.Use(call)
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

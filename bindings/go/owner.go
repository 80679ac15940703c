package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"reflect"

	"libposenc/posenc/internal/handle"
)

// An owner is what each encoding and plan is: one of the library's objects, which P points to.
type owner[P any] struct {
	handle          *handle.Handle
	object          P
	weights         View
	worker, workers int
}

// owns is the types that are defined as an owner.
type owns[P any] interface {
	~struct {
		handle          *handle.Handle
		object          P
		weights         View
		worker, workers int
	}
}

// of returns e's owner. That of a nil e is closed.
func of[E owns[P], P any](e *E) owner[P] {
	if e == nil {
		return owner[P]{}
	}
	return owner[P](*e)
}

// construct runs a constructor. All that its scope pins stays pinned until the result is closed.
func construct[E owns[P], P any](whole *handle.Handle, constructor func(*scope, *P) error, destroy func(P)) (*E, error) {
	s := newScope()
	var object P
	if err := constructor(s, &object); err != nil {
		s.release()
		return nil, err
	}
	e := E(owner[P]{object: object, handle: handle.New(whole, func() { destroy(object); s.release() })})
	return &e, nil
}

// create is construct for a constructor that takes options.
func create[E owns[P], P, Raw any](options any, constructor func(*scope, *Raw, *P) C.posenc_status, destroy func(P)) (*E, error) {
	return construct[E](nil, func(s *scope, object *P) error {
		raw, err := s.structs(reflect.TypeFor[Raw](), reflect.ValueOf(options))
		if err != nil {
			return err
		}
		return toError(constructor(s, (*Raw)(raw), object), s.failure)
	}, destroy)
}

// use runs function while the object is alive.
func (o owner[P]) use(function func(*scope, P) C.posenc_status) error {
	return o.handle.Use(func() error {
		return run(func(s *scope) C.posenc_status { return function(s, o.object) })
	})
}

// call is use with a call, once that is known to suit the views whose tokens it places.
func (o owner[P]) call(call *Call, placed []View, function func(*scope, P, *C.posenc_call) C.posenc_status) error {
	if err := call.check(placed); err != nil {
		return err
	}
	return o.use(func(s *scope, object P) C.posenc_status { return function(s, object, call.raw(s, o.worker, o.workers)) })
}

// weightsAs returns the weights as fill describes them.
func (o owner[P]) weightsAs(fill func(*scope, P, *C.posenc_tensor) C.posenc_status) (weights View, err error) {
	err = o.use(func(s *scope, object P) C.posenc_status {
		tensor := put(s, C.posenc_tensor{})
		status := fill(s, object, tensor)
		weights = o.weights.within(tensor)
		return status
	})
	return weights, err
}

func worker[E owns[P], P any](e *E, index, count int) *E {
	o := of(e)
	o.handle, o.worker, o.workers = o.handle.Borrow(), index, count
	encoding := E(o)
	return &encoding
}

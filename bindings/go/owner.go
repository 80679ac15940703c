package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"reflect"

	"libposenc/posenc/internal/handle"
)

// An owner holds one of the library's objects, which P points to. Each encoding and plan has one.
type owner[P any] struct {
	handle          *handle.Handle
	object          P
	weights         View
	worker, workers int
}

// owns is the types of the encodings and plans.
type owns[P any] interface{ ~struct{ owned owner[P] } }

// of returns e's owner, which is closed if e is nil. Promoted methods would panic on a nil e.
func of[E owns[P], P any](e *E) owner[P] {
	if e == nil {
		return owner[P]{}
	}
	return struct{ owned owner[P] }(*e).owned
}

// construct runs a constructor. All that its scope pins stays pinned until the result is closed.
func construct[E owns[P], P any](parent *handle.Handle, constructor func(*scope, *P) error, destroy func(P)) (*E, error) {
	s := newScope()
	var object P
	if err := constructor(s, &object); err != nil {
		s.release()
		return nil, err
	}
	return &E{owner[P]{object: object, handle: handle.New(parent, func() { destroy(object); s.release() })}}, nil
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

// keptWeights returns the view that the object was given as its weights.
func (o owner[P]) keptWeights() (View, error) {
	return o.weights, o.handle.Use(func() error { return nil })
}

// worker returns a copy of e that runs one portion of each call.
func worker[E owns[P], P any](e *E, index, count int) *E {
	o := of(e)
	o.handle, o.worker, o.workers = o.handle.Borrow(), index, count
	return &E{o}
}

package posenc

// #include <posenc/posenc.h>
import "C"

import "libposenc/posenc/internal/handle"

// T5Options describes T5's buckets. Weights is required.
type T5Options struct {
	Threads       int // Most threads for a call. 0: one. See [AllThreads].
	ISA           ISA
	Bidirectional bool  // True for an encoder, false for a decoder.
	Heads         int   // 0: those of Weights.
	Buckets       int   // 0: those of Weights.
	MaxDistance   int64 // 0: 128.
	Weights       View  // A [Matrix] of buckets × heads, which the handle keeps.
}

func (o *T5Options) raw(s *scope) *C.posenc_t5_options {
	return put(s, C.posenc_t5_options{
		size:          C.sizeof_posenc_t5_options,
		threads:       threads(o.Threads),
		isa:           C.int32_t(o.ISA),
		bidirectional: toFlag(o.Bidirectional),
		heads:         C.int64_t(o.Heads),
		buckets:       C.int64_t(o.Buckets),
		max_distance:  C.int64_t(o.MaxDistance),
		weights:       s.view(o.Weights),
	})
}

// T5 is a relative bias: a learned weight for each head and bucket of distances.
type T5 struct {
	handle  *handle.Handle[*C.posenc_t5]
	weights View
}

// NewT5 builds a relative bias.
func NewT5(o T5Options) (*T5, error) {
	h, err := create(o.Weights, func(s *scope, h **C.posenc_t5) C.posenc_status {
		return C.posenc_t5_create(o.raw(s), h, s.failure)
	}, func(h *C.posenc_t5) { C.posenc_t5_destroy(h) })
	if err != nil {
		return nil, err
	}
	return &T5{h, o.Weights}, nil
}

// Apply computes out = in + bias over scores, with the first query at offset and the first key at 0.
// The zero View as in gives the bias alone.
func (e *T5) Apply(in, out View, offset int64) error {
	return use(handle.OrZero(e).handle, func(s *scope, h *C.posenc_t5) C.posenc_status {
		return C.posenc_t5_apply(h, s.view(in), s.view(out), C.int64_t(offset), s.failure)
	})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *T5) ApplyEx(in, out View, call Call) error {
	return useWith(handle.OrZero(e).handle, &call, []View{out}, []View{out},
		func(s *scope, h *C.posenc_t5, call *C.posenc_call) C.posenc_status {
			return C.posenc_t5_apply_ex(h, s.view(in), s.view(out), call, s.failure)
		})
}

// Weights returns the view that every call reads. Update its [Buffer] only between calls.
func (e *T5) Weights() (View, error) {
	var tensor C.posenc_tensor
	err := use(handle.OrZero(e).handle, func(s *scope, h *C.posenc_t5) C.posenc_status {
		return C.posenc_t5_weights(h, &tensor, s.failure)
	})
	if err != nil {
		return View{}, err
	}
	return e.weights.part(tensor), nil
}

// AccumulateGradient adds the weights' gradient to weightsGradient, a float32 view of their shape.
// The call is that of the forward pass.
func (e *T5) AccumulateGradient(outGradient, weightsGradient View, call Call) error {
	return useWith(handle.OrZero(e).handle, &call, []View{outGradient}, []View{weightsGradient},
		func(s *scope, h *C.posenc_t5, call *C.posenc_call) C.posenc_status {
			from, to := s.view(outGradient), s.view(weightsGradient)
			return C.posenc_t5_accumulate_gradient(h, from, to, call, s.failure)
		})
}

// Close frees the handle, once the calls in progress have returned.
func (e *T5) Close() error { return handle.OrZero(e).handle.Close() }

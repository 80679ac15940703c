package posenc

// #include <posenc/posenc.h>
import "C"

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

// T5 is a relative bias: a learned weight for each head and bucket of distances.
type T5 struct{ owned owner[*C.posenc_t5] }

// NewT5 builds a relative bias.
func NewT5(o T5Options) (*T5, error) {
	e, err := create[T5](o, func(s *scope, raw *C.posenc_t5_options, h **C.posenc_t5) C.posenc_status {
		return C.posenc_t5_create(raw, h, s.failure)
	}, func(h *C.posenc_t5) { C.posenc_t5_destroy(h) })
	if err == nil {
		e.owned.weights = o.Weights
	}
	return e, err
}

// Apply computes out = in + bias over scores, with the first query at offset and the first key at 0.
// The zero View as in gives the bias alone.
func (e *T5) Apply(in, out View, offset int64) error {
	return e.ApplyEx(in, out, Call{Offset: offset})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *T5) ApplyEx(in, out View, call Call) error {
	return of(e).call(&call, []View{out}, func(s *scope, h *C.posenc_t5, call *C.posenc_call) C.posenc_status {
		return C.posenc_t5_apply_ex(h, s.view(in), s.view(out), call, s.failure)
	})
}

// Weights returns the view that every call reads. Update its [Buffer] only between calls.
func (e *T5) Weights() (View, error) { return of(e).keptWeights() }

// AccumulateGradient adds the weights' gradient to weightsGradient, a float32 view of their shape.
// The call is that of the forward pass.
func (e *T5) AccumulateGradient(outGradient, weightsGradient View, call Call) error {
	return of(e).call(&call, []View{outGradient}, func(s *scope, h *C.posenc_t5, call *C.posenc_call) C.posenc_status {
		from, to := s.view(outGradient), s.view(weightsGradient)
		return C.posenc_t5_accumulate_gradient(h, from, to, call, s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *T5) Close() error { return of(e).handle.Close() }

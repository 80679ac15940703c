package posenc

// #include <posenc/posenc.h>
import "C"

import "cmp"

// ReropeOptions describes ReRoPE. Rope and Window are required.
type ReropeOptions struct {
	Threads int // Most threads for a call. 0: one. See [AllThreads].
	ISA     ISA
	Window  int64       // The distance from which keys are far, in tokens.
	Leak    float64     // Divides the distance beyond the window. 0: far keys are at the window.
	Scale   float64     // Multiplies the scores. 0: 1.
	Rope    RopeOptions // The model's rotation. Its Threads and ISA are zero, or the same as these.
}

// Rerope gives the causal attention scores of ReRoPE and Leaky ReRoPE from unrotated Q and K.
type Rerope struct{ owned owner[*C.posenc_rerope] }

// NewRerope builds the encoding, copying the slices of its options.
func NewRerope(o ReropeOptions) (*Rerope, error) {
	o.Rope.Threads = cmp.Or(o.Rope.Threads, o.Threads)
	return create[Rerope](o, func(s *scope, raw *C.posenc_rerope_options, h **C.posenc_rerope) C.posenc_status {
		return C.posenc_rerope_create(raw, h, s.failure)
	}, func(h *C.posenc_rerope) { C.posenc_rerope_destroy(h) })
}

// Apply writes the scores of q against k, as batch × queries × heads × keys, with the first query
// at offset and the first key at 0.
func (e *Rerope) Apply(q, k, scores View, offset int64) error {
	return e.ApplyEx(q, k, scores, Call{Offset: offset})
}

// ApplyEx is Apply with queries and keys placed by call.
func (e *Rerope) ApplyEx(q, k, scores View, call Call) error {
	return of(e).call(&call, []View{q}, func(s *scope, h *C.posenc_rerope, call *C.posenc_call) C.posenc_status {
		return C.posenc_rerope_apply_ex(h, s.view(q), s.view(k), s.view(scores), call, s.failure)
	})
}

// ReropePart is one of the rotations that [Rerope.Rotate] gives.
type ReropePart int32

// A score is near q · near k within the window, and far q · far k beyond it.
const (
	ReropeNear     ReropePart = C.POSENC_REROPE_NEAR
	ReropeFarQuery ReropePart = C.POSENC_REROPE_FAR_QUERY
	ReropeFarKey   ReropePart = C.POSENC_REROPE_FAR_KEY
)

// Rotate rotates in for the caller's own matrix products, which are faster for a long prefill.
func (e *Rerope) Rotate(in, out View, part ReropePart, call Call) error {
	return of(e).call(&call, []View{in}, func(s *scope, h *C.posenc_rerope, call *C.posenc_call) C.posenc_status {
		return C.posenc_rerope_rotate(h, s.view(in), s.view(out), C.int32_t(part), call, s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Rerope) Close() error { return of(e).handle.Close() }

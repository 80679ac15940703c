package posenc

// #include <posenc/posenc.h>
import "C"

// AlibiOptions describes ALiBi's slopes. Heads is required.
type AlibiOptions struct {
	Threads   int // Most threads for a call. 0: one. See [AllThreads].
	ISA       ISA
	Heads     int       // Heads of the whole model.
	FirstHead int       // The model's head that a view's head 0 is.
	MaxBias   float64   // 0: 8.
	Scale     float64   // Multiplies each slope. 0: 1.
	Slopes    []float64 `count:"Heads"` // Nil, or the caller's own for each head of the whole model.
}

// Alibi is the bias -slope × |i - j| on the score of the query at i and the key at j.
type Alibi struct{ owned owner[*C.posenc_alibi] }

// NewAlibi builds the bias, copying the slopes.
func NewAlibi(o AlibiOptions) (*Alibi, error) {
	return create[Alibi](o, func(s *scope, raw *C.posenc_alibi_options, h **C.posenc_alibi) C.posenc_status {
		return C.posenc_alibi_create(raw, h, s.failure)
	}, func(h *C.posenc_alibi) { C.posenc_alibi_destroy(h) })
}

// Apply computes out = in + bias over scores, with the first query at offset and the first key at 0.
// The zero View as in gives the bias alone.
func (e *Alibi) Apply(in, out View, offset int64) error {
	return e.ApplyEx(in, out, Call{Offset: offset})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Alibi) ApplyEx(in, out View, call Call) error {
	return of(e).call(&call, []View{out}, func(s *scope, h *C.posenc_alibi, call *C.posenc_call) C.posenc_status {
		return C.posenc_alibi_apply_ex(h, s.view(in), s.view(out), call, s.failure)
	})
}

// Slopes fills slopes with those of the heads from FirstHead on, with Scale applied.
func (e *Alibi) Slopes(slopes []float64) error {
	return of(e).use(func(s *scope, h *C.posenc_alibi) C.posenc_status {
		return C.posenc_alibi_slopes(h, pin[C.double](s, slopes), C.size_t(len(slopes)), s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Alibi) Close() error { return of(e).handle.Close() }

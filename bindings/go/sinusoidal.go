package posenc

// #include <posenc/posenc.h>
import "C"

// Order says where the sines and cosines go.
type Order int32

// The orders.
const (
	OrderInterleaved Order = C.POSENC_ORDER_INTERLEAVED // The original Transformer.
	OrderSinCos      Order = C.POSENC_ORDER_SIN_COS     // Marian, Whisper, fairseq.
	OrderCosSin      Order = C.POSENC_ORDER_COS_SIN     // MusicGen.
)

// SinusoidalOptions describes a sinusoidal encoding. Dim is required.
type SinusoidalOptions struct {
	Threads        int // Most threads for a call. 0: one. See [AllThreads].
	ISA            ISA
	Order          Order
	Dim            int     // Channels of an embedding.
	Base           float64 // 0: 10,000.
	CachePositions int64   // Positions to precompute. 0: up to 4 MiB. Negative: none.
	ExponentShift  float64 // 1 for Whisper, fairseq and MusicGen.
	InputScale     float64 // Multiplies the input. 0: 1.
	ZeroPad        bool    // Ends an odd Dim in a zero instead of a sine, as fairseq does.

	PositionOffset  int64 // Added to each position. It is 2 for M2M100 and XGLM.
	PaddingPosition int64 // With HasPadding: the position, before that, whose encoding is zero.
	HasPadding      bool
	AxisCount       int     // Axes of a position. 0: as many as AxisDims, or one.
	AxisDims        []int32 `count:"AxisCount"` // The run of channels of each axis. None: equal widths.
}

// Sinusoidal adds sinusoids to embeddings.
type Sinusoidal struct{ owned owner[*C.posenc_sinusoidal] }

// NewSinusoidal builds a sinusoidal encoding.
func NewSinusoidal(o SinusoidalOptions) (*Sinusoidal, error) {
	return create[Sinusoidal](o, func(s *scope, raw *C.posenc_sinusoidal_options, h **C.posenc_sinusoidal) C.posenc_status {
		return C.posenc_sinusoidal_create(raw, h, s.failure)
	}, func(h *C.posenc_sinusoidal) { C.posenc_sinusoidal_destroy(h) })
}

// Apply computes out = in × InputScale + encoding, with each sequence's first token at offset.
// The zero View as in gives the encoding alone.
func (e *Sinusoidal) Apply(in, out View, offset int64) error {
	return e.ApplyEx(in, out, Call{Offset: offset})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Sinusoidal) ApplyEx(in, out View, call Call) error {
	return of(e).call(&call, []View{out}, func(s *scope, h *C.posenc_sinusoidal, call *C.posenc_call) C.posenc_status {
		return C.posenc_sinusoidal_apply_ex(h, s.view(in), s.view(out), call, s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Sinusoidal) Close() error { return of(e).handle.Close() }

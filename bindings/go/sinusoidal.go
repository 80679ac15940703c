package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"cmp"

	"libposenc/posenc/internal/handle"
)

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
}

// SinusoidalOptionsEx is all that describes a sinusoidal encoding.
type SinusoidalOptionsEx struct {
	_ handle.Growing
	SinusoidalOptions

	PositionOffset  int64 // Added to each position. It is 2 for M2M100 and XGLM.
	PaddingPosition int64 // With HasPadding: the position, before that, whose encoding is zero.
	HasPadding      bool
	AxisCount       int     // Axes of a position. 0: as many as AxisDims, or one.
	AxisDims        []int32 // The run of channels of each axis. None: equal shares.
}

func (o *SinusoidalOptionsEx) raw(s *scope) *C.posenc_sinusoidal_options {
	return put(s, C.posenc_sinusoidal_options{
		size:             C.sizeof_posenc_sinusoidal_options,
		threads:          threads(o.Threads),
		isa:              C.int32_t(o.ISA),
		order:            C.int32_t(o.Order),
		dim:              C.int64_t(o.Dim),
		base:             C.double(o.Base),
		cache_positions:  C.int64_t(o.CachePositions),
		exponent_shift:   C.double(o.ExponentShift),
		input_scale:      C.double(o.InputScale),
		zero_pad:         toFlag(o.ZeroPad),
		position_offset:  C.int64_t(o.PositionOffset),
		padding_position: C.int64_t(o.PaddingPosition),
		has_padding:      toFlag(o.HasPadding),
		axis_count:       toInt32(cmp.Or(o.AxisCount, len(o.AxisDims))),
		axis_dims:        pinOption[C.int32_t](s, o.AxisDims),
	})
}

// Sinusoidal adds sinusoids to embeddings.
type Sinusoidal struct {
	handle *handle.Handle[*C.posenc_sinusoidal]
}

// NewSinusoidal builds a sinusoidal encoding.
func NewSinusoidal(o SinusoidalOptions) (*Sinusoidal, error) {
	return NewSinusoidalEx(SinusoidalOptionsEx{SinusoidalOptions: o})
}

// NewSinusoidalEx is [NewSinusoidal] with every option.
func NewSinusoidalEx(o SinusoidalOptionsEx) (*Sinusoidal, error) {
	if err := checkPerAxis("AxisDims", o.AxisDims, o.AxisCount); err != nil {
		return nil, err
	}
	h, err := create(View{}, func(s *scope, h **C.posenc_sinusoidal) C.posenc_status {
		return C.posenc_sinusoidal_create(o.raw(s), h, s.failure)
	}, func(h *C.posenc_sinusoidal) { C.posenc_sinusoidal_destroy(h) })
	if err != nil {
		return nil, err
	}
	return &Sinusoidal{h}, nil
}

// Apply computes out = in × InputScale + encoding, with each sequence's first token at offset.
// The zero View as in gives the encoding alone.
func (e *Sinusoidal) Apply(in, out View, offset int64) error {
	return use(handle.OrZero(e).handle, func(s *scope, h *C.posenc_sinusoidal) C.posenc_status {
		return C.posenc_sinusoidal_apply(h, s.view(in), s.view(out), C.int64_t(offset), s.failure)
	})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Sinusoidal) ApplyEx(in, out View, call Call) error {
	return useWith(handle.OrZero(e).handle, &call, []View{out}, []View{out},
		func(s *scope, h *C.posenc_sinusoidal, call *C.posenc_call) C.posenc_status {
			return C.posenc_sinusoidal_apply_ex(h, s.view(in), s.view(out), call, s.failure)
		})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Sinusoidal) Close() error { return handle.OrZero(e).handle.Close() }

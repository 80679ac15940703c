package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"slices"
	"unsafe"
)

// Interpolation says how a table is resampled: the mode of PyTorch's interpolate.
type Interpolation int32

// The interpolations.
const (
	InterpolationNone     Interpolation = C.POSENC_INTERPOLATION_NONE     // The table is not a grid.
	InterpolationBilinear Interpolation = C.POSENC_INTERPOLATION_BILINEAR // SigLIP 2, Qwen3-VL.
	InterpolationBicubic  Interpolation = C.POSENC_INTERPOLATION_BICUBIC  // ViT, CLIP, DINOv2.
)

// LearnedOptions describes a learned table. Dim or Weights is required.
type LearnedOptions struct {
	Threads      int // Most threads for a call. 0: one. See [AllThreads].
	ISA          ISA
	RowOffset    int     // The row of position 0. It is 2 for OPT and RoBERTa.
	Dim          int     // Channels of an embedding. 0: those of Weights.
	MaxPositions int64   // Later positions are refused. 0: all of Weights, or 5,000 without them.
	InputScale   float64 // Multiplies the input. 0: 1.
	// A [Matrix] of rows × Dim, which the handle keeps. Without it the handle makes a float32 table
	// that starts as the default sinusoids.
	Weights View

	PaddingPosition int64 // With HasPadding: the position whose row gets no gradient.
	HasPadding      bool
	// With one, the table's last rows are a grid of patches, and any before are class tokens.
	Interpolation         Interpolation
	GridHeight, GridWidth int
	AlignCorners          bool // The centres of two grids' corner patches meet, instead of their outer edges.
	Antialias             bool // Widens the filter by the factor by which an axis shrinks, as in PyTorch.
}

// Learned adds the rows of a learned table to embeddings.
type Learned struct{ owned owner[*C.posenc_learned] }

// NewLearned builds a learned encoding.
func NewLearned(o LearnedOptions) (*Learned, error) {
	e, err := create[Learned](o, func(s *scope, raw *C.posenc_learned_options, h **C.posenc_learned) C.posenc_status {
		return C.posenc_learned_create(raw, h, s.failure)
	}, func(h *C.posenc_learned) { C.posenc_learned_destroy(h) })
	if err != nil {
		return nil, err
	}
	if e.owned.weights = o.Weights; o.Weights != (View{}) {
		return e, nil
	}
	// The library's own table moves into Go's memory, where slices of it can outlive the handle.
	defer e.Close()
	var table C.posenc_tensor
	C.posenc_learned_weights(e.owned.object, &table, nil)
	values := unsafe.Slice((*float32)(table.data), table.seq*table.dim)
	if o.Weights, err = NewView(slices.Clone(values), shapeOf(&table)); err != nil {
		return nil, err
	}
	return NewLearned(o)
}

// Apply computes out = in × InputScale + row, with each sequence's first token at offset.
// The zero View as in gives the rows alone.
func (e *Learned) Apply(in, out View, offset int64) error {
	return e.ApplyEx(in, out, Call{Offset: offset})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Learned) ApplyEx(in, out View, call Call) error {
	return of(e).call(&call, []View{out}, func(s *scope, h *C.posenc_learned, call *C.posenc_call) C.posenc_status {
		return C.posenc_learned_apply_ex(h, s.view(in), s.view(out), call, s.failure)
	})
}

// Weights returns the view that every call reads. Update its [Buffer] only between calls.
func (e *Learned) Weights() (View, error) { return of(e).keptWeights() }

// AccumulateGradient adds the weights' gradient to weightsGradient, a float32 view of their shape.
// The call is that of the forward pass.
func (e *Learned) AccumulateGradient(outGradient, weightsGradient View, call Call) error {
	return of(e).call(&call, []View{outGradient}, func(s *scope, h *C.posenc_learned, call *C.posenc_call) C.posenc_status {
		from, to := s.view(outGradient), s.view(weightsGradient)
		return C.posenc_learned_accumulate_gradient(h, from, to, call, s.failure)
	})
}

// Resample writes the table for another grid: a [Matrix] of the class tokens' rows, then height ×
// width resampled ones.
func (e *Learned) Resample(height, width int, out View) error {
	return of(e).use(func(s *scope, h *C.posenc_learned) C.posenc_status {
		return C.posenc_learned_resample(h, C.int64_t(height), C.int64_t(width), s.view(out), s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Learned) Close() error { return of(e).handle.Close() }

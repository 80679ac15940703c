package posenc

// #include <posenc/posenc.h>
import "C"

import "libposenc/posenc/internal/handle"

// Interpolation says how a table is resampled: the mode of PyTorch's interpolate.
type Interpolation int32

// The interpolations.
const (
	InterpolationNone     Interpolation = C.POSENC_INTERPOLATION_NONE     // The table is no grid.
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
}

// LearnedOptionsEx is all that describes a learned table.
type LearnedOptionsEx struct {
	_ handle.Growing
	LearnedOptions

	PaddingPosition int64 // With HasPadding: the position whose row gets no gradient.
	HasPadding      bool
	// With one, the table's last rows are a grid of patches, and any before are class tokens.
	Interpolation         Interpolation
	GridHeight, GridWidth int
	AlignCorners          bool // The centres of two grids' corner patches meet, instead of their outer edges.
	Antialias             bool // Widens the filter by the factor by which an axis shrinks, as in PyTorch.
}

func (o *LearnedOptionsEx) raw(s *scope) *C.posenc_learned_options {
	return put(s, C.posenc_learned_options{
		size:             C.sizeof_posenc_learned_options,
		threads:          threads(o.Threads),
		isa:              C.int32_t(o.ISA),
		row_offset:       toInt32(o.RowOffset),
		dim:              C.int64_t(o.Dim),
		max_positions:    C.int64_t(o.MaxPositions),
		input_scale:      C.double(o.InputScale),
		weights:          s.view(o.Weights),
		padding_position: C.int64_t(o.PaddingPosition),
		has_padding:      toFlag(o.HasPadding),
		interpolation:    C.int32_t(o.Interpolation),
		grid_height:      C.int64_t(o.GridHeight),
		grid_width:       C.int64_t(o.GridWidth),
		align_corners:    toFlag(o.AlignCorners),
		antialias:        toFlag(o.Antialias),
	})
}

// initialTable moves the table that the library would own into Go's memory, where the slices that
// callers take of it can outlive the handle.
func (o *LearnedOptionsEx) initialTable() (View, error) {
	var table []float32
	var shape Shape
	err := run(func(s *scope) C.posenc_status {
		var h *C.posenc_learned
		status := C.posenc_learned_create(o.raw(s), &h, s.failure)
		if status != C.POSENC_OK {
			return status
		}
		defer C.posenc_learned_destroy(h)
		tensor := put(s, C.posenc_tensor{})
		status = C.posenc_learned_weights(h, tensor, s.failure)
		shape = shapeOf(*tensor)
		table = handle.CopyOut[float32]((*C.float)(tensor.data), shape.Seq*shape.Dim)
		return status
	})
	if err != nil {
		return View{}, err
	}
	return NewView(table, shape)
}

// Learned adds the rows of a learned table to embeddings.
type Learned struct {
	handle  *handle.Handle[*C.posenc_learned]
	weights View
}

// NewLearned builds a learned encoding.
func NewLearned(o LearnedOptions) (*Learned, error) {
	return NewLearnedEx(LearnedOptionsEx{LearnedOptions: o})
}

// NewLearnedEx is [NewLearned] with every option.
func NewLearnedEx(o LearnedOptionsEx) (*Learned, error) {
	if o.Weights == (View{}) {
		table, err := o.initialTable()
		if err != nil {
			return nil, err
		}
		o.Weights = table
	}
	h, err := create(o.Weights, func(s *scope, h **C.posenc_learned) C.posenc_status {
		return C.posenc_learned_create(o.raw(s), h, s.failure)
	}, func(h *C.posenc_learned) { C.posenc_learned_destroy(h) })
	if err != nil {
		return nil, err
	}
	return &Learned{h, o.Weights}, nil
}

// Apply computes out = in × InputScale + row, with each sequence's first token at offset.
// The zero View as in gives the rows alone.
func (e *Learned) Apply(in, out View, offset int64) error {
	return use(handle.OrZero(e).handle, func(s *scope, h *C.posenc_learned) C.posenc_status {
		return C.posenc_learned_apply(h, s.view(in), s.view(out), C.int64_t(offset), s.failure)
	})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Learned) ApplyEx(in, out View, call Call) error {
	return useWith(handle.OrZero(e).handle, &call, []View{out}, []View{out},
		func(s *scope, h *C.posenc_learned, call *C.posenc_call) C.posenc_status {
			return C.posenc_learned_apply_ex(h, s.view(in), s.view(out), call, s.failure)
		})
}

// Weights returns the view that every call reads. Update its [Buffer] only between calls.
func (e *Learned) Weights() (View, error) {
	var tensor C.posenc_tensor
	err := use(handle.OrZero(e).handle, func(s *scope, h *C.posenc_learned) C.posenc_status {
		return C.posenc_learned_weights(h, &tensor, s.failure)
	})
	if err != nil {
		return View{}, err
	}
	return e.weights.part(tensor), nil
}

// AccumulateGradient adds the weights' gradient to weightsGradient, a float32 view of their shape.
// The call is that of the forward pass.
func (e *Learned) AccumulateGradient(outGradient, weightsGradient View, call Call) error {
	return useWith(handle.OrZero(e).handle, &call, []View{outGradient}, []View{weightsGradient},
		func(s *scope, h *C.posenc_learned, call *C.posenc_call) C.posenc_status {
			from, to := s.view(outGradient), s.view(weightsGradient)
			return C.posenc_learned_accumulate_gradient(h, from, to, call, s.failure)
		})
}

// Resample writes the table for another grid: a [Matrix] of the class tokens' rows, then height ×
// width resampled ones.
func (e *Learned) Resample(height, width int, out View) error {
	return use(handle.OrZero(e).handle, func(s *scope, h *C.posenc_learned) C.posenc_status {
		return C.posenc_learned_resample(h, C.int64_t(height), C.int64_t(width), s.view(out), s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Learned) Close() error { return handle.OrZero(e).handle.Close() }

package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"cmp"
	"math"
	"unsafe"
)

// NormKind says what a [Norm] divides by its root mean square. There is no default.
type NormKind int32

// The kinds of norm.
const (
	NormRMS   NormKind = C.POSENC_NORM_RMS   // The channels themselves.
	NormLayer NormKind = C.POSENC_NORM_LAYER // The channels less their mean.
)

// Norm is a norm over the channels of each head.
type Norm struct {
	Kind          NormKind
	Epsilon       float64 // Added to the mean square or the variance.
	Weight, Bias  View    // None, or 1 × 1 × (1 or heads) × dim.
	WeightOffset  float64 // Added to Weight: 1 in Gemma.
	AcrossHeads   bool    // One norm over all of a token's heads, as in OLMo 2.
	AfterRotation bool    // As in Llama 4 and Hunyuan.
}

func (n *Norm) raw(s *scope) *C.posenc_norm {
	if n == nil {
		return nil
	}
	return put(s, C.posenc_norm{
		size:           C.sizeof_posenc_norm,
		kind:           C.int32_t(n.Kind),
		epsilon:        C.double(n.Epsilon),
		weight:         s.view(n.Weight),
		bias:           s.view(n.Bias),
		weight_offset:  C.double(n.WeightOffset),
		across_heads:   toFlag(n.AcrossHeads),
		after_rotation: toFlag(n.AfterRotation),
	})
}

// RopePart is one input of a fused step, such as Q, K or V, its stages and its output.
// posenc/parts.h gives their order and their arithmetic.
type RopePart struct {
	In, Out    View    // They may be the same view.
	Slots      []int64 // Nil, or each token's row in Out; -1 skips the token.
	Paged      bool    // Out's Batch counts pages: slot s is row s % Seq of page s / Seq.
	Norm       *Norm
	NoRotation bool    // As for V.
	Hadamard   int     // 0, or the width of the blocks to mix, which spreads outliers.
	Scale      float64 // Multiplies the result. 0: 1.
	// None, or a float32 scale for each head of an fp8 or int8 view, in its shape with a Dim of 1.
	InScales, OutScales View
	LeastScale          float64 // With OutScales: a new scale below this is raised to it.
	PowerOfTwoScales    bool    // With OutScales: each is then raised to a power of two.
	FixedScales         View    // None, or calibrated float32 scales: 1 × 1 × (1 or heads) × (1 or dim).
	// 0, or that view is a cache that keeps channels in runs of so many: BSHD(pages, heads, dim/run,
	// rows*run). The run is x in vLLM's keys, and 1 in transposed values.
	InRun, OutRun int
}

// ApplyParts is the fused step: it norms, rotates, quantises and stores parts of the same tokens in
// one pass.
func (e *Rope) ApplyParts(parts []RopePart, call Call) error {
	if err := checkParts(parts, &call, false); err != nil {
		return err
	}
	return of(e).call(&call, nil, func(s *scope, h *C.posenc_rope, call *C.posenc_call) C.posenc_status {
		return C.posenc_rope_apply_parts(h, s.parts(parts), C.size_t(len(parts)), call, s.failure)
	})
}

// MoveRows moves row from[i] to row to[i] of each part's cache, for each i in turn, and shifts the
// parts that rotate by the call's distance. Each part is in place and has no slots.
func (e *Rope) MoveRows(parts []RopePart, from, to []int64, call Call) error {
	call.Operation = OpShift
	if err := cmp.Or(checkLength("to", len(to), len(from), "as many as from"), checkParts(parts, &call, true)); err != nil {
		return err
	}
	return of(e).call(&call, nil, func(s *scope, h *C.posenc_rope, call *C.posenc_call) C.posenc_status {
		return C.posenc_rope_move_rows(h, s.parts(parts), C.size_t(len(parts)),
			pin[C.int64_t](s, from), pin[C.int64_t](s, to), C.size_t(len(from)), call, s.failure)
	})
}

// NormBackward replaces the float32 gradient of a norm's result with the gradient of in, the norm's
// input. It adds to weight and bias, which are each none or float32 of 1 × 1 × heads × dim.
func (e *Rope) NormBackward(norm Norm, in, gradient, weight, bias View) error {
	if of(e).workers != 0 {
		return errorf(ErrUnsupported, "workers cannot divide NormBackward; call it once, on the rope itself")
	}
	return of(e).use(func(s *scope, h *C.posenc_rope) C.posenc_status {
		return C.posenc_rope_norm_backward(h, norm.raw(s), s.view(in), s.view(gradient),
			s.view(weight), s.view(bias), s.failure)
	})
}

// checkParts refuses runs, slots and offsets that C would read beyond their ends. For moves of rows,
// all the pages of a cache are one sequence.
func checkParts(parts []RopePart, call *Call, moves bool) error {
	splits := func(v *View, run int) bool { return run < 0 || run > 0 && v.shape.Dim%run != 0 }
	for i := range parts {
		part := &parts[i]
		if splits(&part.In, part.InRun) || splits(&part.Out, part.OutRun) {
			return errorf(ErrInvalid, "parts[%d] has the runs %d and %d; each must divide its view's Dim", i, part.InRun, part.OutRun)
		}
		placed, _ := part.In.byRows(part.InRun)
		if moves && part.Paged {
			placed.shape.Batch = 1
		}
		if err := cmp.Or(checkSlotCount("parts[%d].Slots", i, part.Slots, placed), call.check([]View{placed})); err != nil {
			return err
		}
	}
	return nil
}

// byRows describes a cache in runs by its rows and heads, and returns the stride of the runs too.
func (v View) byRows(run int) (View, C.int64_t) {
	if run == 0 {
		return v, 0
	}
	s := v.shape
	v.shape.Seq, v.shape.Heads, v.shape.Dim = s.Dim/run, s.Seq, min(s.Heads, math.MaxInt/run)*run
	v.shape.SeqStride, v.shape.HeadStride = run, s.SeqStride
	return v, C.int64_t(s.HeadStride)
}

func (s *scope) parts(parts []RopePart) *C.posenc_rope_part {
	raw := allocate[C.posenc_rope_part](s, len(parts))
	for i := range parts {
		part := &parts[i]
		in, inRunStride := part.In.byRows(part.InRun)
		out, outRunStride := part.Out.byRows(part.OutRun)
		raw[i] = C.posenc_rope_part{
			size:                C.sizeof_posenc_rope_part,
			paged:               toFlag(part.Paged),
			in:                  s.tensor(in),
			out:                 s.tensor(out),
			slots:               pin[C.int64_t](s, part.Slots),
			norm:                part.Norm.raw(s),
			no_rotation:         toFlag(part.NoRotation),
			hadamard:            toInt32(part.Hadamard),
			scale:               C.double(part.Scale),
			out_scales:          s.view(part.OutScales),
			in_scales:           s.view(part.InScales),
			in_run:              C.int64_t(part.InRun),
			in_run_stride:       inRunStride,
			out_run:             C.int64_t(part.OutRun),
			out_run_stride:      outRunStride,
			fixed_scales:        s.view(part.FixedScales),
			least_scale:         C.double(part.LeastScale),
			power_of_two_scales: toFlag(part.PowerOfTwoScales),
		}
	}
	return unsafe.SliceData(raw)
}

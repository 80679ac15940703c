package posenc

// #include <posenc/posenc.h>
import "C"

import "unsafe"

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
}

// ApplyParts is the fused step: it norms, rotates, quantises and stores parts of the same tokens in
// one pass.
func (e *Rope) ApplyParts(parts []RopePart, call Call) error {
	if err := checkParts(parts, &call); err != nil {
		return err
	}
	return of(e).call(&call, nil, func(s *scope, h *C.posenc_rope, call *C.posenc_call) C.posenc_status {
		return C.posenc_rope_apply_parts(h, s.parts(parts), C.size_t(len(parts)), call, s.failure)
	})
}

// checkParts refuses slots and offsets that C would read beyond their ends.
func checkParts(parts []RopePart, call *Call) error {
	for i := range parts {
		if err := checkSlotCount("parts[%d].Slots", i, parts[i].Slots, parts[i].In); err != nil {
			return err
		}
		if err := call.check([]View{parts[i].In}); err != nil {
			return err
		}
	}
	return nil
}

func (s *scope) parts(parts []RopePart) *C.posenc_rope_part {
	raw := allocate[C.posenc_rope_part](s, len(parts))
	for i, part := range parts {
		raw[i] = C.posenc_rope_part{
			size:        C.sizeof_posenc_rope_part,
			paged:       toFlag(part.Paged),
			in:          s.tensor(part.In),
			out:         s.tensor(part.Out),
			slots:       pin[C.int64_t](s, part.Slots),
			norm:        part.Norm.raw(s),
			no_rotation: toFlag(part.NoRotation),
			hadamard:    toInt32(part.Hadamard),
			scale:       C.double(part.Scale),
			out_scales:  s.view(part.OutScales),
			in_scales:   s.view(part.InScales),
		}
	}
	return unsafe.SliceData(raw)
}

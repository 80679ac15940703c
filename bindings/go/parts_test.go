package posenc

import (
	"testing"

	. "libposenc/posenc/internal/testkit"
)

// applyPart runs one part at position 1.
func applyPart(part RopePart) error {
	return Must(NewRope(plain)).ApplyParts([]RopePart{part}, Call{Offset: 1})
}

func TestNormBackward(t *testing.T) {
	gradient, weight := rowOf[float32](27, 0, 0, 0), rowOf[float32](1, 1, 1, 1)
	norm := Norm{Kind: NormRMS, Epsilon: 1.5} // The root is 3.
	OK(t, Must(NewRope(plain)).NormBackward(norm, rowOf(x...), gradient, weight, View{}))
	holds(t, gradient, []float32{8.75, -0.5, -0.75, -1})
	holds(t, weight, []float32{10, 1, 1, 1})
}

func TestNorms(t *testing.T) {
	twos := rowOf[float32](2, 2, 2, 2)
	normed := func(in View, norm Norm) View {
		out := blank(in.Shape())
		OK(t, applyPart(RopePart{In: in, Out: out, Norm: &norm, NoRotation: !norm.AfterRotation}))
		return out
	}
	// These epsilons make the roots 3 and 2.
	holds(t, normed(rowOf(x...), Norm{Kind: NormRMS, Epsilon: 1.5, Weight: twos, WeightOffset: 1}), x)
	holds(t, normed(view(x, BSHD(1, 1, 2, 2)), Norm{Kind: NormRMS, Epsilon: 1.5, AcrossHeads: true}),
		[]float32{1. / 3, 2. / 3, 1, 4. / 3})
	holds(t, normed(rowOf(x...), Norm{Kind: NormLayer, Epsilon: 2.75, Bias: twos}),
		[]float32{1.25, 1.75, 2.25, 2.75})
	holds(t, normed(rowOf(x...), Norm{Kind: NormRMS, Epsilon: 1.5, Bias: twos, AfterRotation: true}),
		[]float32{r[0]/3 + 2, r[1]/3 + 2, r[2]/3 + 2, r[3]/3 + 2})
}

func TestHadamardScaleAndPages(t *testing.T) {
	pages := view(repeat(x, 4), BSHD(2, 2, 1, 4))
	part := RopePart{In: rowOf(x...), Out: pages, Paged: true, NoRotation: true, Hadamard: 4, Scale: 2}
	part.Slots = []int64{}
	Fails(t, applyPart(part), ErrInvalid, "parts[0].Slots has 0 entries, but needs 1 × 1")
	part.Slots = []int64{4}
	Fails(t, applyPart(part), ErrRange, "slot")
	part.Slots = []int64{2}
	OK(t, applyPart(part))
	holds(t, pages, x, x, []float32{10, -2, -4, 0}, x)
}

func stored[T Element](t *testing.T, part RopePart) []T {
	part.Out, part.NoRotation = rowOf(make([]T, 4)...), true
	OK(t, applyPart(part))
	return Buffer[T](part.Out)
}

func TestEightBitValuesAndTheirScales(t *testing.T) {
	Equal(t, stored[Float8E4M3](t, RopePart{In: rowOf(x...)}), []Float8E4M3{0x38, 0x40, 0x44, 0x48})
	Equal(t, stored[Float8E5M2](t, RopePart{In: rowOf(x...)}), []Float8E5M2{0x3c, 0x40, 0x42, 0x44})
	wide, scales := []float32{2, -4, 6, 254}, blank(Matrix(1, 1))
	values := stored[int8](t, RopePart{In: rowOf(wide...), OutScales: scales})
	Equal(t, values, []int8{1, -2, 3, 127})
	Equal(t, stored[float32](t, RopePart{In: rowOf(values...), InScales: scales}), wide)
}

func inLastBlock[T Element](t *testing.T, value float32) []T {
	shape := Matrix(2, 64)
	shape.Start = 32
	rows := view(make([]T, 5), shape)
	Fails(t, Err(rows.Narrow(AxisDim, 16, 48)), ErrInvalid, "split a block")
	last := Must(Must(rows.Narrow(AxisSeq, 1, 2)).Narrow(AxisDim, 32, 64))
	OK(t, applyPart(RopePart{In: rowOf(repeat([]float32{value}, 32)...), Out: last, NoRotation: true}))
	return Buffer[T](last)
}

func TestNarrowingFindsABlock(t *testing.T) {
	full := Q8_0{Scale: 0x3c00}
	for i := range full.Values {
		full.Values[i] = 127
	}
	Equal(t, inLastBlock[Q8_0](t, 127), []Q8_0{4: full})
	Equal(t, inLastBlock[Q4_0](t, -8), []Q4_0{4: {Scale: 0x3c00}})
}

func TestBlocksAreWholeAndInsideTheirBuffer(t *testing.T) {
	blocks := make([]Q8_0, 2, 100)
	OK(t, Err(NewView(blocks, Matrix(2, 32))))
	Fails(t, Err(NewView(blocks, Matrix(3, 32))), ErrRange, "64 elements")
	for _, shape := range []Shape{
		{Start: 16, Batch: 1, Seq: 1, Heads: 1, Dim: 32},
		{Batch: 1, Seq: 1, Heads: 1, Dim: 48},
		{Batch: 1, Seq: 2, Heads: 1, Dim: 32, SeqStride: 16},
	} {
		Fails(t, Err(NewView(blocks, shape)), ErrInvalid, "splits a block")
	}
}

func TestFixedLeastAndPowerOfTwoScales(t *testing.T) {
	Equal(t, stored[int8](t, RopePart{In: rowOf(x...), FixedScales: rowOf[float32](0.5)}), []int8{2, 4, 6, 8})
	part := RopePart{In: rowOf(x...), OutScales: blank(Matrix(1, 1)), LeastScale: 0.2, PowerOfTwoScales: true}
	Equal(t, stored[int8](t, part), []int8{4, 8, 12, 16})
	holds(t, part.OutScales, []float32{0.25})
}

func TestACacheInRunsIsStoredMovedAndRead(t *testing.T) {
	// 2 pages of 1 head, with 2 runs of 2 channels for each of 3 rows.
	rope, cache, zeros := Must(NewRope(plain)), view(make([]float32, 24), BSHD(2, 1, 2, 3*2)), make([]float32, 4)
	Fails(t, applyPart(RopePart{In: rowOf(x...), Out: cache, OutRun: 4}), ErrInvalid, "must divide")
	OK(t, applyPart(RopePart{In: rowOf(x...), Out: cache, OutRun: 2, Paged: true, Slots: []int64{1}, NoRotation: true}))

	parts, call := []RopePart{{In: cache, Out: cache, InRun: 2, OutRun: 2, Paged: true}}, Call{Offsets: []int64{1}}
	Fails(t, rope.MoveRows(parts, []int64{1}, nil, call), ErrInvalid, "to has 0")
	Fails(t, rope.MoveRows(parts, []int64{1}, []int64{6}, call), ErrRange, "to[0]")
	OK(t, rope.MoveRows(parts, []int64{1}, []int64{5}, call))
	holds(t, cache, zeros[:2], x[:2], zeros, x[2:], zeros[:2], zeros, r[:2], zeros, r[2:])
	read := blank(BSHD(2, 3, 1, 4))
	OK(t, applyPart(RopePart{In: cache, InRun: 2, Out: read, NoRotation: true}))
	holds(t, read, zeros, x, zeros, zeros, zeros, r)
}

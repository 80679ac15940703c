package posenc

import (
	"math"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestAViewMustFitItsBuffer(t *testing.T) {
	buffer := make([]float32, 24, 1000)
	OK(t, Err(NewView(buffer, BSHD(1, 2, 3, 4))))
	for _, change := range []func(*Shape){
		func(s *Shape) { s.Start = 1 },
		func(s *Shape) { s.Start = -1 },
		func(s *Shape) { s.Start = math.MaxInt },
		func(s *Shape) { s.Batch = 2 },
		func(s *Shape) { s.Batch, s.Seq = 0, -1 },
		func(s *Shape) { s.Dim = 5 },
		func(s *Shape) { s.HeadStride = 5 },
		func(s *Shape) { s.Start, s.SeqStride = 11, -12 },
		func(s *Shape) { s.SeqStride = math.MinInt },
		func(s *Shape) { s.Seq, s.SeqStride = 5, math.MaxInt/2+1 },
	} {
		shape := BSHD(1, 2, 3, 4)
		change(&shape)
		Fails(t, Err(NewView(buffer, shape)), ErrRange, "24 elements")
	}
}

func TestNarrowingFollowsANegativeStrideAndStaysInside(t *testing.T) {
	reversed := view(repeat(x, 3), Shape{Start: 8, Batch: 1, Seq: 3, Heads: 1, Dim: 4, SeqStride: -4})
	Fails(t, Err(reversed.Narrow(AxisSeq, 2, 4)), ErrRange, "view.seq, 3")
	Fails(t, Err(reversed.Narrow(AxisSeq, -1, 1)), ErrRange, "start is -1")
	Fails(t, Err(reversed.Narrow(5, 0, 1)), ErrInvalid, "axis")
	for _, start := range []int{2, 3} {
		part := Must(reversed.Narrow(AxisSeq, start, 3))
		OK(t, Must(NewRope(plain)).Apply(part, part, 1))
	}
	holds(t, reversed, r, x, x)
	Equal(t, Buffer[float64](reversed), nil)
}

func TestACallsArraysMustMatchItsViews(t *testing.T) {
	rope, sinusoidal := Must(NewRope(plain)), Must(NewSinusoidal(SinusoidalOptions{Dim: 4}))
	v := view(repeat(x, 4), BSHD(2, 2, 1, 4))
	for words, call := range map[string]Call{
		"Offsets has 0 entries, but needs 2":      {Offsets: []int64{}},
		"Offsets has 1 entries, but needs 2":      {Offsets: []int64{1}},
		"Offsets has 2 entries, but needs 3":      {Offsets: []int64{1, 1}, CuSeqlens: []int32{0, 1, 1, 2}},
		"CuSeqlens is empty":                      {CuSeqlens: []int32{}},
		"Slots has 2 entries, but needs 1":        {Slots: [][]int64{nil, nil}},
		"Slots[0] has 2 entries, but needs 2 × 2": {Slots: [][]int64{{0, 1}}},
		"ids":     {IDs: ids[int32](1, 2, 3)},
		"overlap": {IDs: ids(Buffer[float32](v)[14:]...)},
	} {
		Fails(t, rope.ApplyEx([]View{v}, []View{v}, call), ErrInvalid, words)
		Fails(t, sinusoidal.ApplyEx(v, v, call), ErrInvalid, words)
	}
	Fails(t, rope.ApplyEx([]View{v, v}, []View{v}, Call{}), ErrInvalid, "out has 1")
	Fails(t, rope.Apply(v, View{}, 1), ErrInvalid, "out")
	holds(t, v, repeat(x, 4))

	call := Call{Slots: [][]int64{{1}}}
	Fails(t, rope.ApplyEx([]View{rowOf(x...)}, []View{blank(Matrix(1, 4))}, call), ErrRange, "slot")
}

func TestOptionArraysMustHaveTheirLengths(t *testing.T) {
	for words, options := range map[string]RopeOptions{
		"pair_count":     {Scaling: ScalingExplicit, Frequencies: []float64{1}},
		"PairAxes has 1": {Scaling: ScalingExplicit, Frequencies: []float64{1, 1}, PairAxes: []int32{0}},
		"Sections has 2": {Sections: []int32{1, 1}, AxisCount: 3},
	} {
		options.Layout, options.Dim = LayoutHalf, 4
		Fails(t, Err(NewRope(options)), ErrInvalid, words)
		Fails(t, Err(NewRerope(ReropeOptions{Rope: options, Window: 4})), ErrInvalid, words)
	}
	Fails(t, Err(NewAlibi(AlibiOptions{Heads: 3, Slopes: []float64{1, 1}})), ErrInvalid, "Slopes has 2")
}

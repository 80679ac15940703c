package posenc

import (
	"math"
	"runtime"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestLayoutsPairTheirOwnChannels(t *testing.T) {
	holds(t, rotated(t, plain, x, 1), r)
	holds(t, rotated(t, RopeOptions{Layout: LayoutInterleaved, Dim: 4}, x, 1),
		[]float32{-1.14264, 1.922076, 2.959851, 4.0298})
	Fails(t, Err(NewRope(RopeOptions{Dim: 4})), ErrInvalid, "layout")
}

func TestPartialAndProportionalRotationsDiffer(t *testing.T) {
	head := []float32{1, 2, 3, 4, 5, 6, 7, 8}
	holds(t, rotated(t, RopeOptions{Layout: LayoutHalf, Dim: 8, RotaryDim: 4}, head, 1), r, head[4:])
	options := RopeOptions{Layout: LayoutHalf, Dim: 8, Scaling: ScalingProportional, Fraction: 0.5}
	holds(t, rotated(t, options, head, 1), []float32{-3.667053, 1.391008, 3, 4, 3.542983, 6.169692, 7, 8})
}

func TestFarPositionsAreExact(t *testing.T) {
	head, want := make([]float32, 128), make([]float32, 128)
	head[1], want[1], want[65] = 1, -0.956562, -0.29153
	holds(t, rotated(t, RopeOptions{Layout: LayoutHalf, Dim: 128}, head, 10_485_759), want)
}

func TestSixteenBitValuesKeepTheirPositions(t *testing.T) {
	rope, shape := Must(NewRope(RopeOptions{Layout: LayoutHalf, Dim: 2})), Matrix(2, 2)
	shape.Start = 1
	for _, in := range []View{
		view([]BFloat16{0, 0x3f80, 0, 0x3f80, 0}, shape),
		view([]Float16{0, 0x3c00, 0, 0x3c00, 0}, shape),
	} {
		out := blank(Matrix(2, 2))
		OK(t, rope.Apply(in, out, 256))
		holds(t, out, []float32{-0.039791, -0.999208, 0.819306, -0.573357})
	}
}

func TestIDsMayBeNegativeButNotEnormous(t *testing.T) {
	rope, in := Must(NewRope(plain)), []View{view(x, Shape{Batch: 1, Seq: 3, Heads: 1, Dim: 4})}
	for _, positions := range []View{ids[int32](-1, 0, 1), ids[int64](-1, 0, 1), ids[float64](-1, 0, 1)} {
		out := []View{blank(Matrix(3, 4))}
		OK(t, rope.ApplyEx(in, out, Call{IDs: positions}))
		Fails(t, rope.ApplyEx(in, out, Call{IDs: ids[int64](5, 5, math.MaxInt64)}), ErrRange, "position")
		holds(t, out[0], []float32{3.064715, 2.039899, 0.779436, 3.9798}, x, r)
	}
}

func TestFusedQTurnsInPlaceWhileKGoesToItsSlots(t *testing.T) {
	qkv, cache := view(repeat(x, 8), BSHD(2, 1, 4, 4)), view(make([]float32, 12), Matrix(3, 4))
	q, k := Must(qkv.Narrow(AxisHeads, 0, 2)), Must(qkv.Narrow(AxisHeads, 2, 3))
	call := Call{Offsets: []int64{1, 0}, Slots: [][]int64{nil, {2, 0}}}
	OK(t, Must(NewRope(plain)).ApplyEx([]View{q, k}, []View{q, cache}, call))
	holds(t, qkv, r, r, repeat(x, 6))
	holds(t, cache, x, make([]float32, 4), r)
}

func TestManyViewsGoInOneCall(t *testing.T) {
	var layers []View
	for range 40 {
		layers = append(layers, rowOf(repeat(r, 1)...))
	}
	OK(t, Must(NewRope(plain)).ApplyEx(layers, layers, Call{Operation: OpShift, Offset: -1}))
	for _, layer := range layers {
		holds(t, layer, x)
	}
}

func TestStridedAndPackedTokensArePlaced(t *testing.T) {
	rope := Must(NewRope(plain))
	keys := Must(view(repeat(x, 4), BSHD(1, 1, 2, 8)).Narrow(AxisDim, 0, 4))
	OK(t, rope.Apply(keys, keys, 1))
	holds(t, keys, r, x, r, x)

	headMajor := view(repeat(x, 4), BHSD(1, 2, 2, 4))
	OK(t, rope.Apply(headMajor, headMajor, 0))
	holds(t, headMajor, x, r, x, r)

	packed := []View{view(repeat(x, 3), Matrix(3, 4))}
	OK(t, rope.ApplyEx(packed, packed, Call{CuSeqlens: []int32{0, 1, 3}, Offsets: []int64{1, 0}}))
	holds(t, packed[0], r, x, r)
}

func describe(options RopeOptions) RopeInfo { return Must(Must(NewRope(options)).Describe()) }

func TestScalingsResolveToTheirFrequencies(t *testing.T) {
	yarn := RopeOptions{
		Layout: LayoutHalf, Dim: 64, Base: 150_000, Scaling: ScalingYaRN, Factor: 32, OriginalLength: 4096,
	}
	Ratio(t, describe(yarn).Frequencies[17], 2.279478e-4)
	yarn.NoTruncate = true
	Ratio(t, describe(yarn).Frequencies[17], 1.293187e-4)
	yarn.Factor, yarn.Mscale, yarn.MscaleAllDim = 40, 1, 1
	Ratio(t, describe(yarn).SoftmaxMultiplier, 1.873854)

	for length, want := range map[int64]float64{16: 0.01, 17: 0.0025} {
		info := describe(RopeOptions{
			Layout: LayoutHalf, Dim: 4, Scaling: ScalingLongRoPE, Factor: 4, OriginalLength: 16,
			ShortFactors: []float64{1, 1}, LongFactors: []float64{1, 4}, SequenceLength: length,
		})
		Ratio(t, info.Frequencies[1], want)
		Ratio(t, info.Amplitude, 1.224745)
	}
}

func TestAxesAreSharedOutByTheirLayout(t *testing.T) {
	options := RopeOptions{Layout: LayoutHalf, Dim: 16, AxisLayout: AxesSections, Sections: []int32{4, 2, 2}}
	Equal(t, describe(options).PairAxes, []int32{0, 0, 0, 0, 1, 1, 2, 2})
	options.AxisLayout = AxesCycled
	Equal(t, describe(options).PairAxes, []int32{0, 1, 2, 0, 1, 2, 0, 0})

	options = RopeOptions{Layout: LayoutHalf, Dim: 4, AxisLayout: AxesExplicit, AxisCount: 2, PairAxes: []int32{1, 0}}
	out, call := blank(Matrix(1, 4)), Call{IDs: view([]int32{0, 1}, BSHD(1, 1, 2, 1))}
	OK(t, Must(NewRope(options)).ApplyEx([]View{rowOf(x...)}, []View{out}, call))
	holds(t, out, []float32{r[0], x[1], r[2], x[3]})
}

func TestExportedTablesCanBeApplied(t *testing.T) {
	rope, in, out := Must(NewRope(plain)), []View{rowOf(x...)}, []View{blank(Matrix(1, 4))}
	tables := Tables{TablePerPair, TableByPosition, blank(Matrix(2, 2)), blank(Matrix(2, 2))}
	OK(t, rope.ExportTables(tables, Call{}))
	holds(t, tables.Sin, []float32{0, 0, 0.841471, 0.01})
	OK(t, rope.ApplyTables(in, out, tables, Call{Offset: 1}))
	Fails(t, rope.ApplyTables(in, out, tables, Call{Offset: 2}), ErrRange, "position")
	holds(t, out[0], r)
}

func TestAnInstructionSetCanBeChosen(t *testing.T) {
	Equal(t, describe(RopeOptions{Layout: LayoutHalf, Dim: 4, ISA: ISAPortable}).ISA.String(), "portable")
	Equal(t, describe(plain).ISA, Must(ISAAuto.Resolve()))
	foreign := ISANEON
	if runtime.GOARCH == "arm64" {
		foreign = ISAAVX2
	}
	Fails(t, Err(foreign.Resolve()), ErrUnsupported, foreign.String())
}

func TestFrequencyFactorsDivideEachPair(t *testing.T) {
	options := RopeOptions{Layout: LayoutHalf, Dim: 4, FrequencyFactors: []float64{1, 5}}
	Ratio(t, Must(Must(NewRope(options)).Describe()).Frequencies[1], 0.002)

	rerope, out := ReropeOptions{Window: 8, Rope: options}, blank(Matrix(1, 4))
	OK(t, Must(NewRerope(rerope)).Rotate(rowOf(x...), out, ReropeNear, Call{Offset: 1}))
	holds(t, out, []float32{r[0], 1.991996, r[2], 4.003992})

	options.PairAxes = []int32{0, 0, 0}
	Fails(t, Err(NewRope(options)), ErrInvalid, "FrequencyFactors has 2")
}

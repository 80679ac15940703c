package posenc

import (
	"math"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func counting(count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(i)
	}
	return values
}

func TestSinusoidsFollowTheirConvention(t *testing.T) {
	out := blank(Matrix(1, 4))
	whisper := Must(NewSinusoidal(SinusoidalOptions{Dim: 4, Order: OrderSinCos, ExponentShift: 1}))
	OK(t, whisper.Apply(View{}, out, 1))
	holds(t, out, []float32{0.841471, 0.0001, 0.540302, 1})
	scaled := Must(NewSinusoidal(SinusoidalOptions{Dim: 4, InputScale: 2}))
	OK(t, scaled.ApplyEx(rowOf(x...), out, Call{Offset: 1}))
	holds(t, out, []float32{2.841471, 4.540302, 6.01, 8.99995})
}

func TestLearnedRowsStartAtTheirOffset(t *testing.T) {
	learned := Must(NewLearned(LearnedOptions{RowOffset: 2, Weights: view(counting(514), Matrix(514, 1))}))
	out := blank(Matrix(2, 1))
	OK(t, learned.ApplyEx(View{}, out, Call{IDs: ids[int32](0, 511)}))
	Fails(t, learned.Apply(View{}, out, 511), ErrRange, "512")
	holds(t, out, []float32{2, 513})
}

func TestALearnedTableTakesATrainingStep(t *testing.T) {
	learned := Must(NewLearned(LearnedOptions{Dim: 4, MaxPositions: 2}))
	weights := Must(learned.Weights())
	gradient, out := make([]float32, 8), blank(Matrix(1, 4))
	OK(t, learned.AccumulateGradient(rowOf(x...), view(gradient, weights.Shape()), Call{}))
	for i, step := range gradient {
		Buffer[float32](weights)[i] -= step
	}
	OK(t, learned.Apply(View{}, out, 0))
	holds(t, out, []float32{-1, -1, -3, -3})
	OK(t, learned.Close())
	holds(t, weights, Buffer[float32](out), []float32{0.841471, 0.540302, 0.01, 0.99995})
}

func TestT5ReadsItsWeightsOnEveryCall(t *testing.T) {
	weights := Must(view(counting(9), Matrix(9, 1)).Narrow(AxisSeq, 1, 9))
	t5, out := Must(NewT5(T5Options{Bidirectional: true, Weights: weights})), blank(Matrix(1, 3))
	Equal(t, Must(t5.Weights()).Shape().Start, 1)
	// The query at 1 has the keys at 0, 1 and 2 in the buckets 1, 0 and 5.
	OK(t, t5.Apply(View{}, out, 1))
	holds(t, out, []float32{2, 1, 6})
	Buffer[float32](weights)[6] = -6
	OK(t, t5.ApplyEx(View{}, out, Call{Offset: 1}))
	holds(t, out, []float32{2, 1, -6})

	gradient := view(make([]float32, 8), Matrix(8, 1))
	OK(t, t5.AccumulateGradient(rowOf(x[:3]...), gradient, Call{Offset: 1}))
	holds(t, gradient, []float32{2, 1, 0, 0, 0, 3, 0, 0})
}

func TestAlibiBiasesAShardByDistance(t *testing.T) {
	alibi := Must(NewAlibi(AlibiOptions{Heads: 8, FirstHead: 1}))
	slopes, out := make([]float64, 2), blank(Matrix(1, 2))
	OK(t, alibi.Slopes(slopes))
	Equal(t, slopes, []float64{0.25, 0.125})
	OK(t, alibi.Apply(rowOf(x[:2]...), out, 2))
	holds(t, out, []float32{0.5, 1.75})

	own := Must(NewAlibi(AlibiOptions{Heads: 1, Slopes: []float64{3}}))
	OK(t, own.ApplyEx(View{}, out, Call{Offset: 6, KeyOffset: 1, KeyIDs: ids[int32](0, 4)}))
	holds(t, out, []float32{-15, -3})
}

func TestTemperatureScalesLateQueries(t *testing.T) {
	temperature := Must(NewTemperature(TemperatureOptions{Formula: TemperatureLogN, OriginalLength: 4}))
	out := blank(Matrix(1, 4))
	OK(t, temperature.Apply(rowOf(x...), out, 15))
	OK(t, temperature.ApplyEx(out, out, Call{Operation: OpInverse, Offset: 255}))
	holds(t, out, []float32{0.5, 1, 1.5, 2})
}

func TestReropeHoldsFarKeysAtTheWindow(t *testing.T) {
	far := x[0]*r[0] + x[1]*r[1] + x[2]*r[2] + x[3]*r[3]
	want, q, k := []float32{far, far, 30, float32(math.Inf(-1))}, rowOf(x...), view(repeat(x, 4), Matrix(4, 4))
	for _, threads := range []int{0, 2, AllThreads} {
		rerope := Must(NewRerope(ReropeOptions{Threads: threads, Rope: plain, Window: 1}))
		first, second := blank(Matrix(1, 4)), blank(Matrix(1, 4))
		OK(t, rerope.Apply(q, k, first, 2))
		holds(t, first, want)
		OK(t, rerope.ApplyEx(q, k, second, Call{Offset: 7, KeyOffset: 5}))
		holds(t, second, want)
		OK(t, rerope.Rotate(q, first, ReropeFarQuery, Call{Offset: 9}))
		holds(t, first, r)
	}
}

func TestSinusoidsWithAxesAnOffsetAndPadding(t *testing.T) {
	options := SinusoidalOptions{PositionOffset: 2, PaddingPosition: -1, HasPadding: true, AxisDims: []int32{2, 4}}
	options.Dim = 6
	out, call := blank(Matrix(1, 6)), Call{IDs: view([]int32{1, -1}, BSHD(1, 1, 2, 1))}
	OK(t, Must(NewSinusoidal(options)).ApplyEx(View{}, out, call))
	holds(t, out, []float32{0.14112, -0.989992, 0, 0, 0, 0})
	options.AxisCount = 3
	Fails(t, Err(NewSinusoidal(options)), ErrInvalid, "AxisDims has 2 entries, but needs 3")
}

func TestATableIsResampledPastItsClassToken(t *testing.T) {
	learned := Must(NewLearned(LearnedOptions{
		Weights:       view([]float32{9, 0, 3}, Matrix(3, 1)),
		Interpolation: InterpolationBilinear, GridHeight: 1, GridWidth: 2, AlignCorners: true,
	}))
	out := blank(Matrix(5, 1))
	OK(t, learned.Resample(1, 4, out))
	holds(t, out, []float32{9, 0, 1, 2, 3})
	Fails(t, learned.Resample(1, 5, out), ErrInvalid, "out")
}

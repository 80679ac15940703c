package posenc

import (
	"math"
	"slices"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestWorkersDivideAFusedStep(t *testing.T) {
	rope, v := Must(NewRope(plain)), view(repeat(x, 64), BSHD(64, 1, 1, 4))
	inParallel(3, func(i int) {
		Equal(t, rope.Worker(i, 3).ApplyParts([]RopePart{{In: v, Out: v}}, Call{Offset: 1}), nil)
	})
	holds(t, v, repeat(r, 64))
}

// dividesWork requires one of two workers to leave some of the output unwritten, and both to give the whole.
func dividesWork[E interface{ Worker(int, int) E }](t *testing.T, e E, apply func(e E, in, out View, call Call) error) {
	t.Helper()
	shape, call := BSHD(64, 4, 1, 4), Call{Offset: 1}
	in, whole, divided := view(repeat(x, 256), shape), blank(shape), blank(shape)
	OK(t, apply(e, in, whole, call))
	OK(t, apply(e.Worker(0, 2), in, divided, call))
	Equal(t, slices.ContainsFunc(Buffer[float32](divided), func(v float32) bool { return math.IsNaN(float64(v)) }), true)
	OK(t, apply(e.Worker(1, 2), in, divided, call))
	Equal(t, Buffer[float32](divided), Buffer[float32](whole))
}

func TestEveryEncodingHasWorkers(t *testing.T) {
	dividesWork(t, Must(NewSinusoidal(SinusoidalOptions{Dim: 4})), (*Sinusoidal).ApplyEx)
	dividesWork(t, Must(NewLearned(LearnedOptions{Dim: 4})), (*Learned).ApplyEx)
	dividesWork(t, Must(NewAlibi(AlibiOptions{Heads: 1})), (*Alibi).ApplyEx)
	t5 := T5Options{Heads: 1, Buckets: 4, Weights: view(x, Matrix(4, 1))}
	dividesWork(t, Must(NewT5(t5)), (*T5).ApplyEx)
	temperature := TemperatureOptions{Formula: TemperatureLlama4, OriginalLength: 2, Beta: 0.25}
	dividesWork(t, Must(NewTemperature(temperature)), (*Temperature).ApplyEx)
	dividesWork(t, Must(NewRerope(ReropeOptions{Window: 2, Rope: plain})),
		func(e *Rerope, in, out View, call Call) error { return e.ApplyEx(in, in, out, call) })
}

func TestAWorkerNeedsAPortionAndAnOpenHandle(t *testing.T) {
	rope, v := Must(NewRope(plain)), rowOf(repeat(x, 1)...)
	views, worker := []View{v}, rope.Worker(0, 2)
	Fails(t, rope.Worker(2, 2).ApplyEx(views, views, Call{Offset: 1}), ErrInvalid, "worker")
	holds(t, v, x)

	OK(t, rope.Worker(1, 2).Close())
	OK(t, worker.ApplyEx(views, views, Call{}))
	OK(t, rope.Close())
	Fails(t, worker.ApplyEx(views, views, Call{}), ErrClosed, "closed")
}

// Each worker would otherwise run the whole of it, on the gradient that another has already replaced.
func TestAWorkerRefusesNormBackward(t *testing.T) {
	gradient, worker := rowOf(repeat(x, 1)...), Must(NewRope(plain)).Worker(0, 2)
	Fails(t, worker.NormBackward(Norm{Kind: NormRMS}, rowOf(x...), gradient, View{}, View{}), ErrUnsupported, "workers")
	holds(t, gradient, x)
}

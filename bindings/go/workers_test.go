package posenc

import (
	"math"
	"slices"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestWorkersShareAFusedStep(t *testing.T) {
	rope, v := Must(NewRope(plain)), view(repeat(x, 64), BSHD(64, 1, 1, 4))
	inParallel(3, func(i int) {
		Equal(t, rope.Worker(i, 3).ApplyParts([]RopePart{{In: v, Out: v}}, Call{Offset: 1}), nil)
	})
	holds(t, v, repeat(r, 64))
}

// sharesOut requires one of two workers to leave a part of the output, and both to give the whole.
func sharesOut[E interface{ Worker(int, int) E }](t *testing.T, e E, apply func(e E, in, out View, call Call) error) {
	t.Helper()
	shape, call := BSHD(64, 4, 1, 4), Call{Offset: 1}
	in, whole, shared := view(repeat(x, 256), shape), blank(shape), blank(shape)
	OK(t, apply(e, in, whole, call))
	OK(t, apply(e.Worker(0, 2), in, shared, call))
	Equal(t, slices.ContainsFunc(Buffer[float32](shared), func(v float32) bool { return math.IsNaN(float64(v)) }), true)
	OK(t, apply(e.Worker(1, 2), in, shared, call))
	Equal(t, Buffer[float32](shared), Buffer[float32](whole))
}

func TestEveryEncodingHasWorkers(t *testing.T) {
	sharesOut(t, Must(NewSinusoidal(SinusoidalOptions{Dim: 4})), (*Sinusoidal).ApplyEx)
	sharesOut(t, Must(NewLearned(LearnedOptions{Dim: 4})), (*Learned).ApplyEx)
	sharesOut(t, Must(NewAlibi(AlibiOptions{Heads: 1})), (*Alibi).ApplyEx)
	t5 := T5Options{Heads: 1, Buckets: 4, Weights: view(x, Matrix(4, 1))}
	sharesOut(t, Must(NewT5(t5)), (*T5).ApplyEx)
	temperature := TemperatureOptions{Formula: TemperatureLlama4, OriginalLength: 2, Beta: 0.25}
	sharesOut(t, Must(NewTemperature(temperature)), (*Temperature).ApplyEx)
	sharesOut(t, Must(NewRerope(ReropeOptions{Window: 2, Rope: plain})),
		func(e *Rerope, in, out View, call Call) error { return e.ApplyEx(in, in, out, call) })
}

func TestAWorkerNeedsAShareAndAnOpenHandle(t *testing.T) {
	rope, v := Must(NewRope(plain)), rowOf(repeat(x, 1)...)
	views, worker := []View{v}, rope.Worker(0, 2)
	Fails(t, rope.Worker(2, 2).ApplyEx(views, views, Call{Offset: 1}), ErrInvalid, "worker")
	holds(t, v, x)

	OK(t, rope.Worker(1, 2).Close())
	OK(t, worker.ApplyEx(views, views, Call{}))
	OK(t, rope.Close())
	Fails(t, worker.ApplyEx(views, views, Call{}), ErrClosed, "closed")
}

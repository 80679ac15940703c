package posenc

import (
	"runtime"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestAPlanReadsItsSlicesOnEveryRun(t *testing.T) {
	in, cache := view(make([]float32, 8), Matrix(2, 4)), view(make([]float32, 12), Matrix(3, 4))
	slots, offsets := []int64{0, 0}, []int64{0}
	rope := Must(NewRope(plain))
	plan := Must(rope.Plan([]RopePart{{In: in, Out: cache, Slots: slots}}, Call{Offset: 3, Offsets: offsets}))
	runtime.GC()

	copy(Buffer[float32](in), repeat(x, 2))
	slots[0], slots[1], offsets[0] = 2, 1, -7
	OK(t, plan.Run(Run{Offset: 5, Tokens: 1}))
	holds(t, cache, make([]float32, 8), r)
	OK(t, plan.Run(Run{Offset: 4}))
	slots[1] = 3
	Fails(t, plan.Run(Run{}), ErrRange, "slot")
	Fails(t, plan.Run(Run{Tokens: 3}), ErrRange, "tokens")
	holds(t, cache, make([]float32, 4), r, x)

	OK(t, rope.Close())
	Fails(t, plan.Run(Run{}), ErrClosed, "closed")
	OK(t, plan.Close())
}

func TestAPlanIsCheckedWhenItIsMade(t *testing.T) {
	rope, v := Must(NewRope(plain)), view(repeat(x, 2), Matrix(2, 4))
	Fails(t, Err(rope.Plan([]RopePart{{In: v, Out: v, Slots: []int64{0}}}, Call{})), ErrInvalid, "Slots has 1")
	Fails(t, Err(rope.Plan([]RopePart{{In: v, Out: v}}, Call{Offsets: []int64{}})), ErrInvalid, "Offsets has 0")
	Fails(t, Err(rope.Plan([]RopePart{{In: v, Out: v}, {In: v, Out: v}}, Call{})), ErrInvalid, "overlap")
}

func TestGoroutinesShareAPlan(t *testing.T) {
	v := view(repeat(x, 64), BSHD(64, 1, 1, 4))
	plan := Must(Must(NewRope(plain)).Plan([]RopePart{{In: v, Out: v}}, Call{}))
	inParallel(3, func(i int) { Equal(t, plan.Run(Run{Offset: 1, Worker: i, Workers: 3}), nil) })
	holds(t, v, repeat(r, 64))
}

// oneToken returns a step of SmolLM2: 9 + 3 + 3 heads of 64, with K and V stored as float16.
func oneToken() (*Rope, []RopePart) {
	qkv, slots := view(make([]float32, 15*64), BSHD(1, 1, 15, 64)), []int64{5}
	heads := func(start, end int) View { return Must(qkv.Narrow(AxisHeads, start, end)) }
	cache := func() View { return view(make([]Float16, 16*3*64), BSHD(1, 16, 3, 64)) }
	return Must(NewRope(RopeOptions{Layout: LayoutHalf, Dim: 64})), []RopePart{
		{In: heads(0, 9), Out: heads(0, 9)},
		{In: heads(9, 12), Out: cache(), Slots: slots},
		{In: heads(12, 15), Out: cache(), Slots: slots, NoRotation: true},
	}
}

func TestAPlannedStepAllocatesNothing(t *testing.T) {
	rope, parts := oneToken()
	plan := Must(rope.Plan(parts, Call{}))
	Equal(t, testing.AllocsPerRun(100, func() { OK(t, plan.Run(Run{Offset: 5})) }), 0)
}

func BenchmarkOneToken(b *testing.B) {
	rope, parts := oneToken()
	plan := Must(rope.Plan(parts, Call{}))
	measure := func(name string, step func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for range b.N {
				Must(0, step())
			}
		})
	}
	measure("unplanned", func() error { return rope.ApplyParts(parts, Call{Offset: 5}) })
	measure("planned", func() error { return plan.Run(Run{Offset: 5}) })
}

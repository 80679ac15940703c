package posenc

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"unsafe"

	. "libposenc/posenc/internal/testkit"
)

func inParallel(count int, work func(int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Add(1)
		go func() {
			defer group.Done()
			work(i)
		}()
	}
	group.Wait()
}

// foreignThreads counts the process's threads that Go did not start.
func foreignThreads(t *testing.T) int {
	tasks, err := os.ReadDir("/proc/self/task")
	if err != nil {
		t.Skip("this system does not list a process's threads:", err)
	}
	return len(tasks) - pprof.Lookup("threadcreate").Count()
}

func TestGoroutinesGetNoPoolsAndTheirOwnErrors(t *testing.T) {
	const goroutines, calls = 64, 100
	shape := BSHD(1, 32, 32, 128)
	large := func() View { return view(make([]float32, shape.BatchStride), shape) }
	rope, before := Must(NewRope(RopeOptions{Layout: LayoutHalf, Dim: 128})), foreignThreads(t)
	inParallel(goroutines, func(i int) {
		v, position := large(), int64(1)<<40+int64(i)
		for range calls {
			if err := rope.Apply(v, v, 0); err != nil {
				t.Error(err)
			}
			Fails(t, rope.Apply(v, v, position), ErrRange, fmt.Sprint(position))
		}
	})
	if after := foreignThreads(t); after > before {
		t.Errorf("%d threads were started outside Go", after-before)
	}

	// The calls above prove something only if they were large enough to be shared out.
	v := large()
	OK(t, Must(NewRope(RopeOptions{Layout: LayoutHalf, Dim: 128, Threads: 2})).Apply(v, v, 0))
	if foreignThreads(t) <= before {
		t.Skip("two threads started none either: no OpenMP, or a pool from an earlier run of this test")
	}
}

func TestCloseWaitsForCallsAndStopsLaterOnes(t *testing.T) {
	rope := Must(NewRope(plain))
	inParallel(8, func(i int) {
		out := blank(Matrix(1, 4))
		for call := 0; ; call++ {
			if i == 0 && call == 100 {
				Equal(t, rope.Close(), nil)
			}
			if err := rope.Apply(rowOf(x...), out, 1); err != nil {
				Fails(t, err, ErrClosed, "closed")
				return
			}
			holds(t, out, r)
		}
	})
	OK(t, rope.Close())
	Fails(t, Err(new(Rope).Describe()), ErrClosed, "closed")
}

func TestNilAndZeroHandlesAreClosed(t *testing.T) {
	Closed[Rope](t)
	Closed[RopePlan](t)
	Closed[Sinusoidal](t)
	Closed[Learned](t)
	Closed[Alibi](t)
	Closed[T5](t)
	Closed[Temperature](t)
	Closed[Rerope](t)
	Closed[Relative](t)
}

func TestBuffersMayBeFieldsOfStructsWithPointers(t *testing.T) {
	layer := &struct {
		last    error
		head    [4]float32
		offsets [1]int64
		slopes  [1]float64
	}{errors.New("on the heap"), [4]float32(x), [1]int64{1}, [1]float64{}}
	views := []View{rowOf(layer.head[:]...)}
	OK(t, Must(NewRope(plain)).ApplyEx(views, views, Call{Offsets: layer.offsets[:]}))
	holds(t, views[0], r)
	OK(t, Must(NewAlibi(AlibiOptions{Heads: 8})).Slopes(layer.slopes[:]))
	Equal(t, layer.slopes[0], 0.5)
}

func TestAHandleKeepsItsWeightsUntilItIsCollected(t *testing.T) {
	freed := make(chan struct{})
	weights := &[64]float32{1: 7}
	runtime.SetFinalizer(weights, func(*[64]float32) { close(freed) })
	learned := Must(NewLearned(LearnedOptions{Weights: view(weights[:], Matrix(64, 1))}))
	runtime.GC()
	runtime.GC()
	out := blank(Matrix(1, 1))
	OK(t, learned.Apply(View{}, out, 1))
	holds(t, out, []float32{7})

	for range 1000 {
		runtime.GC()
		select {
		case <-freed:
			return
		default:
		}
	}
	t.Error("the weights of an unreachable handle stay pinned")
}

// A second pin is slow and may allocate, so a step's speed would depend on its buffers' addresses.
func TestAScopePinsInterleavedBuffersOnce(t *testing.T) {
	buffer := make([]byte, 64)
	for distance := 1; distance < len(buffer); distance++ {
		s := newScope()
		before := len(s.pinned)
		for _, index := range []int{0, distance, 0, distance} {
			s.pin(unsafe.Pointer(&buffer[index]))
		}
		Equal(t, len(s.pinned)-before, 2)
		s.release()
	}
}

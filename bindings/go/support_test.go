package posenc

import (
	"math"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

var (
	x     = []float32{1, 2, 3, 4}
	r     = []float32{-1.984111, 1.959901, 2.462378, 4.0198} // x at position 1
	plain = RopeOptions{Layout: LayoutHalf, Dim: 4}
)

func view[T Element](buffer []T, shape Shape) View { return Must(NewView(buffer, shape)) }

func rowOf[T Element](values ...T) View { return view(values, Matrix(1, len(values))) }

func ids[T Element](values ...T) View { return view(values, Matrix(len(values), 1)) }

func repeat(values []float32, count int) (all []float32) {
	for range count {
		all = append(all, values...)
	}
	return all
}

// blank returns a dense output that starts as NaN.
func blank(shape Shape) View {
	return view(repeat([]float32{float32(math.NaN())}, shape.Batch*shape.Seq*shape.Heads*shape.Dim), shape)
}

// rotated returns one head at a position.
func rotated(t *testing.T, options RopeOptions, head []float32, position int64) View {
	t.Helper()
	out := blank(Matrix(1, len(head)))
	OK(t, Must(NewRope(options)).Apply(rowOf(head...), out, position))
	return out
}

// holds requires the whole buffer of a view to be the parts, one after another, within 1e-5.
func holds(t *testing.T, v View, parts ...[]float32) {
	t.Helper()
	var want []float32
	for _, part := range parts {
		want = append(want, part...)
	}
	holdsWithin(t, v, want, 1e-5)
}

func holdsWithin(t *testing.T, v View, want []float32, tolerance float64) {
	t.Helper()
	got := Buffer[float32](v)
	near := len(got) == len(want)
	for i := 0; near && i < len(got); i++ {
		near = got[i] == want[i] || math.Abs(float64(got[i]-want[i])) <= tolerance
	}
	if !near {
		t.Errorf("got %v, want %v", got, want)
	}
}

package posenc

import (
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestEachMapGivesItsRows(t *testing.T) {
	// One more than the row of each of four keys, for the query at 1; 0 for no row.
	rows := func(options RelativeOptions, want ...float32) {
		t.Helper()
		relative, out := Must(NewRelative(options)), blank(Matrix(1, 4))
		count := Must(relative.Rows())
		OK(t, relative.Apply(Terms{Table: view(counting(count + 1)[1:], Matrix(count, 1))}, View{}, out, 1))
		holds(t, out, want)
	}
	rows(RelativeOptions{Map: RelativeClipped, Lowest: -1, Highest: 1}, 3, 2, 1, 1)
	rows(RelativeOptions{Map: RelativeClipped, Lowest: -1, Highest: 1, Reversed: true, Beyond: BeyondNothing}, 1, 2, 3, 0)
	rows(RelativeOptions{Axes: []RelativeAxis{{Lowest: -1, Rows: []int32{4, -1, 0}}}}, 1, 0, 5, 5)
	rows(RelativeOptions{Axes: []RelativeAxis{{Rows: []int32{2}}, {Rows: []int32{0, 10}}}}, 13, 3, 3, 3)
	rows(RelativeOptions{Map: RelativeDeBERTa, Buckets: 8}, 10, 9, 8, 7)
	rows(RelativeOptions{Map: RelativeT5, Buckets: 16, Bidirectional: true}, 2, 1, 10, 11)
	rows(RelativeOptions{Map: RelativeWindow, Height: 2, Width: 2, ClassTokens: 1}, 11, 5, 4, 2)
	Fails(t, Err(NewRelative(RelativeOptions{Axes: []RelativeAxis{{}}})), ErrInvalid, "axes[0]")
}

func TestATilesTermsHoldOnlyTheRowsThatItReaches(t *testing.T) {
	relative := Must(NewRelative(RelativeOptions{Map: RelativeClipped, Lowest: -9, Highest: 9}))
	call := Call{Offset: 5, KeyOffset: 2}
	first, count, err := relative.Reach(1, 1, 2, call)
	OK(t, err)
	Equal(t, []int{first, count}, []int{11, 2})
	_, _, err = relative.Reach(2, 1, 2, Call{Offsets: []int64{0}})
	Fails(t, err, ErrInvalid, "Offsets has 1")

	terms := Terms{
		ByQuery: rowOf[float32](1, 2), ByKey: view([]float32{10, 20, 30, 40}, Matrix(2, 2)),
		Gate: rowOf[float32](3), Scale: 0.5, FirstRow: first,
	}
	scores, out := rowOf[float32](100, 200), blank(Matrix(1, 2))
	OK(t, relative.ApplyEx(terms, scores, out, call))
	Fails(t, relative.Apply(terms, scores, out, 5), ErrRange, "row")
	holds(t, out, []float32{133, 246.5})

	gradients := Gradients{ByQuery: rowOf[float32](1, 1), Gate: rowOf[float32](0)}
	OK(t, relative.AccumulateGradient(terms, scores, gradients, call))
	holds(t, gradients.ByQuery, []float32{301, 151})
	holds(t, gradients.Gate, []float32{4200})
}

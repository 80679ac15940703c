package posenc

// #include <posenc/posenc.h>
import "C"

import "libposenc/posenc/internal/mirror"

// Rope is rotary position embedding with one fixed set of frequencies.
type Rope struct{ owned owner[*C.posenc_rope] }

// NewRope builds a rotation, copying the slices of its options.
func NewRope(o RopeOptions) (*Rope, error) {
	return create[Rope](o, func(s *scope, raw *C.posenc_rope_options, h **C.posenc_rope) C.posenc_status {
		return C.posenc_rope_create(raw, h, s.failure)
	}, func(h *C.posenc_rope) { C.posenc_rope_destroy(h) })
}

// Apply rotates in into out, with each sequence's first token at offset. The views have one shape,
// and may differ in type and strides, or be the same.
func (e *Rope) Apply(in, out View, offset int64) error {
	return e.ApplyEx([]View{in}, []View{out}, Call{Offset: offset})
}

// ApplyEx rotates several views of the same tokens, such as Q and K, in one pass.
func (e *Rope) ApplyEx(in, out []View, call Call) error {
	if err := checkLength("out", len(out), len(in), "one for each input"); err != nil {
		return err
	}
	return of(e).call(&call, in, func(s *scope, h *C.posenc_rope, call *C.posenc_call) C.posenc_status {
		return C.posenc_rope_apply_ex(h, s.views(in), s.views(out), C.size_t(len(in)), call, s.failure)
	})
}

// RopeInfo is what a rotation resolved its options to.
type RopeInfo struct {
	ISA               ISA
	AxisCount         int
	CachePositions    int64
	Amplitude         float64   // Already applied to the rotated channels.
	SoftmaxMultiplier float64   // For the caller to multiply into its softmax scale.
	Frequencies       []float64 `count:"PairCount"` // Radians a position for each pair.
	PairAxes          []int32   `count:"PairCount"` // The axis of each pair.
}

// Describe returns the resolved frequencies, amplitude and softmax multiplier.
func (e *Rope) Describe() (RopeInfo, error) {
	return describeRope(of(e), func(s *scope, h *C.posenc_rope, raw *C.posenc_rope_info) C.posenc_status {
		return C.posenc_rope_describe(h, raw, s.failure)
	})
}

func describeRope[P any](o owner[P], fill func(*scope, P, *C.posenc_rope_info) C.posenc_status) (RopeInfo, error) {
	return mirror.Query[RopeInfo](o.handle, func(raw *C.posenc_rope_info) error {
		return run(func(s *scope) C.posenc_status { return fill(s, o.object, raw) })
	})
}

// TableColumns says what a column of a sine or cosine table stands for.
type TableColumns int32

// TableRows says what a row of a sine or cosine table stands for.
type TableRows int32

// The kinds of table. There are no defaults.
const (
	TablePerPair    TableColumns = C.POSENC_TABLE_PER_PAIR    // As in ONNX.
	TablePerChannel TableColumns = C.POSENC_TABLE_PER_CHANNEL // As in transformers.
	TableByToken    TableRows    = C.POSENC_TABLE_BY_TOKEN    // Batch (or 1) × Seq (or 1) × 1 × columns.
	TableByPosition TableRows    = C.POSENC_TABLE_BY_POSITION // A [Matrix] whose row p serves position p.
)

// Tables holds cosines and sines in the caller's memory.
type Tables struct {
	Columns  TableColumns
	Rows     TableRows
	Cos, Sin View
}

func (t *Tables) raw(s *scope) *C.posenc_rope_tables {
	return put(s, C.posenc_rope_tables{
		size:    C.sizeof_posenc_rope_tables,
		columns: C.int32_t(t.Columns),
		rows:    C.int32_t(t.Rows),
		cos:     s.tensor(t.Cos),
		sin:     s.tensor(t.Sin),
	})
}

// ExportTables writes the cosines and sines, times the amplitude. The call places the rows of
// tables that are by token.
func (e *Rope) ExportTables(tables Tables, call Call) error {
	return of(e).call(&call, []View{tables.Cos}, func(s *scope, h *C.posenc_rope, call *C.posenc_call) C.posenc_status {
		return C.posenc_rope_export_tables(h, tables.raw(s), call, s.failure)
	})
}

// ApplyTables is ApplyEx with the caller's tables, which are used verbatim.
func (e *Rope) ApplyTables(in, out []View, tables Tables, call Call) error {
	if err := checkLength("out", len(out), len(in), "one for each input"); err != nil {
		return err
	}
	return of(e).call(&call, in, func(s *scope, h *C.posenc_rope, call *C.posenc_call) C.posenc_status {
		from, to, count := s.views(in), s.views(out), C.size_t(len(in))
		return C.posenc_rope_apply_tables(h, from, to, count, tables.raw(s), call, s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Rope) Close() error { return of(e).handle.Close() }

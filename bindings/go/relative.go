package posenc

// #include <posenc/posenc.h>
import "C"

// RelativeMap is a map from distances to rows.
type RelativeMap int32

// The maps, whose formulas are in posenc/relative.h.
const (
	RelativeExplicit RelativeMap = C.POSENC_RELATIVE_EXPLICIT // The caller's own Axes.
	RelativeClipped  RelativeMap = C.POSENC_RELATIVE_CLIPPED  // Lowest to Highest: Shaw's, Conformer, XLNet.
	RelativeDeBERTa  RelativeMap = C.POSENC_RELATIVE_DEBERTA  // The logarithmic Buckets of DeBERTa 2 and 3.
	RelativeT5       RelativeMap = C.POSENC_RELATIVE_T5       // The Buckets of T5, WavLM and LayoutLM.
	RelativeWindow   RelativeMap = C.POSENC_RELATIVE_WINDOW   // Height × Width cells: Swin, BEiT, SAM.
)

// Beyond says what a distance outside a clipped map gets.
type Beyond int32

// The row of the nearest distance inside, no term, or an error.
const (
	BeyondClamp   Beyond = C.POSENC_BEYOND_CLAMP
	BeyondNothing Beyond = C.POSENC_BEYOND_NOTHING
	BeyondRefuse  Beyond = C.POSENC_BEYOND_REFUSE
)

// RelativeAxis is one axis of an explicit map.
type RelativeAxis struct {
	Lowest int64
	Rows   []int32 `count:"Count"` // The row of each distance from Lowest on, or -1 for no term.
}

// RelativeOptions describes a map. A field that the map does not read must be zero.
type RelativeOptions struct {
	Threads            int // Most threads for a call. 0: one. See [AllThreads].
	ISA                ISA
	Map                RelativeMap
	SeparateAxes       bool // Each axis names a row of its own, in place of a part of one, as in SAM.
	Bidirectional      bool // True for T5's encoder, false for its decoder.
	Reversed           bool // A clipped map's first row is that of Highest.
	Beyond             Beyond
	Lowest, Highest    int64          // A clipped map's distances.
	Buckets            int            // T5's in all, or DeBERTa's position_buckets.
	MaxDistance        int64          // Where the buckets end. 0: 128 for T5, and 512 for DeBERTa.
	SpatialBuckets     int            // LayoutLM: the buckets of each of two more axes, x and y.
	SpatialMaxDistance int64          // The MaxDistance of those two axes. 0: 256.
	Height, Width      int            // A window's cells.
	ClassTokens        int            // Tokens at the front that have no position, as in BEiT.
	Axes               []RelativeAxis `count:"AxisCount"`
}

// Terms is what a call adds. Any view may be left out.
type Terms struct {
	Table    View    // A learned bias: a [Matrix] of rows × heads.
	ByQuery  View    // Queries times positions: batch × queries × heads × rows.
	ByKey    View    // Keys times positions: batch × keys × heads × rows.
	Gate     View    // WavLM's factor: batch × queries × heads × 1.
	Scale    float64 // Multiplies the terms. 0: 1.
	FirstRow int     // The map's row that each view starts with.
}

func (t *Terms) raw(s *scope) *C.posenc_relative_terms {
	return put(s, C.posenc_relative_terms{
		size: C.sizeof_posenc_relative_terms, scale: C.double(t.Scale), first_row: C.int64_t(t.FirstRow),
		table: s.view(t.Table), by_query: s.view(t.ByQuery), by_key: s.view(t.ByKey), gate: s.view(t.Gate),
	})
}

// Gradients is where the gradients of [Terms] are added: float32 views of the terms' shapes, or none.
type Gradients struct{ Table, ByQuery, ByKey, Gate View }

// Relative adds terms to a score, which are chosen by how far its key is from its query.
type Relative struct{ owned owner[*C.posenc_relative] }

// NewRelative builds a map, copying its axes.
func NewRelative(o RelativeOptions) (*Relative, error) {
	return create[Relative](o, func(s *scope, raw *C.posenc_relative_options, h **C.posenc_relative) C.posenc_status {
		return C.posenc_relative_create(raw, h, s.failure)
	}, func(h *C.posenc_relative) { C.posenc_relative_destroy(h) })
}

// Apply computes out = in + Scale × Gate × (Table + ByQuery + ByKey) over scores, with the first query
// at offset and the first key at 0. The zero View as in gives the terms alone.
func (e *Relative) Apply(terms Terms, in, out View, offset int64) error {
	return e.ApplyEx(terms, in, out, Call{Offset: offset})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Relative) ApplyEx(terms Terms, in, out View, call Call) error {
	return of(e).call(&call, []View{out}, func(s *scope, h *C.posenc_relative, call *C.posenc_call) C.posenc_status {
		return C.posenc_relative_apply_ex(h, terms.raw(s), s.view(in), s.view(out), call, s.failure)
	})
}

// Rows returns the number of rows in the whole map, with those of class tokens.
func (e *Relative) Rows() (int, error) {
	var rows C.int64_t
	err := of(e).use(func(s *scope, h *C.posenc_relative) C.posenc_status {
		return C.posenc_relative_rows(h, &rows, s.failure)
	})
	return int(rows), err
}

// Reach returns the rows that a tile of scores reaches when call places it. Its terms need no others.
func (e *Relative) Reach(batch, queries, keys int, call Call) (firstRow, rows int, err error) {
	var first, count C.int64_t
	tile := []View{{shape: Shape{Batch: batch, Seq: queries}}}
	err = of(e).call(&call, tile, func(s *scope, h *C.posenc_relative, call *C.posenc_call) C.posenc_status {
		return C.posenc_relative_reach(h, C.int64_t(batch), C.int64_t(queries), C.int64_t(keys), call, &first, &count, s.failure)
	})
	return int(first), int(count), err
}

// AccumulateGradient adds the terms' gradients to g. The terms and the call are those of the forward pass.
func (e *Relative) AccumulateGradient(terms Terms, outGradient View, g Gradients, call Call) error {
	return of(e).call(&call, []View{outGradient}, func(s *scope, h *C.posenc_relative, call *C.posenc_call) C.posenc_status {
		to := put(s, C.posenc_relative_gradients{
			size:  C.sizeof_posenc_relative_gradients,
			table: s.view(g.Table), by_query: s.view(g.ByQuery), by_key: s.view(g.ByKey), gate: s.view(g.Gate),
		})
		return C.posenc_relative_accumulate_gradient(h, terms.raw(s), s.view(outGradient), to, call, s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Relative) Close() error { return of(e).handle.Close() }

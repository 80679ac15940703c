package posenc

// #include <posenc/posenc.h>
import "C"

// Shape says where a view's elements are in a slice. Element [b][s][h][d] has the index
//
//	Start + b*BatchStride + s*SeqStride + h*HeadStride + d
//
// Strides may be negative, and an input's may be zero. Embeddings have one head. In attention
// scores, Seq counts the queries and Dim the keys.
type Shape struct {
	Start                              int
	Batch, Seq, Heads, Dim             int
	BatchStride, SeqStride, HeadStride int
}

// Axis is one of a view's four axes.
type Axis int32

// The axes.
const (
	AxisBatch Axis = C.POSENC_ALONG_BATCH
	AxisSeq   Axis = C.POSENC_ALONG_SEQ
	AxisHeads Axis = C.POSENC_ALONG_HEADS
	AxisDim   Axis = C.POSENC_ALONG_DIM
)

// BSHD describes a dense token-major array.
func BSHD(batch, seq, heads, dim int) Shape {
	tensor := C.posenc_tensor_bshd(nil, C.POSENC_F32, C.int64_t(batch), C.int64_t(seq), C.int64_t(heads), C.int64_t(dim))
	return shapeOf(&tensor)
}

// BHSD describes a dense head-major array.
func BHSD(batch, heads, seq, dim int) Shape {
	tensor := C.posenc_tensor_bhsd(nil, C.POSENC_F32, C.int64_t(batch), C.int64_t(heads), C.int64_t(seq), C.int64_t(dim))
	return shapeOf(&tensor)
}

// Matrix describes dense weights, a table, or one sequence of embeddings or ids.
func Matrix(rows, columns int) Shape { return BSHD(1, rows, 1, columns) }

func shapeOf(t *C.posenc_tensor) Shape {
	return Shape{
		Batch: int(t.batch), Seq: int(t.seq), Heads: int(t.heads), Dim: int(t.dim),
		BatchStride: int(t.batch_stride), SeqStride: int(t.seq_stride), HeadStride: int(t.head_stride),
	}
}

func (s Shape) isEmpty() bool { return min(s.Batch, s.Seq, s.Heads, s.Dim) == 0 }

// steps returns the size and the stride of each axis but the channels.
func (s Shape) steps() [3][2]int {
	return [3][2]int{{s.Batch, s.BatchStride}, {s.Seq, s.SeqStride}, {s.Heads, s.HeadStride}}
}

// fits reports whether every element has an index from 0 to below length.
func (s Shape) fits(length int) bool {
	if s.isEmpty() {
		return true
	}
	if s.Start < 0 || s.Dim < 0 || s.Dim > length-s.Start {
		return false
	}
	low, high := s.Start, s.Start+s.Dim
	for _, axis := range s.steps() {
		steps, stride := axis[0]-1, axis[1]
		// Dividing the room that is left cannot overflow, as multiplying the stride could.
		if axis[0] < 0 || steps > 0 && (stride < -low/steps || stride > (length-high)/steps) {
			return false
		}
		low, high = low+min(steps*stride, 0), high+max(steps*stride, 0)
	}
	return true
}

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
type Axis int

// The axes.
const (
	AxisBatch Axis = iota
	AxisSeq
	AxisHeads
	AxisDim
)

// BSHD describes a dense token-major array.
func BSHD(batch, seq, heads, dim int) Shape {
	return shapeOf(C.posenc_tensor_bshd(nil, C.POSENC_F32,
		C.int64_t(batch), C.int64_t(seq), C.int64_t(heads), C.int64_t(dim)))
}

// BHSD describes a dense head-major array.
func BHSD(batch, heads, seq, dim int) Shape {
	return shapeOf(C.posenc_tensor_bhsd(nil, C.POSENC_F32,
		C.int64_t(batch), C.int64_t(heads), C.int64_t(seq), C.int64_t(dim)))
}

// Matrix describes dense weights, a table, or one sequence of embeddings or ids.
func Matrix(rows, columns int) Shape { return BSHD(1, rows, 1, columns) }

func shapeOf(t C.posenc_tensor) Shape {
	return Shape{
		Batch: int(t.batch), Seq: int(t.seq), Heads: int(t.heads), Dim: int(t.dim),
		BatchStride: int(t.batch_stride), SeqStride: int(t.seq_stride), HeadStride: int(t.head_stride),
	}
}

func (s Shape) isEmpty() bool { return min(s.Batch, s.Seq, s.Heads, s.Dim) == 0 }

func (s *Shape) along(axis Axis) (size *int, stride int) {
	switch axis {
	case AxisBatch:
		return &s.Batch, s.BatchStride
	case AxisSeq:
		return &s.Seq, s.SeqStride
	case AxisHeads:
		return &s.Heads, s.HeadStride
	case AxisDim:
		return &s.Dim, 1
	}
	return nil, 0
}

// span returns the indices from low up to high that the shape covers, if they fit in length.
func (s Shape) span(length int) (low, high int, fits bool) {
	if s.isEmpty() {
		return 0, 0, true
	}
	if s.Start < 0 || s.Start >= length {
		return 0, 0, false
	}
	low, high = s.Start, s.Start+1
	for axis := AxisBatch; axis <= AxisDim; axis++ {
		size, stride := s.along(axis)
		steps := *size - 1
		// Dividing the room that is left cannot overflow, as multiplying the stride could.
		if *size < 0 || steps > 0 && (stride < -low/steps || stride > (length-high)/steps) {
			return 0, 0, false
		}
		low, high = low+min(steps*stride, 0), high+max(steps*stride, 0)
	}
	return low, high, true
}

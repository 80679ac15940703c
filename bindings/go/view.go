package posenc

// #include <posenc/posenc.h>
import "C"

import "unsafe"

// View is a tensor in the caller's slice. Views may interleave in one slice, as in a fused QKV
// projection, and an output may be its own input. The zero View stands for none.
type View struct {
	buffer       unsafe.Pointer
	length       int // in values
	elementBytes int
	dtype        C.int32_t
	shape        Shape
}

// NewView fails if an element of shape is outside buffer.
func NewView[T ElementEx](buffer []T, shape Shape) (View, error) {
	length := len(buffer) * blockLength(dtypeOf[T]())
	if _, _, fits := shape.span(length); !fits {
		return View{}, errorf(ErrRange, "%+v reaches outside a buffer of %d elements", shape, length)
	}
	data := unsafe.Pointer(unsafe.SliceData(buffer))
	return View{data, length, int(unsafe.Sizeof(*new(T))), dtypeOf[T](), shape}.inWholeBlocks()
}

// inWholeBlocks returns the view, unless it splits a block.
func (v View) inWholeBlocks() (View, error) {
	block := blockLength(v.dtype)
	splits := v.shape.Start%block != 0 || v.shape.Dim%block != 0
	for axis := AxisBatch; axis < AxisDim; axis++ {
		size, stride := v.shape.along(axis)
		splits = splits || *size > 1 && stride%block != 0
	}
	if splits && !v.shape.isEmpty() {
		return View{}, errorf(ErrInvalid, "%+v splits a block of %d values", v.shape, block)
	}
	return v, nil
}

// bytes returns the size of so many values.
func (v View) bytes(values int) int { return values / blockLength(v.dtype) * v.elementBytes }

// Buffer returns the slice that a view was made from, or nil if its elements are not of type T.
func Buffer[T ElementEx](v View) []T {
	if v.dtype != dtypeOf[T]() {
		return nil
	}
	return unsafe.Slice((*T)(v.buffer), v.length/blockLength(v.dtype))
}

// Shape returns where the view's elements are in its buffer.
func (v View) Shape() Shape { return v.shape }

// Narrow returns the part from index start up to end along an axis, such as the Q heads of a fused
// QKV buffer or the next rows of a KV cache.
func (v View) Narrow(axis Axis, start, end int) (View, error) {
	size, stride := v.shape.along(axis)
	if size == nil {
		return View{}, errorf(ErrInvalid, "axis %d is none of a view's four", axis)
	}
	if start < 0 || start > end || end > *size {
		return View{}, errorf(ErrRange, "[%d:%d] is not within an axis of size %d", start, end, *size)
	}
	*size = end - start
	v.shape.Start += start * stride
	return v.inWholeBlocks()
}

// overlaps reports whether the stretches of memory that two views span have a byte in common.
func (v View) overlaps(other View) bool {
	start, end := v.addresses()
	otherStart, otherEnd := other.addresses()
	return max(start, otherStart) < min(end, otherEnd)
}

func (v View) addresses() (start, end uintptr) {
	low, high, _ := v.shape.span(v.length)
	base := uintptr(v.buffer)
	return base + uintptr(v.bytes(low)), base + uintptr(v.bytes(high))
}

func (s *scope) tensor(v View) C.posenc_tensor {
	tensor := C.posenc_tensor{
		dtype:        v.dtype,
		batch:        C.int64_t(v.shape.Batch),
		seq:          C.int64_t(v.shape.Seq),
		heads:        C.int64_t(v.shape.Heads),
		dim:          C.int64_t(v.shape.Dim),
		batch_stride: C.int64_t(v.shape.BatchStride),
		seq_stride:   C.int64_t(v.shape.SeqStride),
		head_stride:  C.int64_t(v.shape.HeadStride),
	}
	if !v.shape.isEmpty() {
		s.pinner.Pin(v.buffer)
		tensor.data = unsafe.Add(v.buffer, v.bytes(v.shape.Start))
	}
	return tensor
}

// view gives NULL for the zero View.
func (s *scope) view(v View) *C.posenc_tensor {
	if v.dtype == 0 {
		return nil
	}
	return put(s, s.tensor(v))
}

func (s *scope) views(views []View) *C.posenc_tensor {
	tensors := allocate[C.posenc_tensor](s, len(views))
	for i, v := range views {
		tensors[i] = s.tensor(v)
	}
	return unsafe.SliceData(tensors)
}

// part returns the view of the same buffer that the library describes as tensor.
func (v View) part(tensor C.posenc_tensor) View {
	v.shape = shapeOf(tensor)
	v.shape.Start = int(uintptr(tensor.data)-uintptr(v.buffer)) / v.elementBytes
	return v
}

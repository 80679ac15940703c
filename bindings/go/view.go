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
func NewView[T Element](buffer []T, shape Shape) (View, error) {
	block := blockLength(dtypeOf[T]())
	length := len(buffer) * block
	if !shape.fits(length) {
		return View{}, errorf(ErrRange, "%+v reaches outside a buffer of %d elements", shape, length)
	}
	splits := shape.Start%block != 0 || shape.Dim%block != 0
	for _, axis := range shape.steps() {
		splits = splits || axis[0] > 1 && axis[1]%block != 0
	}
	if splits && !shape.isEmpty() {
		return View{}, errorf(ErrInvalid, "%+v splits a block of %d values", shape, block)
	}
	return View{unsafe.Pointer(unsafe.SliceData(buffer)), length, int(unsafe.Sizeof(*new(T))), dtypeOf[T](), shape}, nil
}

// Buffer returns the slice that a view was made from, or nil if its elements are not of type T.
func Buffer[T Element](v View) []T {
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
	s := newScope()
	defer s.release()
	tensor := s.view(v)
	status := C.posenc_tensor_narrow(tensor, C.int32_t(axis), C.int64_t(start), C.int64_t(end-start), tensor, s.failure)
	if status != C.POSENC_OK {
		return View{}, toError(status, s.failure)
	}
	return v.within(tensor), nil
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
		s.pin(v.buffer)
		tensor.data = unsafe.Add(v.buffer, v.shape.Start/blockLength(v.dtype)*v.elementBytes)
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

// within returns the view of the same buffer that the library describes as tensor.
func (v View) within(tensor *C.posenc_tensor) View {
	if v.shape = shapeOf(tensor); !v.shape.isEmpty() {
		v.shape.Start = int(uintptr(tensor.data)-uintptr(v.buffer)) / v.elementBytes * blockLength(v.dtype)
	}
	return v
}

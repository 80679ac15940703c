//go:build posenc_cuda

package posenc

// #cgo pkg-config: posenc-cuda
// #include <posenc/cuda.h>
import "C"

import "unsafe"

// CUDACause is why a device skipped a token.
type CUDACause int32

// The causes.
const (
	CUDAFaultNone      CUDACause = C.POSENC_CUDA_FAULT_NONE
	CUDAFaultPosition  CUDACause = C.POSENC_CUDA_FAULT_POSITION
	CUDAFaultSlot      CUDACause = C.POSENC_CUDA_FAULT_SLOT
	CUDAFaultSequences CUDACause = C.POSENC_CUDA_FAULT_SEQUENCES
)

// CUDAFault records the tokens that a device skipped, and describes one of them. Zero it in device
// memory, and copy it back when the stream is idle.
type CUDAFault struct {
	Count uint64
	Cause CUDACause
	Part  int32   // For a slot, a part that it is wrong for.
	Token int64   // Its batch entry × Seq + its index there.
	Value float64 // The position, the slot or the entry of CuSeqlens.
}

// CUDALaunch says where a call is enqueued.
type CUDALaunch struct {
	Stream          uintptr    // A CUstream or cudaStream_t. 0: the legacy default stream.
	Fault           *CUDAFault // In device memory. If it is nil, a bad token stops the kernel.
	NoPointerChecks bool       // Saves the host from asking the driver about each pointer.
}

func (l *CUDALaunch) raw(s *scope) *C.posenc_cuda_launch {
	s.pinner.Pin(l.Fault)
	raw := put(s, C.posenc_cuda_launch{
		size:              C.sizeof_posenc_cuda_launch,
		no_pointer_checks: toFlag(l.NoPointerChecks),
		fault:             (*C.posenc_cuda_fault)(unsafe.Pointer(l.Fault)),
	})
	// The default streams are small integers, which Go must never see as pointers.
	*(*uintptr)(unsafe.Pointer(&raw.stream)) = l.Stream
	return raw
}

// CUDARope is a rotation on an NVIDIA GPU. Keep it reachable and open while enqueued work or a
// graph uses it.
type CUDARope struct{ owned owner[*C.posenc_cuda_rope] }

// NewCUDARope builds a rotation on the device with this ordinal, outside any graph capture.
func NewCUDARope(o RopeOptions, device int) (*CUDARope, error) {
	return create[CUDARope](o, func(s *scope, raw *C.posenc_rope_options, h **C.posenc_cuda_rope) C.posenc_status {
		return C.posenc_cuda_rope_create(raw, toInt32(device), h, s.failure)
	}, func(h *C.posenc_cuda_rope) { C.posenc_cuda_rope_destroy(h) })
}

// ApplyParts enqueues the fused step. Every view and slice of the parts and the call is in device
// memory: make them with [unsafe.Slice], since this package uses only their addresses and lengths.
func (e *CUDARope) ApplyParts(parts []RopePart, call Call, launch CUDALaunch) error {
	if err := checkParts(parts, &call, false); err != nil {
		return err
	}
	return of(e).call(&call, nil, func(s *scope, h *C.posenc_cuda_rope, call *C.posenc_call) C.posenc_status {
		count := C.size_t(len(parts))
		return C.posenc_cuda_rope_apply_parts(h, s.parts(parts), count, call, launch.raw(s), s.failure)
	})
}

// Describe returns the resolved frequencies, amplitude and softmax multiplier.
func (e *CUDARope) Describe() (RopeInfo, error) {
	return describeRope(of(e), func(s *scope, h *C.posenc_cuda_rope, raw *C.posenc_rope_info) C.posenc_status {
		return C.posenc_cuda_rope_describe(h, raw, s.failure)
	})
}

// Close frees the handle, which no enqueued work or graph may still use.
func (e *CUDARope) Close() error { return of(e).handle.Close() }

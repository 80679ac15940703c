//go:build posenc_cuda

package posenc

import (
	"os"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

func TestNilAndZeroCUDAHandlesAreClosed(t *testing.T) { Closed[CUDARope](t) }

// Under the stand-in for the driver, Go's slices serve as device memory.
func TestACUDAStepSkipsAndRecordsABadSlot(t *testing.T) {
	if os.Getenv("POSENC_STAND_IN_DRIVER") == "" {
		t.Skip("it needs the stand-in for the CUDA driver")
	}
	Fails(t, Err(NewCUDARope(plain, 99)), ErrRange, "device")
	rope := Must(NewCUDARope(plain, 0))
	Ratio(t, Must(rope.Describe()).Frequencies[1], 0.01)

	in, out := view(repeat(x, 2), Matrix(2, 4)), view(repeat(x, 2), Matrix(2, 4))
	launch := CUDALaunch{Fault: new(CUDAFault), NoPointerChecks: true}
	parts := []RopePart{{In: in, Out: out, Slots: []int64{1, 99}}}
	Fails(t, rope.ApplyParts(parts, Call{Offsets: []int64{}}, launch), ErrInvalid, "Offsets has 0")
	OK(t, rope.ApplyParts(parts, Call{Offsets: []int64{1}}, launch))
	holds(t, out, x, r)
	Equal(t, *launch.Fault, CUDAFault{Count: 1, Cause: CUDAFaultSlot, Token: 1, Value: 99})
}

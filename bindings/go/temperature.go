package posenc

// #include <posenc/posenc.h>
import "C"

import "libposenc/posenc/internal/handle"

// Formula gives a temperature's factor at position i, with L the original length.
type Formula int32

// The formulas. There is no default.
const (
	TemperatureLlama4     Formula = C.POSENC_TEMPERATURE_LLAMA4     // 1 + Beta ln(1 + ⌊(i + 1) / L⌋)
	TemperatureMinistral3 Formula = C.POSENC_TEMPERATURE_MINISTRAL3 // 1 + Beta ln(1 + ⌊i / L⌋)
	TemperatureLogN       Formula = C.POSENC_TEMPERATURE_LOG_N      // max(1, ln(i + 1) / ln L)
	TemperatureNone       Formula = C.POSENC_TEMPERATURE_NONE       // 1
)

// TemperatureOptions describes a temperature. Formula is required.
type TemperatureOptions struct {
	Threads        int // Most threads for a call. 0: one. See [AllThreads].
	ISA            ISA
	Formula        Formula
	OriginalLength int64   // L, in tokens.
	Beta           float64 // Zero where the formula has none.
}

func (o *TemperatureOptions) raw(s *scope) *C.posenc_temperature_options {
	return put(s, C.posenc_temperature_options{
		size:            C.sizeof_posenc_temperature_options,
		threads:         threads(o.Threads),
		isa:             C.int32_t(o.ISA),
		formula:         C.int32_t(o.Formula),
		original_length: C.int64_t(o.OriginalLength),
		beta:            C.double(o.Beta),
	})
}

// Temperature multiplies each query by a factor that grows with its position.
type Temperature struct {
	handle *handle.Handle[*C.posenc_temperature]
}

// NewTemperature builds a temperature.
func NewTemperature(o TemperatureOptions) (*Temperature, error) {
	h, err := create(View{}, func(s *scope, h **C.posenc_temperature) C.posenc_status {
		return C.posenc_temperature_create(o.raw(s), h, s.failure)
	}, func(h *C.posenc_temperature) { C.posenc_temperature_destroy(h) })
	if err != nil {
		return nil, err
	}
	return &Temperature{h}, nil
}

// Apply scales queries of any width, with each sequence's first token at offset.
func (e *Temperature) Apply(in, out View, offset int64) error {
	return use(handle.OrZero(e).handle, func(s *scope, h *C.posenc_temperature) C.posenc_status {
		return C.posenc_temperature_apply(h, s.view(in), s.view(out), C.int64_t(offset), s.failure)
	})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Temperature) ApplyEx(in, out View, call Call) error {
	return useWith(handle.OrZero(e).handle, &call, []View{out}, []View{out},
		func(s *scope, h *C.posenc_temperature, call *C.posenc_call) C.posenc_status {
			return C.posenc_temperature_apply_ex(h, s.view(in), s.view(out), call, s.failure)
		})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Temperature) Close() error { return handle.OrZero(e).handle.Close() }

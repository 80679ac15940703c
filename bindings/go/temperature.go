package posenc

// #include <posenc/posenc.h>
import "C"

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

// Temperature multiplies each query by a factor that grows with its position.
type Temperature struct{ owned owner[*C.posenc_temperature] }

// NewTemperature builds a temperature.
func NewTemperature(o TemperatureOptions) (*Temperature, error) {
	return create[Temperature](o, func(s *scope, raw *C.posenc_temperature_options, h **C.posenc_temperature) C.posenc_status {
		return C.posenc_temperature_create(raw, h, s.failure)
	}, func(h *C.posenc_temperature) { C.posenc_temperature_destroy(h) })
}

// Apply scales queries of any width, with each sequence's first token at offset.
func (e *Temperature) Apply(in, out View, offset int64) error {
	return e.ApplyEx(in, out, Call{Offset: offset})
}

// ApplyEx is Apply with the positions and the operation of call.
func (e *Temperature) ApplyEx(in, out View, call Call) error {
	return of(e).call(&call, []View{out}, func(s *scope, h *C.posenc_temperature, call *C.posenc_call) C.posenc_status {
		return C.posenc_temperature_apply_ex(h, s.view(in), s.view(out), call, s.failure)
	})
}

// Close frees the handle, once the calls in progress have returned.
func (e *Temperature) Close() error { return of(e).handle.Close() }

package config

// #include <posenc/config.h>
import "C"

import (
	"libposenc/posenc"
	"libposenc/posenc/internal/handle"
)

// RopeOptions returns a layer's rotation, which is [posenc.LayoutNone] if it has none.
func (c *Config) RopeOptions(layer int) (posenc.RopeOptions, error) {
	return query(c, layer, ropeOptions)
}

// AlibiOptions returns a layer's ALiBi, or [posenc.ErrUnsupported] if it has none.
func (c *Config) AlibiOptions(layer int) (posenc.AlibiOptions, error) {
	return query(c, layer, alibiOptions)
}

// T5Options returns the relative bias of a layer's self-attention, without its weights, or
// [posenc.ErrUnsupported] if it has none.
func (c *Config) T5Options(layer int) (posenc.T5Options, error) {
	return query(c, layer, t5Options)
}

// TemperatureOptions returns a layer's temperature, which is [posenc.TemperatureNone] if it has none.
func (c *Config) TemperatureOptions(layer int) (posenc.TemperatureOptions, error) {
	return query(c, layer, temperatureOptions)
}

func ropeOptions(h *C.posenc_config, layer C.int32_t, e *C.posenc_error) (posenc.RopeOptions, C.posenc_status) {
	raw := C.posenc_rope_options{size: C.sizeof_posenc_rope_options}
	status := C.posenc_config_rope_options(h, layer, &raw, e)
	pairs, axes := int(raw.pair_count), int(raw.axis_count)
	return posenc.RopeOptions{
		Layout:              posenc.Layout(raw.layout),
		Dim:                 int(raw.dim),
		RotaryDim:           int(raw.rotary_dim),
		RotaryStart:         int(raw.rotary_start),
		Base:                float64(raw.base),
		Scaling:             posenc.Scaling(raw.scaling),
		Factor:              float64(raw.factor),
		OriginalLength:      int64(raw.original_length),
		Amplitude:           float64(raw.amplitude),
		SoftmaxMultiplier:   float64(raw.softmax_multiplier),
		LowFrequencyFactor:  float64(raw.low_frequency_factor),
		HighFrequencyFactor: float64(raw.high_frequency_factor),
		BetaFast:            float64(raw.beta_fast),
		BetaSlow:            float64(raw.beta_slow),
		Mscale:              float64(raw.mscale),
		MscaleAllDim:        float64(raw.mscale_all_dim),
		LongAmplitude:       float64(raw.long_amplitude),
		Fraction:            float64(raw.fraction),
		NoTruncate:          raw.no_truncate != 0,
		ShortFactors:        handle.CopyOut[float64](raw.short_factors, pairs),
		LongFactors:         handle.CopyOut[float64](raw.long_factors, pairs),
		Frequencies:         handle.CopyOut[float64](raw.frequencies, pairs),
		AxisLayout:          posenc.AxisLayout(raw.axis_layout),
		AxisCount:           axes,
		Sections:            handle.CopyOut[int32](raw.sections, axes),
		PairAxes:            handle.CopyOut[int32](raw.pair_axes, pairs),
		BlockDim:            int(raw.block_dim),
		FrequencyFactors:    handle.CopyOut[float64](raw.frequency_factors, pairs),
	}, status
}

func alibiOptions(h *C.posenc_config, layer C.int32_t, e *C.posenc_error) (posenc.AlibiOptions, C.posenc_status) {
	raw := C.posenc_alibi_options{size: C.sizeof_posenc_alibi_options}
	status := C.posenc_config_alibi_options(h, layer, &raw, e)
	return posenc.AlibiOptions{
		Heads:   int(raw.heads),
		MaxBias: float64(raw.max_bias),
		Scale:   float64(raw.scale),
		Slopes:  handle.CopyOut[float64](raw.slopes, int(raw.heads)),
	}, status
}

func t5Options(h *C.posenc_config, layer C.int32_t, e *C.posenc_error) (posenc.T5Options, C.posenc_status) {
	raw := C.posenc_t5_options{size: C.sizeof_posenc_t5_options}
	status := C.posenc_config_t5_options(h, layer, &raw, e)
	return posenc.T5Options{
		Bidirectional: raw.bidirectional != 0,
		Heads:         int(raw.heads),
		Buckets:       int(raw.buckets),
		MaxDistance:   int64(raw.max_distance),
	}, status
}

func temperatureOptions(h *C.posenc_config, layer C.int32_t, e *C.posenc_error) (posenc.TemperatureOptions, C.posenc_status) {
	raw := C.posenc_temperature_options{size: C.sizeof_posenc_temperature_options}
	status := C.posenc_config_temperature_options(h, layer, &raw, e)
	return posenc.TemperatureOptions{
		Formula:        posenc.Formula(raw.formula),
		OriginalLength: int64(raw.original_length),
		Beta:           float64(raw.beta),
	}, status
}

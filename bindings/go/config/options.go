package config

// #include <posenc/config.h>
import "C"

import (
	"fmt"
	"reflect"

	"libposenc/posenc"
	"libposenc/posenc/internal/handle"
)

// RopeOptions returns a layer's rotation, which is [posenc.LayoutNone] if it has none. It gives
// [posenc.ErrUnsupported] for one that only [Config.RopeOptionsEx] can describe, as in some GGUF files.
func (c *Config) RopeOptions(layer int) (posenc.RopeOptions, error) {
	all, err := c.RopeOptionsEx(layer)
	if !reflect.DeepEqual(all, posenc.RopeOptionsEx{RopeOptions: all.RopeOptions}) {
		message := fmt.Sprintf("layer %d needs an option that RopeOptions lacks: use RopeOptionsEx", layer)
		return posenc.RopeOptions{}, &posenc.Error{Status: posenc.ErrUnsupported, Message: message}
	}
	return all.RopeOptions, err
}

// RopeOptionsEx is [Config.RopeOptions] for any model.
func (c *Config) RopeOptionsEx(layer int) (posenc.RopeOptionsEx, error) {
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

func ropeOptions(h *C.posenc_config, layer C.int32_t, e *C.posenc_error) (posenc.RopeOptionsEx, C.posenc_status) {
	raw := C.posenc_rope_options{size: C.sizeof_posenc_rope_options}
	status := C.posenc_config_rope_options(h, layer, &raw, e)
	pairs, axes := int(raw.pair_count), int(raw.axis_count)
	options := posenc.RopeOptions{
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
	}
	return posenc.RopeOptionsEx{
		RopeOptions:      options,
		FrequencyFactors: handle.CopyOut[float64](raw.frequency_factors, pairs),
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

// LearnedOptionsEx returns the table that is added to the embeddings, without its weights, or
// [posenc.ErrUnsupported] if there is none.
func (c *Config) LearnedOptionsEx() (posenc.LearnedOptionsEx, error) {
	raw := C.posenc_learned_options{size: C.sizeof_posenc_learned_options}
	err := c.ask(func(h *C.posenc_config, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_learned_options(h, &raw, e)
	})
	return posenc.LearnedOptionsEx{
		LearnedOptions: posenc.LearnedOptions{
			RowOffset:    int(raw.row_offset),
			Dim:          int(raw.dim),
			MaxPositions: int64(raw.max_positions),
			InputScale:   float64(raw.input_scale),
		},
		PaddingPosition: int64(raw.padding_position),
		HasPadding:      raw.has_padding != 0,
		Interpolation:   posenc.Interpolation(raw.interpolation),
		GridHeight:      int(raw.grid_height),
		GridWidth:       int(raw.grid_width),
		AlignCorners:    raw.align_corners != 0,
		Antialias:       raw.antialias != 0,
	}, err
}

// SinusoidalOptionsEx returns the sinusoids that are added to the embeddings, or
// [posenc.ErrUnsupported] if there are none.
func (c *Config) SinusoidalOptionsEx() (posenc.SinusoidalOptionsEx, error) {
	raw := C.posenc_sinusoidal_options{size: C.sizeof_posenc_sinusoidal_options}
	var axisDims []int32
	err := c.ask(func(h *C.posenc_config, e *C.posenc_error) C.posenc_status {
		status := C.posenc_config_sinusoidal_options(h, &raw, e)
		axisDims = handle.CopyOut[int32](raw.axis_dims, int(raw.axis_count))
		return status
	})
	return posenc.SinusoidalOptionsEx{
		SinusoidalOptions: posenc.SinusoidalOptions{
			Order:         posenc.Order(raw.order),
			Dim:           int(raw.dim),
			Base:          float64(raw.base),
			ExponentShift: float64(raw.exponent_shift),
			InputScale:    float64(raw.input_scale),
			ZeroPad:       raw.zero_pad != 0,
		},
		PositionOffset:  int64(raw.position_offset),
		PaddingPosition: int64(raw.padding_position),
		HasPadding:      raw.has_padding != 0,
		AxisCount:       int(raw.axis_count),
		AxisDims:        axisDims,
	}, err
}

package config

// #include <posenc/config.h>
import "C"

import "libposenc/posenc"

// RopeOptions returns a layer's rotation, which is [posenc.LayoutNone] if it has none.
func (c *Config) RopeOptions(layer int) (posenc.RopeOptions, error) {
	return query[posenc.RopeOptions](c, func(raw *C.posenc_rope_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_rope_options(c.object, index(layer), raw, e)
	})
}

// RopeSliceOptions returns a layer's rotation of a head that holds only the rotated channels, or
// [posenc.ErrUnsupported] if it has none.
func (c *Config) RopeSliceOptions(layer int) (posenc.RopeOptions, error) {
	return query[posenc.RopeOptions](c, func(raw *C.posenc_rope_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_rope_slice_options(c.object, index(layer), raw, e)
	})
}

// AlibiOptions returns a layer's ALiBi, or [posenc.ErrUnsupported] if it has none.
func (c *Config) AlibiOptions(layer int) (posenc.AlibiOptions, error) {
	return query[posenc.AlibiOptions](c, func(raw *C.posenc_alibi_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_alibi_options(c.object, index(layer), raw, e)
	})
}

// T5Options returns the relative bias of a layer's self-attention, without its weights, or
// [posenc.ErrUnsupported] if it has none.
func (c *Config) T5Options(layer int) (posenc.T5Options, error) {
	return query[posenc.T5Options](c, func(raw *C.posenc_t5_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_t5_options(c.object, index(layer), raw, e)
	})
}

// RelativeOptions returns the map of a layer's relative encoding or of its T5 bias, or
// [posenc.ErrUnsupported] if it has neither.
func (c *Config) RelativeOptions(layer int) (posenc.RelativeOptions, error) {
	return query[posenc.RelativeOptions](c, func(raw *C.posenc_relative_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_relative_options(c.object, index(layer), raw, e)
	})
}

// TemperatureOptions returns a layer's temperature, which is [posenc.TemperatureNone] if it has none.
func (c *Config) TemperatureOptions(layer int) (posenc.TemperatureOptions, error) {
	return query[posenc.TemperatureOptions](c, func(raw *C.posenc_temperature_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_temperature_options(c.object, index(layer), raw, e)
	})
}

// LearnedOptions returns the table that is added to the embeddings, without its weights, or
// [posenc.ErrUnsupported] if there is none.
func (c *Config) LearnedOptions() (posenc.LearnedOptions, error) {
	return query[posenc.LearnedOptions](c, func(raw *C.posenc_learned_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_learned_options(c.object, raw, e)
	})
}

// SinusoidalOptions returns the sinusoids that are added to the embeddings, or
// [posenc.ErrUnsupported] if there are none.
func (c *Config) SinusoidalOptions() (posenc.SinusoidalOptions, error) {
	return query[posenc.SinusoidalOptions](c, func(raw *C.posenc_sinusoidal_options, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_sinusoidal_options(c.object, raw, e)
	})
}

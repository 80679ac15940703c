// Package config reads a model's config.json or GGUF file as exactly its positional encoding. It is
// a package of its own so that other programs need not link libposenc-config.
//
// Layers count from 0. A layer's options are zero in the fields that are the caller's own, such as
// Threads and SequenceLength, and stay valid after the config is closed.
package config

// #cgo pkg-config: posenc-config
// #include <posenc/config.h>
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"libposenc/posenc"
	"libposenc/posenc/internal/handle"
	"libposenc/posenc/internal/mirror"
)

// Config is a parsed model config. Any number of goroutines may share it.
type Config struct {
	handle *handle.Handle
	object *C.posenc_config
}

// Load reads a file. An unknown model type is refused.
func Load(path string) (*Config, error) {
	return create(func(h **C.posenc_config, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_load(cString(path), h, e)
	}, path)
}

// LoadAs reads a file as one of the known [Families], or a GGUF file as one of llama.cpp's
// architectures, whatever it says.
func LoadAs(path, family string) (*Config, error) {
	return create(func(h **C.posenc_config, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_load_as(cString(path), cString(family), h, e)
	}, path, family)
}

// Parse reads JSON text, or a whole GGUF file. An unknown model type is refused.
func Parse(json []byte) (*Config, error) {
	return create(func(h **C.posenc_config, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_parse(text(json), C.size_t(len(json)), h, e)
	})
}

// ParseAs is [LoadAs] for the file's bytes.
func ParseAs(json []byte, family string) (*Config, error) {
	return create(func(h **C.posenc_config, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_parse_as(text(json), C.size_t(len(json)), cString(family), h, e)
	}, family)
}

// Close frees the config, once the calls in progress have returned.
func (c *Config) Close() error { return c.life().Close() }

// Families returns the known model types.
func Families() []string {
	return list(func(index C.size_t) *C.char { return C.posenc_config_family(index) })
}

// Warnings returns what the result does not follow in the file, key by key. Show them to the user.
func (c *Config) Warnings() ([]string, error) {
	return c.list(func(index C.size_t) *C.char { return C.posenc_config_warning(c.object, index) })
}

// Towers returns the names of the model's towers, such as "vision", "audio", "encoder" or "decoder".
func (c *Config) Towers() ([]string, error) {
	return c.list(func(index C.size_t) *C.char { return C.posenc_config_tower_name(c.object, index) })
}

// Tower returns one of [Config.Towers], with warnings of its own. It closes with this config.
func (c *Config) Tower(name string) (*Config, error) {
	var tower *C.posenc_config
	err := c.use(func(e *C.posenc_error) C.posenc_status {
		return C.posenc_config_tower(c.object, cString(name), &tower, e)
	}, name)
	if err != nil {
		return nil, err
	}
	return &Config{c.handle.Borrow(), tower}, nil
}

// Info is what a config says of the whole model.
type Info struct {
	Layers       int    // Attending or not.
	MaxPositions int64  // The advertised context length; 0 where the model has none.
	Family       string // The model type that the text model was read as.
}

// Describe returns what the config says of the whole model.
func (c *Config) Describe() (Info, error) {
	return query[Info](c, func(raw *C.posenc_config_info, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_describe(c.object, raw, e)
	})
}

// Encodings is a set of the encodings that a layer can use, as bits.
type Encodings int32

// The encodings.
const (
	EncodingRope           Encodings = C.POSENC_ENCODING_ROPE
	EncodingAlibi          Encodings = C.POSENC_ENCODING_ALIBI
	EncodingT5             Encodings = C.POSENC_ENCODING_T5
	EncodingTemperature    Encodings = C.POSENC_ENCODING_TEMPERATURE
	EncodingRelative       Encodings = C.POSENC_ENCODING_RELATIVE
	EncodingOutputRotation Encodings = C.POSENC_ENCODING_OUTPUT_ROTATION // Attention's output is turned back.
)

// LayerInfo is what a config says of one layer.
type LayerInfo struct {
	Attends      bool // False without softmax attention, as in a Mamba layer.
	Encodings    Encodings
	SameAs       int // The first layer that is the same as this one, and can share its handles.
	Heads        int // Query heads.
	KeyHeads     int
	Dim          int     // Channels of a query head.
	SoftmaxScale float64 // The whole factor on q·k before the softmax; 0 without one.
}

// DescribeLayer returns what the config says of one layer.
func (c *Config) DescribeLayer(layer int) (LayerInfo, error) {
	return query[LayerInfo](c, func(raw *C.posenc_config_layer_info, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_describe_layer(c.object, index(layer), raw, e)
	})
}

// check runs a C function, unless a NUL would cut short one of the names that it is passed.
func check(function func(*C.posenc_error) C.posenc_status, names ...string) error {
	for _, name := range names {
		if strings.ContainsRune(name, 0) {
			return &posenc.Error{Status: posenc.ErrInvalid, Message: fmt.Sprintf("%q contains a NUL", name)}
		}
	}
	var failure C.posenc_error
	if status := function(&failure); status != C.POSENC_OK {
		return &posenc.Error{Status: posenc.Status(status), Message: C.GoString(&failure.message[0])}
	}
	return nil
}

// use is check, while the config stays alive.
func (c *Config) use(function func(*C.posenc_error) C.posenc_status, names ...string) error {
	return c.life().Use(func() error { return check(function, names...) })
}

// create is check for a constructor.
func create(constructor func(**C.posenc_config, *C.posenc_error) C.posenc_status, names ...string) (*Config, error) {
	var h *C.posenc_config
	if err := check(func(e *C.posenc_error) C.posenc_status { return constructor(&h, e) }, names...); err != nil {
		return nil, err
	}
	return &Config{handle.New(nil, func() { C.posenc_config_destroy(h) }), h}, nil
}

// life returns the handle, which is closed for a nil config.
func (c *Config) life() *handle.Handle {
	if c == nil {
		return nil
	}
	return c.handle
}

// query has fill write a C struct, and returns it as the Go struct with the same fields.
func query[T, Raw any](c *Config, fill func(*Raw, *C.posenc_error) C.posenc_status) (T, error) {
	return mirror.Query[T](c.life(), func(raw *Raw) error {
		return check(func(e *C.posenc_error) C.posenc_status { return fill(raw, e) })
	})
}

func index(layer int) C.int32_t { return C.int32_t(mirror.Int32(layer)) }

func text(json []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(json))) }

func cString(name string) *C.char { return text(append([]byte(name), 0)) }

// list returns all that entry gives for the indices from 0, until it gives NULL.
func list(entry func(C.size_t) *C.char) (all []string) {
	for next := entry(0); next != nil; next = entry(C.size_t(len(all))) {
		all = append(all, C.GoString(next))
	}
	return all
}

func (c *Config) list(entry func(C.size_t) *C.char) (all []string, err error) {
	err = c.life().Use(func() error {
		all = list(entry)
		return nil
	})
	return all, err
}

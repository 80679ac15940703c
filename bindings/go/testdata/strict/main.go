// A program that leans on release 1.0 in each way that an addition could break: unkeyed literals,
// conversions, ==, function types and constraints. It uses nothing newer, and must never be edited
// to suit a later release.
package main

import (
	"errors"
	"fmt"
	"log"

	"libposenc/posenc"
	"libposenc/posenc/config"
)

var none posenc.View

// Each struct, unkeyed.
var (
	shape = posenc.Shape{0, 1, 1, 1, 4, 4, 4, 4}
	call  = posenc.Call{0, posenc.OpForward, 1, nil, nil, none, 0, none, nil}
	rope  = posenc.RopeOptions{
		0, posenc.ISAAuto, posenc.LayoutHalf, 4, 0, 0, 0, 0, 0, false,
		posenc.ScalingNone, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, false, nil, nil, nil,
		posenc.AxesSingle, 0, nil, nil, 0,
	}
	sinusoidal  = posenc.SinusoidalOptions{0, posenc.ISAAuto, posenc.OrderSinCos, 4, 0, 0, 0, 0, false}
	learned     = posenc.LearnedOptions{0, posenc.ISAAuto, 0, 4, 8, 0, none}
	t5          = posenc.T5Options{0, posenc.ISAAuto, true, 2, 8, 20, none}
	temperature = posenc.TemperatureOptions{0, posenc.ISAAuto, posenc.TemperatureLlama4, 16, 0.25}
	tables      = posenc.Tables{posenc.TablePerPair, posenc.TableByToken, none, none}
	failure     = posenc.Error{posenc.ErrInvalid, ""}
	info        = config.Info{2, 64, "phi3"}
	layer       = config.LayerInfo{true, config.EncodingRope, 0, 2, 1, 4}
	_           = posenc.RopeInfo{posenc.ISAAuto, 1, 0, 1, 1, nil, nil}
	_           = posenc.AlibiOptions{0, posenc.ISAAuto, 8, 0, 0, 0, nil}
	_           = posenc.ReropeOptions{0, posenc.ISAAuto, 16, 0, 0, rope}
)

// Those that can be compared, as keys.
var _ = map[struct {
	shape       posenc.Shape
	view        posenc.View
	sinusoidal  posenc.SinusoidalOptions
	learned     posenc.LearnedOptions
	t5          posenc.T5Options
	temperature posenc.TemperatureOptions
	tables      posenc.Tables
	failure     posenc.Error
	info        config.Info
	layer       config.LayerInfo
}]bool{{shape, none, sinusoidal, learned, t5, temperature, tables, failure, info, layer}: true}

// A conversion needs the same fields, in the same order.
type settings struct {
	Threads      int
	ISA          posenc.ISA
	RowOffset    int
	Dim          int   `json:"hidden_size"`
	MaxPositions int64 `json:"max_position_embeddings"`
	InputScale   float64
	Weights      posenc.View
}

var _ = posenc.LearnedOptions(settings(learned))

// A variadic parameter would change these types.
var (
	_ func(posenc.RopeOptions) (*posenc.Rope, error)             = posenc.NewRope
	_ func(posenc.ReropeOptions) (*posenc.Rerope, error)         = posenc.NewRerope
	_ func(posenc.SinusoidalOptions) (*posenc.Sinusoidal, error) = posenc.NewSinusoidal
	_ func(posenc.LearnedOptions) (*posenc.Learned, error)       = posenc.NewLearned
	_ func(*config.Config, int) (posenc.RopeOptions, error)      = (*config.Config).RopeOptions

	_ = []interface {
		Apply(in, out posenc.View, offset int64) error
		ApplyEx(in, out posenc.View, call posenc.Call) error
		Close() error
	}{new(posenc.Sinusoidal), new(posenc.Learned), new(posenc.Alibi), new(posenc.T5), new(posenc.Temperature)}
)

// Every Element is a number, and one of six types.
func toFloat[T posenc.Element](value T) float32 { return float32(ofSixTypes(value)) }

func ofSixTypes[T float32 | posenc.Float16 | posenc.BFloat16 | int32 | int64 | float64](value T) T {
	return value
}

func main() {
	head := []float32{toFloat[int32](1), toFloat[int64](2), toFloat(3.0), 4}
	view, viewErr := posenc.NewView(head, shape)
	rotation, ropeErr := posenc.NewRope(rope)
	if err := errors.Join(viewErr, ropeErr); err != nil {
		log.Fatal(err)
	}
	if err := rotation.ApplyEx([]posenc.View{view}, []posenc.View{view}, call); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", head)
}

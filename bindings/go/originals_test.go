package posenc

import (
	"encoding/json"
	"os"
	"testing"

	. "libposenc/posenc/internal/testkit"
)

// Outputs and gradients that were recorded from the PyTorch modules that the library replaces.
func TestRecordedCases(t *testing.T) {
	var cases []struct {
		Variant            string
		Batch, Seq, Dim    int
		Offset             int64
		Base               float64
		IDs, Input, Output []float32
		OutputGradient     []float32 `json:"output_gradient"`
		InputGradient      []float32 `json:"input_gradient"`
	}
	OK(t, json.Unmarshal(Must(os.ReadFile("../../tests/data/originals.json")), &cases))
	if len(cases) == 0 {
		t.Fatal("found no cases")
	}
	layouts := map[string]Layout{
		"swapped": LayoutCompatSwapped, "roll": LayoutCompatRoll,
		"gather": LayoutCompatGather, "tiled": LayoutCompatTiled,
	}
	for _, c := range cases {
		t.Run(c.Variant, func(t *testing.T) {
			shape := BSHD(c.Batch, c.Seq, 1, c.Dim)
			out := blank(shape)
			// The modules form their angles in float32, so their own error grows with the position.
			tolerance := 1e-5 + 2e-7*float64(c.Offset+int64(c.Seq))
			switch c.Variant {
			case "sinusoidal":
				OK(t, Must(NewSinusoidal(SinusoidalOptions{Dim: c.Dim, Base: c.Base})).Apply(View{}, out, c.Offset))
			case "learned":
				OK(t, Must(NewLearned(LearnedOptions{Dim: c.Dim})).Apply(View{}, out, c.Offset))
			default:
				rope := Must(NewRope(RopeOptions{Layout: layouts[c.Variant], Dim: c.Dim, Base: c.Base}))
				call := Call{Offset: c.Offset}
				if c.IDs != nil {
					call.IDs = ids(c.IDs...)
				}
				OK(t, rope.ApplyEx([]View{view(c.Input, shape)}, []View{out}, call))
				call.Operation = OpBackward
				gradient := []View{view(c.OutputGradient, shape)}
				OK(t, rope.ApplyEx(gradient, gradient, call))
				holdsWithin(t, gradient[0], c.InputGradient, tolerance)
			}
			holdsWithin(t, out, c.Output, tolerance)
		})
	}
}

package config

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"libposenc/posenc"
	. "libposenc/posenc/internal/testkit"
)

func model(name string) string { return "../../testing/models/" + name + ".json" }

func describe(options posenc.RopeOptions) posenc.RopeInfo {
	return Must(Must(posenc.NewRope(options)).Describe())
}

func TestStructsHaveTheHeadersLayouts(t *testing.T) {
	Layouts(t, ABI(".."), OfConfigs, _Ctype_posenc_config_info{}, _Ctype_posenc_config_layer_info{},
		_Ctype_posenc_segment{}, _Ctype_posenc_positions_info{})
}

func TestALayersRotationOutlivesItsConfig(t *testing.T) {
	config := Must(Load(model("phi3")))
	Equal(t, Must(config.Describe()), Info{Layers: 2, MaxPositions: 64, Family: "phi3"})
	Equal(t, Must(config.DescribeLayer(1)),
		LayerInfo{Attends: true, Encodings: EncodingRope, Heads: 2, KeyHeads: 1, Dim: 4, SoftmaxScale: 0.5})
	options := Must(config.RopeOptions(1))
	OK(t, config.Close())
	Fails(t, Err(config.RopeOptions(1)), posenc.ErrClosed, "closed")

	options.SequenceLength = 17
	Ratio(t, describe(options).Frequencies[1], 0.0025)
	Ratio(t, describe(options).Amplitude, 1.224745)
}

func TestAConfigGivesTheOtherEncodings(t *testing.T) {
	bloom, slope := Must(Load(model("bloom"))), []float64{0}
	OK(t, Must(posenc.NewAlibi(Must(bloom.AlibiOptions(0)))).Slopes(slope))
	Equal(t, slope[0], 0.5)
	Fails(t, Err(bloom.T5Options(0)), posenc.ErrUnsupported, "layer")

	for layer, bidirectional := range []bool{true, false} {
		Equal(t, Must(Must(Load(model("t5"))).T5Options(layer)),
			posenc.T5Options{Bidirectional: bidirectional, Heads: 2, Buckets: 8, MaxDistance: 20})
	}
	Equal(t, Must(Must(Load(model("llama4"))).TemperatureOptions(3)),
		posenc.TemperatureOptions{Formula: posenc.TemperatureLlama4, OriginalLength: 16, Beta: 0.25})
}

func TestAnUnknownModelIsReadOnlyAsANamedFamily(t *testing.T) {
	json := Must(os.ReadFile(model("unknown")))
	Fails(t, Err(Parse(json)), posenc.ErrUnsupported, "homemade")
	Equal(t, slices.Contains(Families(), "llama"), true)
	for _, config := range []*Config{Must(ParseAs(json, "llama")), Must(LoadAs(model("unknown"), "llama"))} {
		Ratio(t, describe(Must(config.RopeOptions(0))).Frequencies[1], 0.001)
	}
}

func TestBadPathsAndLayersAreErrors(t *testing.T) {
	Fails(t, Err(Load("absent.json")), posenc.ErrIO, "absent.json")
	Fails(t, Err(Load(model("phi3")+"\x00")), posenc.ErrInvalid, "NUL")
	Fails(t, Err(Parse(nil)), posenc.ErrInvalid, "")
	for _, layer := range []int{-1, 2, math.MinInt} {
		Fails(t, Err(Must(Load(model("phi3"))).RopeOptions(layer)), posenc.ErrRange, "layer")
	}
}

func TestWarningsNameTheirKeys(t *testing.T) {
	warnings := Must(Must(Load(model("warned"))).Warnings())
	Equal(t, len(warnings) == 1 && strings.Contains(warnings[0], "num_key_value_heads"), true)
	Equal(t, Must(Must(Load(model("phi3"))).Warnings()), nil)
}

func TestNilAndZeroConfigsAreClosed(t *testing.T) { Closed[Config](t) }

func TestATowerClosesWithItsConfig(t *testing.T) {
	config := Must(Load(model("t5")))
	Equal(t, Must(config.Towers()), []string{"encoder", "decoder"})
	Fails(t, Err(config.Tower("vision")), posenc.ErrUnsupported, "vision")
	encoder, decoder := Must(config.Tower("encoder")), Must(config.Tower("decoder"))
	Equal(t, Must(encoder.T5Options(0)).Bidirectional, true)
	OK(t, encoder.Close())
	Equal(t, Must(decoder.T5Options(0)).Bidirectional, false)
	OK(t, config.Close())
	Fails(t, Err(decoder.T5Options(0)), posenc.ErrClosed, "closed")
}

func TestAPromptsIDsAndWhereDecodingGoesOn(t *testing.T) {
	config := Must(Load(model("qwen2_vl")))
	ids, info, err := config.Positions([]Segment{
		{Kind: SegmentText, Length: 3}, {Kind: SegmentImage, Length: 1, Height: 4, Width: 6},
	})
	OK(t, err)
	Equal(t, info, PositionsInfo{Tokens: 9, Axes: 3, Next: 6})
	Equal(t, ids.Shape(), posenc.BSHD(1, 9, 3, 1))
	Equal(t, posenc.Buffer[int64](ids)[24:], []int64{3, 4, 5})
	_, _, err = config.Positions(nil)
	OK(t, err)
	_, _, err = config.Positions([]Segment{{Kind: SegmentVideo, Length: 2, Height: 2, Width: 4, SecondsPerFrame: -1}})
	Fails(t, err, posenc.ErrInvalid, "seconds_per_frame")

	image := Segment{Kind: SegmentImage, Length: 1, Height: 2, Width: 2}
	ids, info, err = Must(Load(model("dinov3"))).Positions([]Segment{image})
	OK(t, err)
	Equal(t, info.Fractional && len(posenc.Buffer[float64](ids)) == 8, true)
}

func TestAConfigGivesAddedEmbeddings(t *testing.T) {
	roberta := Must(Load(model("roberta")))
	Equal(t, Must(roberta.LearnedOptions()), posenc.LearnedOptions{
		Dim: 8, MaxPositions: 8, RowOffset: 2,
		PaddingPosition: -1, HasPadding: true,
	})
	Fails(t, Err(roberta.SinusoidalOptions()), posenc.ErrUnsupported, "sinusoid")
	Equal(t, Must(Must(Load(model("m2m"))).SinusoidalOptions()), posenc.SinusoidalOptions{
		Order: posenc.OrderSinCos, Dim: 16, ExponentShift: 1, InputScale: 4,
		PositionOffset: 2, PaddingPosition: -1, HasPadding: true,
	})
}

func TestAGGUFFileGivesItsFrequencyFactors(t *testing.T) {
	config := Must(Load("../../testing/models/llama.gguf"))
	Ratio(t, Must(Must(posenc.NewRope(Must(config.RopeOptions(0)))).Describe()).Frequencies[1], 0.002)
}

func TestAConfigGivesLatentAttentionsSliceAndScale(t *testing.T) {
	config := Must(Load(model("latent")))
	whole, slice := Must(config.RopeOptions(0)), Must(config.RopeSliceOptions(0))
	Equal(t, []int{whole.Dim, whole.RotaryStart, slice.Dim, slice.RotaryStart}, []int{16, 12, 4, 0})
	Equal(t, Must(config.DescribeLayer(0)).SoftmaxScale, 0.25)
	turned := Must(Parse([]byte(`{"model_type": "deepseek_v4"}`)))
	Equal(t, Must(turned.DescribeLayer(0)).Encodings, EncodingRope|EncodingOutputRotation)
}

func TestAConfigGivesARelativeMap(t *testing.T) {
	config := Must(Load(model("deberta")))
	Equal(t, Must(config.DescribeLayer(0)).Encodings, EncodingRelative)
	Equal(t, Must(config.RelativeOptions(0)), posenc.RelativeOptions{Map: posenc.RelativeDeBERTa, Buckets: 8, MaxDistance: 64})
	Fails(t, Err(Must(Load(model("phi3"))).RelativeOptions(0)), posenc.ErrUnsupported, "layer")
}

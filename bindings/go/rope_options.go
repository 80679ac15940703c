package posenc

// #include <posenc/posenc.h>
import "C"

// Layout says which channels form a pair. There is no default: the wrong one runs, and ruins the
// model.
type Layout int32

// The compat layouts reproduce PyTorch modules that some models were trained with, and only the
// first of them is a rotation. A new model should use LayoutHalf or LayoutInterleaved.
const (
	LayoutHalf          Layout = C.POSENC_LAYOUT_HALF        // Channels i and i + h: Llama, Qwen.
	LayoutInterleaved   Layout = C.POSENC_LAYOUT_INTERLEAVED // Channels 2i and 2i + 1: GPT-J, GLM-4.
	LayoutNone          Layout = C.POSENC_LAYOUT_NONE        // A NoPE layer: a copy.
	LayoutCompatSwapped Layout = C.POSENC_LAYOUT_COMPAT_SWAPPED
	LayoutCompatRoll    Layout = C.POSENC_LAYOUT_COMPAT_ROLL
	LayoutCompatGather  Layout = C.POSENC_LAYOUT_COMPAT_GATHER
	LayoutCompatTiled   Layout = C.POSENC_LAYOUT_COMPAT_TILED
)

// Scaling says how the frequencies are stretched.
type Scaling int32

// The scalings, whose formulas are in posenc/rope.h.
const (
	ScalingNone         Scaling = C.POSENC_SCALING_NONE
	ScalingLinear       Scaling = C.POSENC_SCALING_LINEAR
	ScalingNTK          Scaling = C.POSENC_SCALING_NTK
	ScalingDynamicNTK   Scaling = C.POSENC_SCALING_DYNAMIC_NTK
	ScalingLlama3       Scaling = C.POSENC_SCALING_LLAMA3
	ScalingYaRN         Scaling = C.POSENC_SCALING_YARN
	ScalingLongRoPE     Scaling = C.POSENC_SCALING_LONGROPE
	ScalingProportional Scaling = C.POSENC_SCALING_PROPORTIONAL
	ScalingExplicit     Scaling = C.POSENC_SCALING_EXPLICIT
	ScalingSteppedNTK   Scaling = C.POSENC_SCALING_STEPPED_NTK
)

// AxisLayout says how the pairs are divided among the axes of a position.
type AxisLayout int32

// The axis layouts.
const (
	AxesSingle   AxisLayout = C.POSENC_AXES_SINGLE
	AxesSections AxisLayout = C.POSENC_AXES_SECTIONS // A run of pairs for each axis: Qwen2-VL.
	AxesCycled   AxisLayout = C.POSENC_AXES_CYCLED   // The axes in turn: Qwen3-VL.
	AxesAxial    AxisLayout = C.POSENC_AXES_AXIAL    // Sections whose frequencies restart: FLUX.
	AxesExplicit AxisLayout = C.POSENC_AXES_EXPLICIT // Pair i follows axis PairAxes[i].
)

// RopeOptions describes a rotation. Layout and Dim are required.
type RopeOptions struct {
	Threads        int // Most threads for a call. 0: one. See [AllThreads].
	ISA            ISA
	Layout         Layout
	Dim            int     // Channels of a head.
	RotaryDim      int     // Rotated channels. 0: all from RotaryStart on.
	RotaryStart    int     // The first rotated channel.
	Base           float64 // Also called theta. 0: 10,000.
	CachePositions int64   // Positions to precompute. 0: up to 4 MiB. Negative: none.
	SequenceLength int64   // The longest sequence to come, for dynamic NTK and LongRoPE.
	Float32Angles  bool    // Rounds angles as PyTorch does, for checking a port.

	Scaling             Scaling
	Factor              float64
	OriginalLength      int64     // The length that the model was first trained at.
	Amplitude           float64   // Multiplies the rotated channels. 0: the scaling's own.
	SoftmaxMultiplier   float64   // Only reported, in [RopeInfo]. 0: the scaling's own.
	LowFrequencyFactor  float64   // Llama 3. 0: 1.
	HighFrequencyFactor float64   // Llama 3. 0: 4.
	BetaFast            float64   // YaRN, in turns. 0: 32.
	BetaSlow            float64   // YaRN, in turns. 0: 1.
	Mscale              float64   // YaRN.
	MscaleAllDim        float64   // YaRN.
	LongAmplitude       float64   // LongRoPE: the amplitude of a long handle. 0: as if short.
	Fraction            float64   // Proportional: the fraction of the pairs that turn. 0: all.
	NoTruncate          bool      // YaRN: keeps the ramp's ends from being rounded outward.
	ShortFactors        []float64 `count:"PairCount"` // LongRoPE: a divisor for each pair.
	LongFactors         []float64 `count:"PairCount"` // LongRoPE: a divisor for each pair.
	Frequencies         []float64 `count:"PairCount"` // Explicit: radians a position for each pair.

	AxisLayout AxisLayout
	AxisCount  int     // Axes of a position. 0: as many as Sections, or one.
	Sections   []int32 `count:"AxisCount"` // Pairs of each axis.
	PairAxes   []int32 `count:"PairCount"` // The axis of each pair, for [AxesExplicit].
	BlockDim   int     // [LayoutHalf] only: halves are split inside each run of this many channels.

	FrequencyFactors []float64 `count:"PairCount"` // A divisor for each pair, after any scaling: ggml's freq_factors.
}

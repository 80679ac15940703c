package config

// #include <posenc/config.h>
import "C"

import (
	"runtime"
	"unsafe"

	"libposenc/posenc"
)

// SegmentKind says what a [Segment] holds.
type SegmentKind int32

// The kinds of segment.
const (
	SegmentText  SegmentKind = C.POSENC_SEGMENT_TEXT // Words, audio, and the markers around an image.
	SegmentImage SegmentKind = C.POSENC_SEGMENT_IMAGE
	SegmentVideo SegmentKind = C.POSENC_SEGMENT_VIDEO
)

// Segment is a piece of a prompt, or of a tower's input.
type Segment struct {
	Kind            SegmentKind
	Length          int     // Tokens of text; steps of a video; 1 for an image.
	Height, Width   int     // In patches, before any merging; 0 for text.
	SecondsPerFrame float64 // From one step of a video to the next. 0: 1.
}

func rawSegments(segments []Segment) *C.posenc_segment {
	raw := make([]C.posenc_segment, len(segments))
	for i, segment := range segments {
		raw[i] = C.posenc_segment{
			size:              C.sizeof_posenc_segment,
			kind:              C.int32_t(segment.Kind),
			length:            C.int64_t(segment.Length),
			height:            C.int64_t(segment.Height),
			width:             C.int64_t(segment.Width),
			seconds_per_frame: C.double(segment.SecondsPerFrame),
		}
	}
	return unsafe.SliceData(raw)
}

// PositionsInfo is what a list of segments comes to.
type PositionsInfo struct {
	Tokens     int     // After any merging, without class and register tokens.
	Axes       int     // Ids of each token.
	Fractional bool    // Some id is no whole number.
	Next       float64 // Where decoding goes on from. After an image it is not Tokens.
}

// DescribePositions returns what [Config.Positions] would, without making the ids.
func (c *Config) DescribePositions(segments []Segment) (PositionsInfo, error) {
	return query[PositionsInfo](c, func(raw *C.posenc_positions_info, e *C.posenc_error) C.posenc_status {
		return C.posenc_config_describe_positions(c.object, rawSegments(segments), C.size_t(len(segments)), raw, e)
	})
}

// Positions places a whole prompt as the model's own code does. The view is a call's IDs, over a
// new slice of int64, or of float64 if they are fractional.
func (c *Config) Positions(segments []Segment) (ids posenc.View, info PositionsInfo, err error) {
	if info, err = c.DescribePositions(segments); err != nil {
		return ids, info, err
	}
	if info.Fractional {
		ids, err = place[float64](c, segments, info, C.POSENC_F64)
	} else {
		ids, err = place[int64](c, segments, info, C.POSENC_I64)
	}
	return ids, info, err
}

func place[T int64 | float64](c *Config, segments []Segment, info PositionsInfo, dtype C.int32_t) (posenc.View, error) {
	ids := make([]T, info.Tokens*info.Axes)
	data := unsafe.Pointer(unsafe.SliceData(ids))
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(data)
	tensor := C.posenc_tensor_bshd(data, dtype, 1, C.int64_t(info.Tokens), C.int64_t(info.Axes), 1)
	err := c.use(func(e *C.posenc_error) C.posenc_status {
		return C.posenc_config_positions(c.object, rawSegments(segments), C.size_t(len(segments)), &tensor, nil, e)
	})
	if err != nil {
		return posenc.View{}, err
	}
	return posenc.NewView(ids, posenc.BSHD(1, info.Tokens, info.Axes, 1))
}

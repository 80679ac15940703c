package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"math/bits"
	"slices"
	"unsafe"

	"libposenc/posenc/internal/handle"
)

// Operation is what a call does. An encoding refuses those that it does not define.
type Operation int32

// The operations.
const (
	OpForward  Operation = C.POSENC_OP_FORWARD  // Applies the encoding.
	OpBackward Operation = C.POSENC_OP_BACKWARD // Turns the output's gradient into the input's.
	OpInverse  Operation = C.POSENC_OP_INVERSE  // Undoes the forward operation.
	OpShift    Operation = C.POSENC_OP_SHIFT    // Moves tokens that are already encoded.
)

// Call says where the tokens of a call are, and what to do with them.
//
// A token's position is Offset, plus its sequence's entry of Offsets, plus its id or else its index
// in its sequence. Under [OpShift] that sum, without the index, is the distance to move.
type Call struct {
	Threads   int // Most threads for this call; 0: the handle's.
	Operation Operation
	Offset    int64   // The tokens already in the KV cache.
	Offsets   []int64 // Nil, or one more offset for each sequence.
	CuSeqlens []int32 // Nil, or where each packed sequence starts, and then the views' Seq.
	IDs       View    // Explicit positions: Batch (or 1) × Seq × axes (as Heads) × 1.
	KeyOffset int64   // Scores only: added to each key's id, or else to its index.
	KeyIDs    View    // Scores only: the keys' positions.
	// RoPE only: nil, or an entry for each view. An entry is nil, or names each token's row in that
	// output, as in a paged KV cache; -1 skips the token.
	Slots [][]int64
}

// useWith runs function on a handle's object, once the call is known to suit the views whose
// tokens it places and the outputs.
func useWith[P any](
	h *handle.Handle[P], call *Call, placed, outputs []View,
	function func(*scope, P, *C.posenc_call) C.posenc_status,
) error {
	if err := call.checkSequences(placed); err != nil {
		return err
	}
	if err := call.checkSlots(placed); err != nil {
		return err
	}
	// The library checks positions once, and then looks up rows with them while it writes.
	if slices.ContainsFunc(outputs, call.IDs.overlaps) || slices.ContainsFunc(outputs, call.KeyIDs.overlaps) {
		return errorf(ErrInvalid, "an output overlaps the ids, which must have memory of their own")
	}
	return h.Use(func(object P) error {
		return run(func(s *scope) C.posenc_status { return function(s, object, call.raw(s, h.Share())) })
	})
}

func (c *Call) checkSequences(placed []View) error {
	const reason = "one for each sequence"
	switch {
	case c.CuSeqlens != nil && len(c.CuSeqlens) == 0:
		return errorf(ErrInvalid, "CuSeqlens is empty, but must start at 0")
	case c.Offsets == nil:
		return nil
	case c.CuSeqlens != nil:
		return checkLength("Offsets", len(c.Offsets), len(c.CuSeqlens)-1, reason)
	}
	for _, v := range placed {
		if err := checkLength("Offsets", len(c.Offsets), v.shape.Batch, reason); err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) checkSlots(placed []View) error {
	if len(c.Slots) == 0 {
		return nil
	}
	if err := checkLength("Slots", len(c.Slots), len(placed), "one for each view"); err != nil {
		return err
	}
	for i, rows := range c.Slots {
		if err := checkSlotCount("Slots[%d]", i, rows, placed[i]); err != nil {
			return err
		}
	}
	return nil
}

// checkSlotCount refuses slots that are not one for each token. Their name is a format for index.
func checkSlotCount(name string, index int, rows []int64, in View) error {
	batch, seq := in.shape.Batch, in.shape.Seq
	overflow, tokens := bits.Mul(uint(batch), uint(seq))
	if rows == nil || overflow == 0 && tokens == uint(len(rows)) {
		return nil
	}
	return errorf(ErrInvalid, name+" has %d entries, but needs %d × %d: one for each token",
		index, len(rows), batch, seq)
}

func (c *Call) raw(s *scope, share handle.Share) *C.posenc_call {
	raw := put(s, C.posenc_call{
		size:           C.sizeof_posenc_call,
		threads:        toInt32(c.Threads),
		operation:      C.int32_t(c.Operation),
		sequence_count: toInt32(max(len(c.CuSeqlens)-1, 0)),
		offset:         C.int64_t(c.Offset),
		offsets:        pin[C.int64_t](s, c.Offsets),
		cu_seqlens:     pin[C.int32_t](s, c.CuSeqlens),
		ids:            s.view(c.IDs),
		key_offset:     C.int64_t(c.KeyOffset),
		key_ids:        s.view(c.KeyIDs),
		worker:         toInt32(share.Worker),
		workers:        toInt32(share.Workers),
	})
	if len(c.Slots) != 0 {
		slots := allocate[*C.int64_t](s, len(c.Slots))
		for i, rows := range c.Slots {
			slots[i] = pin[C.int64_t](s, rows)
		}
		raw.slots = unsafe.SliceData(slots)
	}
	return raw
}

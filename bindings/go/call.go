package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"math/bits"
	"unsafe"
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

// check refuses arrays that do not suit the views whose tokens the call places.
func (c *Call) check(placed []View) error {
	if err := c.checkSequences(placed); err != nil || len(c.Slots) == 0 {
		return err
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

func (c *Call) raw(s *scope, worker, workers int) *C.posenc_call {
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
		worker:         toInt32(worker),
		workers:        toInt32(workers),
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

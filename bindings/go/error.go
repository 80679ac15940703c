package posenc

// #include <posenc/posenc.h>
import "C"

import (
	"fmt"

	"libposenc/posenc/internal/handle"
)

// Status is the kind of a failure. Test for one with [errors.Is].
type Status int32

// The kinds of failure.
const (
	ErrInvalid     Status = C.POSENC_ERROR_INVALID     // An argument is malformed.
	ErrRange       Status = C.POSENC_ERROR_RANGE       // A position, slot or size is beyond a limit.
	ErrMemory      Status = C.POSENC_ERROR_MEMORY      // An allocation failed.
	ErrUnsupported Status = C.POSENC_ERROR_UNSUPPORTED // Beyond this handle, release or CPU.
	ErrIO          Status = C.POSENC_ERROR_IO          // A file could not be read.
	ErrDevice      Status = C.POSENC_ERROR_DEVICE      // A GPU's driver failed.
)

// ErrClosed is returned by the methods of a handle that has been closed, or is nil or zero.
var ErrClosed = handle.ErrClosed

func (s Status) Error() string { return fmt.Sprintf("posenc: status %d", int32(s)) }

// Error is why a call failed.
type Error struct {
	Status  Status
	Message string // Names the argument, its value and what is allowed.
}

func (e *Error) Error() string { return "posenc: " + e.Message }

// Unwrap returns the status.
func (e *Error) Unwrap() error { return e.Status }

func toError(status C.posenc_status, failure *C.posenc_error) error {
	if status == C.POSENC_OK {
		return nil
	}
	return &Error{Status(status), C.GoString(&failure.message[0])}
}

func errorf(status Status, format string, arguments ...any) error {
	return &Error{status, fmt.Sprintf(format, arguments...)}
}

// checkLength refuses an array that C would read with another length than its own.
func checkLength(name string, length, needed int, reason string) error {
	if length == needed {
		return nil
	}
	return errorf(ErrInvalid, "%s has %d entries, but needs %d: %s", name, length, needed, reason)
}

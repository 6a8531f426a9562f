package pcs

import (
	"errors"
	"fmt"
)

// The causes of an [Error]; test for them with [errors.Is].
var (
	ErrUnknownPacket = errors.New("unknown packet type")
	ErrUnknownMethod = errors.New("unknown sampling method")
	ErrUnknownArch   = errors.New("unknown architecture")
	ErrQueueSize     = errors.New("impossible queue size")
	ErrOverrun       = errors.New("sample count runs past the end of the buffer")
	ErrTruncated     = errors.New("buffer ends inside a record")
)

// The causes of a refused saved state; test for them with [errors.Is].
var (
	ErrCorruptState = errors.New("saved parser state is damaged")
	ErrNewerState   = errors.New("saved parser state is of a newer version; upgrade to read it")
)

// Error is a packet that stopped a buffer. What came before it stands.
type Error struct {
	// Offset is where the packet starts, in bytes from the start of the buffer,
	// however many calls the buffer has taken.
	Offset int64
	// Err wraps one of this package's Err variables.
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("byte %d: %v", e.Offset, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

package schema

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// Every frame, of any version, starts with a magic word, a version, flags and its size.
const (
	chunkMagic   = "WLCK"
	codeMagic    = "WLCO"
	frameVersion = 1
	prefixSize   = 16
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// IsFrame reports whether data starts as a chunk or a code part does.
func IsFrame(data []byte) bool { return hasMagic(data, chunkMagic) || IsCodePart(data) }

// IsCodePart reports whether frame is a [CodePart], and so not a [Chunk].
func IsCodePart(frame []byte) bool { return hasMagic(frame, codeMagic) }

func hasMagic(data []byte, magic string) bool {
	return len(data) >= len(magic) && string(data[:len(magic)]) == magic
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// prefixSum is the checksum of a frame's first bytes, but for the sum's own four.
func prefixSum(covered []byte) uint32 {
	return crc32.Update(crc32.Checksum(covered[:12], castagnoli), castagnoli, covered[prefixSize:])
}

// seal fills in a frame's prefix, with a checksum of its first covered bytes.
func seal(frame []byte, magic string, flags uint16, covered int) {
	copy(frame, magic)
	le.PutUint16(frame[4:], frameVersion)
	le.PutUint16(frame[6:], flags)
	le.PutUint32(frame[8:], uint32(len(frame)))
	le.PutUint32(frame[12:], prefixSum(frame[:covered]))
}

// checkSeal is the inverse of seal.
func checkSeal(frame []byte, magic string, covered int) error {
	switch {
	case len(frame) < prefixSize || !hasMagic(frame, magic):
		return corrupt("it does not start with %s", magic)
	case le.Uint16(frame[4:]) > frameVersion:
		return fmt.Errorf("format version %d: %w", le.Uint16(frame[4:]), ErrNewerVersion)
	case len(frame) < covered:
		return corrupt("its %d bytes are fewer than a header", len(frame))
	case le.Uint32(frame[12:]) != prefixSum(frame[:covered]):
		return corrupt("its checksum is wrong")
	}
	return nil
}

func checkSize(frame []byte) error {
	if size := le.Uint32(frame[8:]); int64(size) != int64(len(frame)) {
		return corrupt("it has %d bytes and claims %d", len(frame), size)
	}
	if len(frame) > MaxFrameSize {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(frame), MaxFrameSize)
	}
	return nil
}

// FrameReader splits a capture or spool file into frames.
type FrameReader struct {
	source io.Reader
	frame  []byte
	offset int64
}

// NewFrameReader reads frames from source, and never past the one it returns.
func NewFrameReader(source io.Reader) *FrameReader { return &FrameReader{source: source} }

// Offset returns the number of bytes in the whole frames read so far.
func (r *FrameReader) Offset() int64 { return r.offset }

// Next returns the next frame, unchecked and valid until the next call. The error
// is [io.EOF] between frames and [io.ErrUnexpectedEOF] inside one.
func (r *FrameReader) Next() ([]byte, error) {
	r.frame = slices.Grow(r.frame[:0], prefixSize)[:prefixSize]
	if _, err := io.ReadFull(r.source, r.frame); err != nil {
		return nil, err
	}
	size := int64(le.Uint32(r.frame[8:]))
	switch {
	case !IsFrame(r.frame) || size < prefixSize:
		return nil, corrupt("no frame starts here")
	case size > MaxFrameSize:
		return nil, fmt.Errorf("%w: a frame claims %d bytes, and the limit is %d", ErrTooLarge, size, MaxFrameSize)
	}
	r.frame = slices.Grow(r.frame, int(size)-prefixSize)[:size]
	if _, err := io.ReadFull(r.source, r.frame[prefixSize:]); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	r.offset += size
	return r.frame, nil
}

// Package zcolumn compresses columns of integers into Zstandard frames.
package zcolumn

import (
	"errors"

	"github.com/klauspost/compress/zstd"
)

var (
	encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
	decoder, _ = zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
)

// Encoder writes frames. The zero value is ready.
type Encoder struct{}

// Append appends to dst a frame that holds values, which are width bytes each.
func (e *Encoder) Append(dst, values []byte, width int) []byte { return encoder.EncodeAll(values, dst) }

// Decoder reads frames. The zero value is ready.
type Decoder struct{}

// Decode fills dst with the contents of frame.
func (d *Decoder) Decode(dst, frame []byte) error {
	out, err := decoder.DecodeAll(frame, dst[:0:len(dst)])
	if err == nil && len(out) != len(dst) {
		return errors.New("the frame is too short")
	}
	return err
}

// Package planes compresses 64-byte records.
package planes

import (
	"errors"

	"github.com/klauspost/compress/s2"
)

const recordSize = 64

// Append appends the packed form of records to dst.
func Append(dst, records []byte) []byte { return append(dst, s2.Encode(nil, records)...) }

// Decode appends the records in packed, of which there may be maxRecords, to dst.
func Decode(dst, packed []byte, maxRecords int) ([]byte, error) {
	if size, err := s2.DecodedLen(packed); err != nil || size > maxRecords*recordSize {
		return dst, errors.New("packed records claim a wrong size")
	}
	records, err := s2.Decode(nil, packed)
	return append(dst, records...), err
}

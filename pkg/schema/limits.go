package schema

import "errors"

// The causes of a refused record or frame; test for them with [errors.Is].
var (
	ErrCorrupt      = errors.New("damaged")
	ErrNewerVersion = errors.New("written by a newer Wavelake; upgrade to read it")
	ErrTooLarge     = errors.New("too large")
)

// Limits of a chunk. They keep it, and the batch decoded from it, within Kafka's
// default limit of 1 MB a record.
const (
	// MaxFrameSize bounds an encoded chunk, code part or batch.
	MaxFrameSize = 1_000_000
	// MaxChunkCost bounds a chunk's [ChunkCost].
	MaxChunkCost = 950_000
	// MaxCodeSize bounds a code object.
	MaxCodeSize = 16 << 30
)

const (
	// maxStreamSize bounds the JSON of a [Stream].
	maxStreamSize = 16 << 10
	// decodedSampleSize is the most that a sample takes in a batch.
	decodedSampleSize = 108
)

// ChunkCost is the worst-case size, raw or decoded, of a chunk with so many sample
// records, other packets, dispatch rows and bytes of [Meta] as JSON.
func ChunkCost(samples, otherPackets, dispatches, metaSize int) int {
	return samples*decodedSampleSize + (otherPackets+dispatches)*dispatchSize + metaSize
}

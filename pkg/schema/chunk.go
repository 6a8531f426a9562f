package schema

import "math"

// Totals count what a stream's source has reported since the stream began.
type Totals struct {
	// Samples counts sample records, whatever became of them.
	Samples uint64 `json:"samples"`
	// Dispatches counts [Dispatch] rows, whatever became of them.
	Dispatches uint64 `json:"dispatches"`
	// Lost counts samples that the device dropped. They are not among Samples.
	Lost uint64 `json:"lost"`
	// Implausible counts reports of more than [MaxPlausibleLost], which Lost leaves out.
	Implausible uint64 `json:"implausible"`
}

// Reaches reports whether t is at or past other in every count.
func (t Totals) Reaches(other Totals) bool {
	return t.Samples >= other.Samples && t.Dispatches >= other.Dispatches && t.Lost >= other.Lost && t.Implausible >= other.Implausible
}

// MaxPlausibleLost is the largest believable count of samples lost between two
// buffers: weeks of a busy GPU's output. More is a misread register.
const MaxPlausibleLost = 1 << 40

// AddLost adds one report of samples lost on the device.
func (t *Totals) AddLost(count uint64) {
	if count > MaxPlausibleLost || t.Lost > math.MaxInt64-count {
		t.Implausible++
		return
	}
	t.Lost += count
}

// Omitted counts sample records that a chunk covers and does not hold. They
// come first in its span.
type Omitted struct {
	// Filtered were left out on purpose, as not of the kernels that a campaign wants.
	// They are no loss, and no weight stands for them. The ledger counts them as thinned.
	Filtered      uint64 `json:"filtered"`
	Shed          uint64 `json:"shed"`
	Quarantined   uint64 `json:"quarantined"`
	LostInTransit uint64 `json:"lost_in_transit"`
}

// Sum returns all the counts together.
func (o Omitted) Sum() uint64 { return o.Filtered + o.Shed + o.Quarantined + o.LostInTransit }

// Header places a chunk, and the batch decoded from it, in its stream.
type Header struct {
	StreamID StreamID `json:"stream_id"`
	// Attempt is 0 for a spooled stream, and random for each import of a file.
	Attempt uint64 `json:"attempt,string"`
	// Sequence numbers the chunks of an attempt from 0.
	Sequence uint64 `json:"sequence"`
	// Start and End are the totals before and after the chunk: its span.
	Start   Totals  `json:"start"`
	End     Totals  `json:"end"`
	Omitted Omitted `json:"omitted"`
	// Weight is how many samples each one held stands for: 1 unless thinned.
	Weight uint32 `json:"weight"`
	// Reset says that dispatch packets or loads before this chunk were dropped,
	// so no earlier slot or mapping can be trusted.
	Reset bool `json:"reset"`
	// Last says that the stream ends with this chunk.
	Last bool `json:"last"`
}

// Present returns the number of sample records in the span that are not omitted.
func (h *Header) Present() uint64 { return h.End.Samples - h.Start.Samples - h.Omitted.Sum() }

// Chunk is a numbered piece of a stream: one record of the raw topic, and one
// frame of a capture or spool file.
type Chunk struct {
	Header
	Stream Stream
	Meta   Meta
	// Dispatches are the last rows of the span; any before them were shed.
	Dispatches []Dispatch
	// Packets is AMD's packet stream, for device 0.
	Packets []byte
	// Kept is set when Weight is above 1. It gives, in rising order, the place of
	// each sample record in Packets among those that follow the omitted ones. The
	// others were thinned.
	Kept []uint32

	unpacked []byte
}

// CodePartSize is the size of every part of a code object but its last.
const CodePartSize = 512 << 10

// CodePart is a piece of a code object's bytes: one record of the code topic, and
// one frame of a capture or spool file.
type CodePart struct {
	// Hash is the SHA-256, and Size the length, of the whole code object.
	Hash [32]byte
	Size uint64
	// Offset is a multiple of CodePartSize.
	Offset uint64
	Data   []byte
}

package schema

import "github.com/wavelake/wavelake/pkg/pcs"

// Batch is a decoded chunk: one record of the decoded topic. The sample records
// in its span are Omitted.Sum() + Thinned + Invalid + Samples.Len().
type Batch struct {
	Header
	Stream     Stream
	Meta       Meta
	Dispatches []Dispatch
	Thinned    uint64
	Invalid    uint64
	// Samples.Index is the stream's sample_index and Samples.Tag the kernel id.
	// A column that the stream lacks (see [Stream.Has]) may be empty.
	Samples pcs.Columns
}

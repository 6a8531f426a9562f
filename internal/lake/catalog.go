package lake

// Entry is a kernel or a code object that a stream's tables already have, with what
// later rows of profile need to know about it.
type Entry struct {
	Kernel   uint32 `json:"kernel,omitempty"`
	Name     string `json:"name,omitempty"`
	WaveSize int32  `json:"wave_size,omitempty"`

	CodeObject uint32 `json:"code_object,omitempty"`
	Hash       string `json:"hash,omitempty"`
}

// CatalogPart is a commit's share of its stream's catalog. The whole catalog is the
// Entries of the commits that Segments names, in that order.
type CatalogPart struct {
	Segments []Segment `json:"segments,omitempty"`
	Entries  []Entry   `json:"entries,omitempty"`
}

// Segment names a commit that holds some of the catalog.
type Segment struct {
	Commit  int64 `json:"commit"`
	Entries int   `json:"entries"`
}

package pcs

import (
	"math"
	"slices"
	"sort"
)

// span is a range of addresses: a code object, or with id 0 a gap between them.
type span struct {
	start uint64
	// extent is the last address less the first, so one span can cover them all.
	extent uint64
	id     uint32
}

func (s *span) last() uint64 { return s.start + s.extent }

func (s *span) offsetOf(pc uint64) uint64 {
	if s.id == 0 {
		return pc
	}
	return pc - s.start
}

const pageBits, hintBits = 12, 8

// codeMap resolves PCs.
type codeMap struct {
	// loaded holds the code objects in address order. None overlap.
	loaded []span
	// spans is loaded with the gaps filled in, or empty after a change.
	spans []span
	// hints holds the span last found for each hash of a page number.
	hints [1 << hintBits]uint32
	hot   hotCode
}

func (m *codeMap) load(id uint32, base, size uint64) {
	if id == 0 || size == 0 {
		return
	}
	object := span{start: base, extent: min(size-1, math.MaxUint64-base), id: id}
	if from, to := m.overlap(object); to == from+1 && m.loaded[from] == object {
		return
	}
	m.unload(id)
	from, to := m.overlap(object)
	m.loaded, m.spans = slices.Replace(m.loaded, from, to, object), m.spans[:0]
}

// overlap returns the part of loaded that shares an address with s.
func (m *codeMap) overlap(s span) (from, to int) {
	from = sort.Search(len(m.loaded), func(i int) bool { return m.loaded[i].last() >= s.start })
	to = sort.Search(len(m.loaded), func(i int) bool { return m.loaded[i].start > s.last() })
	return from, to
}

func (m *codeMap) unload(id uint32) {
	for i := range m.loaded {
		if m.loaded[i].id == id {
			m.loaded, m.spans = slices.Delete(m.loaded, i, i+1), m.spans[:0]
			return
		}
	}
}

// prepare brings spans up to date.
func (m *codeMap) prepare() {
	if len(m.spans) > 0 {
		return
	}
	*m = codeMap{loaded: m.loaded, spans: m.spans}
	var next uint64
	for _, object := range m.loaded {
		if object.start > next {
			m.spans = append(m.spans, span{start: next, extent: object.start - next - 1})
		}
		m.spans, next = append(m.spans, object), object.last()+1
	}
	if next != 0 || len(m.loaded) == 0 {
		m.spans = append(m.spans, span{start: next, extent: math.MaxUint64 - next})
	}
}

func (m *codeMap) spanOf(pc uint64) *span {
	hint := &m.hints[uint32(pc>>pageBits)*slotHash>>(32-hintBits)]
	if s := &m.spans[*hint]; pc-s.start <= s.extent {
		return s
	}
	*hint = uint32(sort.Search(len(m.spans), func(i int) bool { return m.spans[i].start > pc }) - 1)
	return &m.spans[*hint]
}

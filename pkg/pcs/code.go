package pcs

import (
	"math"
	"slices"
	"sort"
)

// span is a range of addresses that resolve alike. The assembly needs it to be 32 bytes.
type span struct {
	start uint64
	// extent is the last address less the first, so one span can cover them all.
	extent uint64
	// base and id are 0 between code objects, which leaves the PC as the offset.
	base uint64
	id   uint32
}

func (s *span) last() uint64 { return s.start + s.extent }

const (
	pageBits = 12
	hintBits = 10
)

// codeMap resolves PCs.
type codeMap struct {
	// loaded holds the code objects in address order. None overlap.
	loaded []span
	// spans is loaded with the gaps filled in, or empty after a change.
	spans []span
	// hints holds the span last found for each hash of a page number.
	hints [1 << hintBits]uint32
}

func (m *codeMap) load(id uint32, base, size uint64) {
	if id == 0 || size == 0 {
		return
	}
	object := span{start: base, extent: min(size-1, math.MaxUint64-base), base: base, id: id}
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
	clear(m.hints[:])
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

// resolvePortable turns each PC into an offset, in place, and gives its code object.
func (m *codeMap) resolvePortable(pcs []uint64, ids []uint32) {
	ids = ids[:len(pcs)]
	for i, pc := range pcs {
		hint := &m.hints[pc>>pageBits*goldenRatio>>(64-hintBits)]
		s := &m.spans[*hint]
		if pc-s.start > s.extent {
			*hint = uint32(sort.Search(len(m.spans), func(i int) bool { return m.spans[i].start > pc }) - 1)
			s = &m.spans[*hint]
		}
		pcs[i], ids[i] = pc-s.base, s.id
	}
}

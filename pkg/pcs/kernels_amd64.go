//go:build !purego

package pcs

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// useAVX2 is a variable so that tests can compare the twins.
var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// cachedRows is about how many rows of all columns stay in a core's caches.
const cachedRows = 1 << 15

// vectorScratch is the part of a block that only the assembly needs.
type vectorScratch struct {
	// Each row's key, and its home in the slot table.
	keys  [blockRows + 8]uint64
	homes [blockRows + 8]uint32
	// missed has a bit for each row that a kernel left to the portable code.
	missed [blockRows/8 + 8]byte
	// ahead is the address that the kernels prefetch next. It is never read from.
	ahead uintptr
}

// misses yields the numbers of the bits set among the first n of v.missed, and clears them all.
func (v *vectorScratch) misses(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		missed := v.missed
		clear(v.missed[:])
		for first := 0; first < n; first += 64 {
			for word := le.Uint64(missed[first/8:]); word != 0; word &= word - 1 {
				if i := first + bits.TrailingZeros64(word); i >= n || !yield(i) {
					return
				}
			}
		}
	}
}

func (b *block) scan(at, end int, device uint32, index uint64) (next int) {
	// The kernels read eight records and write eight rows, however few of them count.
	first, next := b.rows, at
	vectorEnd, vectorRoom := min(end, (len(b.buf)/RecordSize-7)*RecordSize), min(blockRows, b.limit-b.done-7)
	if useAVX2 && at < vectorEnd && first < vectorRoom {
		if first == 0 {
			b.vector.ahead = uintptr(unsafe.Pointer(&b.buf[at])) + blockRows*RecordSize
		}
		next = scanAVX2(b, at, vectorEnd, vectorRoom, index, device*deviceHash)
		// The next kernel also looks up the homes of up to seven rows too many.
		clear(b.vector.homes[b.rows:][:8])
		if b.rows > first && attributeAVX2(b, first, device) {
			for i := range b.vector.misses(b.rows - first) {
				b.attribute(first+i, device, b.vector.keys[first+i])
			}
		}
	}
	if next == end {
		return next
	}
	return b.scanPortable(next, end, device, index+uint64(next-at)/RecordSize)
}

// hotCode holds eight code objects that had samples lately, as vectors. Addresses go by
// their low 32 bits, less 1<<31 so that signed comparisons work.
type hotCode struct {
	// search holds the starts that each step of a binary search compares with. The search
	// counts down, so the last object is at place 0 of the next four, and the others at -1 to -7.
	search                  [3][4]uint32
	start, high, extent, id [8]uint32

	objects  [8]span
	admitted int
}

// admit puts a code object in place of the oldest, if 32 bits can tell its addresses apart.
func (h *hotCode) admit(object span) {
	if object.id == 0 || object.start>>32 != object.last()>>32 || slices.Contains(h.objects[:], object) {
		return
	}
	for i := range h.objects {
		if h.admitted == 0 || i == h.admitted%len(h.objects) {
			h.objects[i] = object
		}
	}
	h.admitted++
	sorted := h.objects
	slices.SortFunc(sorted[:], func(a, b span) int { return cmp.Compare(uint32(b.start), uint32(a.start)) })
	for back, s := range sorted {
		i := -back & 7
		h.start[i], h.high[i], h.extent[i], h.id[i] = uint32(s.start)-(math.MaxInt32+1), uint32(s.start>>32), uint32(s.extent), s.id
	}
	for step := range h.search {
		for i := range h.search[step] {
			// The search has halved the objects step times, and is in the part that is back from the last.
			size, back := 8>>step, -i&(1<<step-1)
			h.search[step][i] = h.start[-(back*size+size/2-1)&7]
		}
	}
}

func (b *block) resolve(pcs []uint64, ids []uint32) {
	// The kernel needs an object to start from, so rows go one by one until there is one.
	hot := &b.code.hot
	for ; useAVX2 && hot.admitted == 0 && len(pcs) > 0; pcs, ids = pcs[1:], ids[1:] {
		s := b.code.spanOf(pcs[0])
		pcs[0], ids[0] = s.offsetOf(pcs[0]), s.id
		hot.admit(*s)
	}
	n := vectorRows(len(pcs), 8)
	if n > 0 && resolveAVX2(b, pcs[:n], ids[:n], hot) {
		var object *span
		for i := range b.vector.misses(n) {
			if s := b.code.spanOf(pcs[i]); s.id != 0 {
				pcs[i], ids[i], object = s.offsetOf(pcs[i]), s.id, s
			}
		}
		if object != nil {
			hot.admit(*object)
		}
	}
	b.resolvePortable(pcs[n:], ids[n:])
}

// vectorRows returns how many of n rows a kernel takes, in steps of a power of two.
// The portable code takes the rest.
func vectorRows(n, step int) int {
	if !useAVX2 {
		return 0
	}
	return n &^ (step - 1)
}

// extractBytes fills the block's one-byte columns.
func (b *block) extractBytes() {
	n := vectorRows(b.rows, 64)
	if n > 0 {
		extractBytesAVX2(b, n, b.layout.vector.groups)
	}
	if n < b.rows {
		b.extractBytesPortable(n)
	}
}

func (b *block) extractPipes(dst []uint16, f bitField) {
	n := vectorRows(len(dst), 32)
	if n > 0 {
		w := windowOf(f)
		extractPipesAVX2(b, dst[:n], &w, f.width > 8)
	}
	b.extractPipesPortable(dst, f, n)
}

func translate(values []uint8, public *[32]uint8) {
	n := vectorRows(len(values), 32)
	if n > 0 {
		translateAVX2(values[:n], public)
	}
	translatePortable(values[n:], public)
}

// The kernels need at least one row, and check no bounds.

//go:noescape
func scanAVX2(b *block, at, end, room int, index uint64, salt uint32) (next int)

//go:noescape
func attributeAVX2(b *block, first int, device uint32) (missed bool)

//go:noescape
func resolveAVX2(b *block, pcs []uint64, ids []uint32, hot *hotCode) (missed bool)

//go:noescape
func extractBytesAVX2(b *block, rows int, groups []fieldGroup)

//go:noescape
func extractPipesAVX2(b *block, dst []uint16, w *window, wide bool)

//go:noescape
func translateAVX2(values []uint8, public *[32]uint8)

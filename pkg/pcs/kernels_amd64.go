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

// vectorScratch is the part of a block that only the assembly needs.
type vectorScratch struct {
	// Each row's key, and in the low half of a word its home in the slot table.
	keys, homes [blockRows + 8]uint64
	// missed has a bit for each row that a kernel left to the portable code.
	missed [blockRows/8 + 8]byte
	// ahead is the address that the kernels prefetch next. It is never read from.
	ahead uintptr
}

// misses yields the numbers of the bits set among the first n of v.missed.
func (v *vectorScratch) misses(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for first := 0; first < n; first += 64 {
			for word := le.Uint64(v.missed[first/8:]); word != 0; word &= word - 1 {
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
		*(*[8]uint64)(b.vector.homes[b.rows:]) = [8]uint64{}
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

// hotCode holds eight code objects that had samples lately, as vectors. They are in
// the order of the low 32 bits of their addresses, which start holds less 1<<31, so
// that signed comparisons work. The zero value resolves nothing.
type hotCode struct {
	start, high, extent, id [8]uint32

	objects  [8]span
	admitted int
}

// admit puts a code object in place of the oldest, if 32 bits can tell its addresses apart.
func (h *hotCode) admit(object span) {
	if object.start>>32 != object.last()>>32 || slices.Contains(h.objects[:], object) {
		return
	}
	for i := range h.objects {
		if h.admitted == 0 || i == h.admitted%len(h.objects) {
			h.objects[i] = object
		}
	}
	h.admitted++
	sorted := h.objects
	slices.SortFunc(sorted[:], func(a, b span) int { return cmp.Compare(uint32(a.start), uint32(b.start)) })
	for i, s := range sorted {
		h.start[i], h.high[i], h.extent[i], h.id[i] = uint32(s.start)-(math.MaxInt32+1), uint32(s.start>>32), uint32(s.extent), s.id
	}
}

func (b *block) resolve(pcs []uint64, ids []uint32) {
	n := vectorRows(len(pcs), 8)
	if n > 0 && resolveAVX2(b, pcs[:n], ids[:n], &b.code.hot) {
		var object *span
		for i := range b.vector.misses(n) {
			if s := b.code.spanOf(pcs[i]); s.id != 0 {
				pcs[i], ids[i], object = s.offsetOf(pcs[i]), s.id, s
			}
		}
		if object != nil {
			b.code.hot.admit(*object)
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

// window returns where the first row has 16 bits that hold a field, and the field's shift
// in them. It prefers the start of the word, because aligned loads are faster.
func (b *block) window(f bitField) (first *byte, shift uint32) {
	skip := f.low / 8
	if f.low+f.width <= 16 {
		skip = 0
	}
	return &(*[4]byte)(unsafe.Pointer(&b.words[f.word][0]))[skip%4], uint32(f.low - 8*skip)
}

func (b *block) extractBytes(dst []uint8, f bitField) {
	n := vectorRows(len(dst), 64)
	if n > 0 {
		first, shift := b.window(f)
		extractBytesAVX2(b, dst[:n], first, shift, f.mask())
	}
	if n < len(dst) {
		b.extractBytesPortable(dst, f, n)
	}
}

func (b *block) extractPipes(dst []uint16, f bitField) {
	n := vectorRows(len(dst), 32)
	if n > 0 {
		first, shift := b.window(f)
		extractPipesAVX2(b, dst[:n], first, shift, f.mask())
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
func extractBytesAVX2(b *block, dst []uint8, first *byte, shift, mask uint32)

//go:noescape
func extractPipesAVX2(b *block, dst []uint16, first *byte, shift, mask uint32)

//go:noescape
func translateAVX2(values []uint8, public *[32]uint8)

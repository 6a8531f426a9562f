//go:build !purego

package pcs

import (
	"cmp"
	"slices"
	"unsafe"
)

// vectorLayout is the part of a layout that only the assembly needs.
type vectorLayout struct{ groups []fieldGroup }

// window is 16 bits of each row's words that hold a bit field.
type window struct {
	// offset is where the first row has them, in bytes from the start of a block.
	offset uintptr
	// The field's place in them.
	shift, mask uint32
}

// windowOf prefers the start of the word, because aligned loads are faster.
func windowOf(f bitField) window {
	skip := f.low / 8
	if f.low+f.width <= 16 {
		skip = 0
	}
	const words, wordSize = unsafe.Offsetof(block{}.words), unsafe.Sizeof(block{}.words[0])
	shift := uint32(f.low - 8*skip)
	return window{words + uintptr(f.word)*wordSize + uintptr(skip), shift, f.mask() << shift}
}

// fieldGroup is up to three fields within eight bits of the first's start. Narrowing
// words to bytes is most of the work, and they share it.
type fieldGroup struct {
	window
	size int
	// Each field's offset in [Columns], and its place in the eight bits.
	columns, shifts [3]uintptr
	masks           [3]uint8
}

func vectorLayoutOf(fields byteFields) (v vectorLayout) {
	var order []int
	for i, f := range fields {
		if f.width != 0 {
			order = append(order, i)
		}
	}
	start := func(i int) int { return 64*int(fields[i].word) + int(fields[i].low) }
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(start(a), start(b)) })

	c := new(Columns)
	for len(order) > 0 {
		var g fieldGroup
		first, all := start(order[0]), fields[order[0]]
		for ; len(order) > 0 && g.size < len(g.columns); order, g.size = order[1:], g.size+1 {
			f, shift := fields[order[0]], start(order[0])-first
			if shift+int(f.width) > 8 {
				break
			}
			g.columns[g.size] = uintptr(unsafe.Pointer(c.bytes()[order[0]])) - uintptr(unsafe.Pointer(c))
			g.shifts[g.size], g.masks[g.size], all.width = uintptr(shift), uint8(f.mask()), uint8(shift)+f.width
		}
		g.window = windowOf(all)
		v.groups = append(v.groups, g)
	}
	return v
}

package pcs

import "sync"

// blockRows keeps a block's scratch space in the L1 cache.
const blockRows = 512

// block is a group of rows on their way to the columns. A scan follows the stream's
// order and does what depends on it. A flush does the rest a column at a time, so it
// runs at full width however short the runs are and wherever the invalid samples lie.
//
// Each step has a portable form here, and a twin in kernels_amd64.go.
type block struct {
	// words holds the records' bit fields. Vector stores may pass the last row.
	words  [numWords][blockRows + 8]uint32
	vector vectorScratch
	task
}

// task is what a block works on during one call of [Parser.Parse].
type task struct {
	buf    []byte
	dst    *Columns
	layout *layout
	slots  *slotTable
	code   *codeMap
	// The columns have room for limit rows. The block's rows follow the first done.
	limit, done, rows int
}

// blocks holds idle blocks. The padding makes each a large object, which starts on a
// page, so that vectors in it do not straddle cache lines.
var blocks = sync.Pool{New: func() any {
	return &new(struct {
		block
		_ [32 << 10]byte
	}).block
}}

// room returns how many rows the block may have.
func (b *block) room() int { return min(blockRows, b.limit-b.done) }

// scanPortable adds the valid samples among the records from at to end until the block
// is full, and returns where it stopped. It fills the columns that are whole words,
// with the PC in place of the offset, and copies the bit fields to b.words.
func (b *block) scanPortable(at, end int, device uint32, index uint64) (next int) {
	l, c, from, to := b.layout, b.dst, b.done, b.done+b.room()
	indexes, times, pcs, masks := c.Index[from:to], c.Timestamp[from:to], c.CodeObjectOffset[from:to], c.ExecMask[from:to]
	xs, ys, zs := c.WorkgroupX[from:to], c.WorkgroupY[from:to], c.WorkgroupZ[from:to]
	for ; at < end && b.rows < len(indexes); at, index = at+RecordSize, index+1 {
		record, i := (*[RecordSize]byte)(b.buf[at:]), b.rows
		pc := le.Uint64(record[atPC:])
		if pc == 0 && l.needsPC || le.Uint32(record[atWords+4*data:])&l.validMask != l.validWant {
			continue
		}
		for word := range b.words {
			b.words[word][i] = le.Uint32(record[atWords+4*word:])
		}
		pcs[i] = pc - overshoot*uint64(bit(b.words[data1][i]&l.overshot != 0))
		indexes[i], times[i], masks[i] = index, le.Uint64(record[atTimestamp:]), le.Uint64(record[atExecMask:])
		xs[i], ys[i], zs[i] = le.Uint32(record[atWorkgroup:]), le.Uint32(record[atWorkgroup+4:]), le.Uint32(record[atWorkgroup+8:])
		b.attribute(i, device, le.Uint64(record[atKey:]))
		b.rows++
	}
	return at
}

// attribute fills the dispatch columns of a row.
func (b *block) attribute(row int, device uint32, key uint64) {
	_, s := b.slots.find(device, key)
	c, i := b.dst, b.done+row
	c.DispatchID[i], c.CorrelationID[i], c.ExternalCorrelationID[i], c.Tag[i] = s.id, s.correlationID, s.externalID, s.tag
}

// flush finishes the block's rows and starts another block.
func (b *block) flush() {
	if b.rows == 0 {
		return
	}
	l, c, from, to := b.layout, b.dst, b.done, b.done+b.rows
	b.resolve(c.CodeObjectOffset[from:to], c.CodeObjectID[from:to])
	b.extractBytes()
	if l.pipes != nil {
		translate(c.InstType[from:to], &l.publicInstType)
		translate(c.StallReason[from:to], &l.publicReason)
		b.extractPipes(c.ArbIssue[from:to], l.arbIssue)
		b.extractPipes(c.ArbStall[from:to], l.arbStall)
	} else if l.cleared[waveIssued] {
		for i, column := range c.bytes() {
			if l.cleared[i] {
				clear((*column)[from:to])
			}
		}
		clear(c.ArbIssue[from:to])
		clear(c.ArbStall[from:to])
	}
	b.done, b.rows = to, 0
}

// resolvePortable turns each PC into an offset, in place, and gives its code object.
func (b *block) resolvePortable(pcs []uint64, ids []uint32) {
	for i, pc := range pcs {
		s := b.code.spanOf(pc)
		pcs[i], ids[i] = s.offsetOf(pc), s.id
	}
}

// extractBytesPortable fills the block's one-byte columns, from row first on.
func (b *block) extractBytesPortable(first int) {
	for i, column := range b.dst.bytes() {
		f := b.layout.fields[i]
		if f.width == 0 {
			continue
		}
		dst, low, mask := (*column)[b.done+first:b.done+b.rows], f.low&31, uint8(f.mask())
		for row, word := range b.words[f.word][first:][:len(dst)] {
			dst[row] = uint8(word>>low) & mask
		}
	}
}

// extractPipesPortable fills dst, from row first on, with a public arbiter mask.
func (b *block) extractPipesPortable(dst []uint16, f bitField, first int) {
	dst, low, mask, public := dst[first:], f.low&31, f.mask(), &b.layout.publicPipes.whole
	for i, word := range b.words[f.word][first:][:len(dst)] {
		dst[i] = public[word>>low&mask%(1<<NumPipes)]
	}
}

// translatePortable replaces raw values, all below 32, by public ones.
func translatePortable(values []uint8, public *[32]uint8) {
	for i, raw := range values {
		values[i] = public[raw%32]
	}
}

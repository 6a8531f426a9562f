package pcs

// blockRows keeps a block's records and scratch space in the L1 cache.
const blockRows = 256

// block is a list of valid samples that wait to be decoded together. Making the list
// is the only step that follows the stream's order, so the others run at full
// width however short the runs are and wherever the invalid samples lie.
//
// Each step has a portable form here, and a twin in kernels_amd64.s.
type block struct {
	buf    []byte
	layout *layout
	slots  *slotTable
	code   *codeMap
	// done counts the rows of the columns before the block, and rows those in it.
	done, rows int

	// For each row: where its record starts in buf, and its dispatch's number.
	at       [blockRows]int
	dispatch [blockRows]uint32
	// words holds the records' bit fields, on their way to the columns.
	words [numWords][blockRows]uint32
}

// flush decodes the listed samples into the spare capacity of dst.
func (b *block) flush(dst *Columns) {
	if b.rows == 0 {
		return
	}
	from, to, l := b.done, b.done+b.rows, b.layout
	b.transpose(dst)
	b.attribute(dst)

	pcs := dst.CodeObjectOffset[from:to]
	if l.overshot != 0 {
		for i, word := range b.words[data1][:b.rows] {
			pcs[i] -= overshoot * uint64(bit(word&l.overshot != 0))
		}
	}
	b.code.resolve(pcs, dst.CodeObjectID[from:to])

	for i, column := range dst.bytes() {
		if f := l.fields[i]; f.width != 0 {
			extractBytes((*column)[from:to], &b.words[f.word], f)
		}
	}
	if l.pipes != nil {
		translate(dst.InstType[from:to], &l.publicInstType)
		translate(dst.StallReason[from:to], &l.publicReason)
		extractPipes(dst.ArbIssue[from:to], &b.words[l.arbIssue.word], l.arbIssue, &l.publicPipes)
		extractPipes(dst.ArbStall[from:to], &b.words[l.arbStall.word], l.arbStall, &l.publicPipes)
	}
	b.done, b.rows = to, 0
}

// scanPortable lists the valid samples among the records from at to end, until the
// block has len(indexes) rows, and returns where it stopped.
func (b *block) scanPortable(indexes []uint64, at, end int, device uint32, index uint64) (next int) {
	l, row := b.layout, b.rows
	for ; at < end && row < len(indexes); at, index = at+RecordSize, index+1 {
		record := (*[RecordSize]byte)(b.buf[at:])
		if le.Uint64(record[atPC:]) >= l.minPC && le.Uint32(record[atWords+4*data:])&l.validMask == l.validWant {
			indexes[row], b.at[row] = index, at
			b.dispatch[row] = *b.slots.find(device, le.Uint64(record[atKey:]))
			row++
		}
	}
	b.rows = row
	return at
}

// transposePortable copies the whole-word fields of the rows from first on to their
// columns, with the raw PC as the offset, and their bit fields to b.words.
func (b *block) transposePortable(dst *Columns, first int) {
	from, to := b.done, b.done+b.rows
	pcs, masks, times := dst.CodeObjectOffset[from:to], dst.ExecMask[from:to], dst.Timestamp[from:to]
	xs, ys, zs := dst.WorkgroupX[from:to], dst.WorkgroupY[from:to], dst.WorkgroupZ[from:to]
	for i := first; i < b.rows; i++ {
		record := (*[RecordSize]byte)(b.buf[b.at[i]:])
		pcs[i], masks[i], times[i] = le.Uint64(record[atPC:]), le.Uint64(record[atExecMask:]), le.Uint64(record[atTimestamp:])
		xs[i], ys[i], zs[i] = le.Uint32(record[atWorkgroup:]), le.Uint32(record[atWorkgroup+4:]), le.Uint32(record[atWorkgroup+8:])
		for word := range b.words {
			b.words[word][i] = le.Uint32(record[atWords+4*word:])
		}
	}
}

// attributePortable fills the dispatch columns of the rows from first on.
func (b *block) attributePortable(dst *Columns, first int) {
	from, to := b.done, b.done+b.rows
	ids, tags := dst.DispatchID[from:to], dst.Tag[from:to]
	correlations, externals := dst.CorrelationID[from:to], dst.ExternalCorrelationID[from:to]
	for i := first; i < b.rows; i++ {
		s := &b.slots.log[b.dispatch[i]]
		ids[i], correlations[i], externals[i], tags[i] = s.id, s.correlationID, s.externalID, s.tag
	}
}

func extractBytesPortable(dst []uint8, words []uint32, f bitField) {
	low, mask := f.low&31, uint8(f.mask())
	for i, word := range words[:len(dst)] {
		dst[i] = uint8(word>>low) & mask
	}
}

// translatePortable replaces raw values, all below 32, by public ones.
func translatePortable(values []uint8, public *[32]uint8) {
	for i, raw := range values {
		values[i] = public[raw%32]
	}
}

func extractPipesPortable(dst []uint16, words []uint32, f bitField, public *pipeTable) {
	low, mask := f.low&31, f.mask()
	for i, word := range words[:len(dst)] {
		dst[i] = public.whole[word>>low&mask%(1<<NumPipes)]
	}
}

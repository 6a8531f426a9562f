package pcs

func (b *block) scan(indexes []uint64, at, end int, device uint32, index uint64) int {
	return b.scanPortable(indexes, at, end, device, index)
}

func (b *block) transpose(dst *Columns) { b.transposePortable(dst, 0) }

func (b *block) attribute(dst *Columns) { b.attributePortable(dst, 0) }

func (m *codeMap) resolve(pcs []uint64, ids []uint32) { m.resolvePortable(pcs, ids) }

func extractBytes(dst []uint8, words *[blockRows]uint32, f bitField) {
	extractBytesPortable(dst, words[:], f)
}

func translate(values []uint8, public *[32]uint8) { translatePortable(values, public) }

func extractPipes(dst []uint16, words *[blockRows]uint32, f bitField, public *pipeTable) {
	extractPipesPortable(dst, words[:], f, public)
}

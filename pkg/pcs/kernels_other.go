//go:build !amd64 || purego

package pcs

type (
	vectorScratch struct{}
	vectorLayout  struct{}
	hotCode       struct{}
)

func vectorLayoutOf(byteFields) vectorLayout { return vectorLayout{} }

func (b *block) scan(at, end int, device uint32, index uint64) int {
	return b.scanPortable(at, end, device, index)
}

func (b *block) resolve(pcs []uint64, ids []uint32) { b.resolvePortable(pcs, ids) }

func (b *block) extractBytes() { b.extractBytesPortable(0) }

func (b *block) extractPipes(dst []uint16, f bitField) { b.extractPipesPortable(dst, f, 0) }

func translate(values []uint8, public *[32]uint8) { translatePortable(values, public) }

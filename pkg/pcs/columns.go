package pcs

// Columns holds decoded samples, one slice per field and one element per
// sample. The caller owns the memory. A field that the architecture never gives
// (see [Arch.Fields]) holds no meaning. One that only stochastic samples give is 0
// for host-trap samples.
type Columns struct {
	// Index is the sample's place among all sample records, invalid ones too.
	Index     []uint64
	Timestamp []uint64

	// DispatchID is 0 for a sample with no dispatch, and so are the next three.
	DispatchID            []uint64
	CorrelationID         []uint64
	ExternalCorrelationID []uint64
	// Tag is the [Dispatch.Tag] of the sample's dispatch.
	Tag []uint32

	// CodeObjectID is 0 for a PC in no code object; the offset is then the raw PC.
	CodeObjectID     []uint32
	CodeObjectOffset []uint64

	ExecMask                           []uint64
	WorkgroupX, WorkgroupY, WorkgroupZ []uint32
	WaveInGroup                        []uint8

	// Given with [FieldChiplet].
	Chiplet []uint8

	// Given with [FieldHardwareID].
	ShaderEngine, ShaderArray, CUOrWGP, SIMD, WaveSlot []uint8
	Pipe, WorkgroupSlot, VM, HWQueue, Microengine      []uint8

	// Given with [FieldSnapshot]. WaveIssued is 0 or 1. InstType and StallReason
	// hold [InstType] and [StallReason] values. Bit n of ArbIssue and ArbStall
	// is [Pipe] n.
	WaveIssued, InstType, StallReason, WaveCount []uint8
	ArbIssue, ArbStall                           []uint16

	// Given with [FieldDualIssue]; 0 or 1.
	DualIssueVALU []uint8

	// Given with [FieldCounters].
	LoadCount, StoreCount, BVHCount, SampleCount, DSCount, KMCount []uint8

	// Given with [FieldExtendedCounters]. LockError is 0 or 1.
	LockError, AsyncCount, TensorCount, XnackCount []uint8
}

// Len returns the number of samples held.
func (c *Columns) Len() int { return len(c.Index) }

// NewColumns returns empty columns with room for n samples.
func NewColumns(n int) *Columns {
	c := new(Columns)
	c.Grow(n)
	return c
}

// Grow makes room for n more samples.
func (c *Columns) Grow(n int) { c.setCap(c.Len() + n) }

// Reset empties the columns and keeps their memory.
func (c *Columns) Reset() { c.setLen(0) }

// Resize gives every column n elements, and allocates if it must. The values of
// elements that it adds hold no meaning.
func (c *Columns) Resize(n int) {
	c.setCap(n)
	c.setLen(n)
}

func (c *Columns) setCap(n int) {
	bytes := c.bytes()
	setCap(n, c.wide())
	setCap(n, c.words())
	setCap(n, c.masks())
	setCap(n, bytes[:])
}

func (c *Columns) setLen(n int) {
	bytes := c.bytes()
	setLen(n, c.wide())
	setLen(n, c.words())
	setLen(n, c.masks())
	setLen(n, bytes[:])
}

// capacity returns how many samples every column has room for.
func (c *Columns) capacity() int {
	bytes := c.bytes()
	return min(minCap(c.wide()), minCap(c.words()), minCap(c.masks()), minCap(bytes[:]))
}

func (c *Columns) wide() []*[]uint64 {
	return []*[]uint64{&c.Index, &c.Timestamp, &c.DispatchID, &c.CorrelationID, &c.ExternalCorrelationID, &c.CodeObjectOffset, &c.ExecMask}
}

func (c *Columns) words() []*[]uint32 {
	return []*[]uint32{&c.Tag, &c.CodeObjectID, &c.WorkgroupX, &c.WorkgroupY, &c.WorkgroupZ}
}

func (c *Columns) masks() []*[]uint16 { return []*[]uint16{&c.ArbIssue, &c.ArbStall} }

func (c *Columns) bytes() [numByteFields]*[]uint8 {
	return [...]*[]uint8{
		waveInGroup: &c.WaveInGroup, chiplet: &c.Chiplet,
		shaderEngine: &c.ShaderEngine, shaderArray: &c.ShaderArray, cuOrWGP: &c.CUOrWGP, simd: &c.SIMD, waveSlot: &c.WaveSlot,
		pipe: &c.Pipe, workgroupSlot: &c.WorkgroupSlot, vm: &c.VM, hwQueue: &c.HWQueue, microengine: &c.Microengine,
		waveIssued: &c.WaveIssued, instType: &c.InstType, stallReason: &c.StallReason,
		waveCount: &c.WaveCount, dualIssueVALU: &c.DualIssueVALU,
		loadCount: &c.LoadCount, storeCount: &c.StoreCount, bvhCount: &c.BVHCount,
		sampleCount: &c.SampleCount, dsCount: &c.DSCount, kmCount: &c.KMCount,
		lockError: &c.LockError, asyncCount: &c.AsyncCount, tensorCount: &c.TensorCount, xnackCount: &c.XnackCount,
	}
}

func setCap[T any](n int, columns []*[]T) {
	for _, column := range columns {
		if cap(*column) < n {
			*column = append(make([]T, 0, max(n, 2*len(*column))), *column...)
		}
	}
}

func setLen[T any](n int, columns []*[]T) {
	for _, column := range columns {
		*column = (*column)[:n]
	}
}

func minCap[T any](columns []*[]T) int {
	n := cap(*columns[0])
	for _, column := range columns {
		n = min(n, cap(*column))
	}
	return n
}

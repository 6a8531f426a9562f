package pcs

// Columns holds decoded samples, one slice per field and one element per
// sample. The caller owns the memory. A field that the architecture or the
// sampling method does not give (see [Arch.Fields]) holds no meaning.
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

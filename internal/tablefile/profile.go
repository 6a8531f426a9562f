package tablefile

import (
	"math/bits"
	"unsafe"
)

// site is the key of a row of the profile.
type site struct {
	offset uint64
	// code is the kernel's id above the code object's.
	code uint64
	// state is, a byte each from the lowest, the chiplet, whether the wave
	// issued, and the instruction's type if it did or else the stall's reason.
	state uint32
}

func (k *site) hash() uint64 {
	high, low := bits.Mul64(k.offset^uint64(k.state)<<40^0x9E3779B97F4A7C15, k.code^0xC2B2AE3D27D4EB4F)
	return (high ^ low) * 0x9E3779B97F4A7C15
}

// What a row of the profile adds up. The first 24 are counts of samples, and
// are the bytes of [tally.flags] in order.
const (
	sumProgress     = 0 // for pipes 0 to 7
	sumStalls       = 8
	sumHighProgress = 16 // for pipes 8 and 9
	sumHighStalls   = 18
	sumDualIssues   = 20
	sumSIMDStalls   = 21
	sumWeight       = 23
	sumLowLanes     = 24
	sumHighLanes    = 25
	sumWaves        = 26
	sumSamples      = 27 // the only one not weighted
	sumCount        = 28
)

type sums [sumCount]int64

// tally is a row of the profile in one cache line. Three additions advance its
// 24 one-byte counters. Before they would overflow, or the weight changes, they
// are carried over into full sums, which most rows never need.
type tally struct {
	offset, code        uint64
	state, weight       uint32
	flags               [3]uint64
	lowLanes, highLanes uint32
	waves               uint32
	carried             uint32 // a place in profile.carried plus 1, or 0
}

func (t *tally) site() site     { return site{t.offset, t.code, t.state} }
func (t *tally) samples() uint8 { return uint8(t.flags[2] >> 56) }

func (t *tally) addTo(total *sums) {
	weight := int64(t.weight)
	for i, word := range t.flags {
		for j := range 8 {
			total[8*i+j] += weight * int64(uint8(word>>(8*j)))
		}
	}
	total[sumLowLanes] += weight * int64(t.lowLanes)
	total[sumHighLanes] += weight * int64(t.highLanes)
	total[sumWaves] += weight * int64(t.waves)
	total[sumSamples] += int64(t.samples())
}

// spread moves bit n of its index to the lowest bit of byte n.
var spread = func() (table [256]uint64) {
	for i := range table {
		for n := range 8 {
			table[i] |= uint64(i>>n&1) << (8 * n)
		}
	}
	return table
}()

// Tallies are allocated in blocks, so that growth copies nothing.
const blockTallies = 64

// profile is a hash table of tallies, in the order in which they first occur.
type profile struct {
	blocks  []*[blockTallies]tally
	rows    uint32
	slots   []uint32 // open addressing; a row plus 1, or 0
	shift   uint
	carried []sums
}

type profileScratch struct {
	rows  columns
	zeros []uint64 // never written
	sums  []sums
}

func (p *profile) memory() int {
	return len(p.blocks)*blockTallies*int(unsafe.Sizeof(tally{})) + 4*len(p.slots) + cap(p.carried)*int(unsafe.Sizeof(sums{}))
}

func (p *profile) row(i uint32) *tally { return &p.blocks[i/blockTallies][i%blockTallies] }

func (p *profile) add(_ *scratch, c *columns, n int, weight uint32) {
	for i := range n {
		key := site{code: uint64(c.Tag[i])<<32 | uint64(c.CodeObjectID[i])}
		key.offset = c.CodeObjectOffset[i] & -uint64(bit(c.CodeObjectID[i] != 0))
		issued := c.WaveIssued[i] & 1
		cause := c.InstType[i]&-issued | c.StallReason[i]&^-issued
		key.state = uint32(c.Chiplet[i]) | uint32(issued)<<8 | uint32(cause)<<16

		t := p.find(key, weight)
		if t.weight != weight || t.samples() == 255 {
			p.carry(t, weight)
		}
		stalls := c.ArbStall[i] & 0x3FF
		progress := c.ArbIssue[i] & 0x3FF &^ stalls
		t.flags[0] += spread[uint8(progress)]
		t.flags[1] += spread[uint8(stalls)]
		t.flags[2] += spread[uint8(progress>>8)|uint8(stalls>>8)<<2|c.DualIssueVALU[i]&1<<4|bit(progress == 0)<<5|1<<7]
		t.lowLanes += uint32(bits.OnesCount32(uint32(c.ExecMask[i])))
		t.highLanes += uint32(bits.OnesCount32(uint32(c.ExecMask[i] >> 32)))
		t.waves += uint32(c.WaveCount[i])
	}
}

func (p *profile) find(key site, weight uint32) *tally {
	if len(p.slots) <= 2*int(p.rows) {
		p.grow()
	}
	at := key.hash() >> p.shift
	for ; p.slots[at] != 0; at = (at + 1) & uint64(len(p.slots)-1) {
		if t := p.row(p.slots[at] - 1); t.site() == key {
			return t
		}
	}
	if p.rows%blockTallies == 0 {
		p.blocks = append(p.blocks, new([blockTallies]tally))
	}
	t := p.row(p.rows)
	*t = tally{offset: key.offset, code: key.code, state: key.state, weight: weight}
	p.rows++
	p.slots[at] = p.rows
	return t
}

func (p *profile) grow() {
	p.slots = make([]uint32, max(256, 4*len(p.slots)))
	p.shift = uint(64 - bits.TrailingZeros(uint(len(p.slots))))
	for i := range p.rows {
		key := p.row(i).site()
		at := key.hash() >> p.shift
		for p.slots[at] != 0 {
			at = (at + 1) & uint64(len(p.slots)-1)
		}
		p.slots[at] = i + 1
	}
}

func (p *profile) carry(t *tally, weight uint32) {
	if t.carried == 0 {
		p.carried = append(p.carried, sums{})
		t.carried = uint32(len(p.carried))
	}
	t.addTo(&p.carried[t.carried-1])
	*t = tally{offset: t.offset, code: t.code, state: t.state, weight: weight, carried: t.carried}
}

func (p *profile) total(t *tally, total *sums) {
	*total = sums{}
	if t.carried != 0 {
		*total = p.carried[t.carried-1]
	}
	t.addTo(total)
}

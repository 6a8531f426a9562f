package pcs

import "math/bits"

// keptSlots is how many of the most recently taken slots a parser is sure to
// remember. At twice as many it forgets the older half, whose samples are then
// unattributed. That bounds its memory, whatever the packets claim.
const keptSlots = 1 << 16

// slot is a dispatch in the slot that it took. The assembly loads neighbouring
// fields together, so their order matters.
type slot struct {
	id, correlationID, externalID, key uint64
	tag, device                        uint32
}

// slotWords is the size of a slot in 64-bit words.
const slotWords = 5

// noKey marks a dispatch whose slot has been taken again, and the absence of one.
const noKey = ^uint64(0)

// Odd multipliers for the parts of a key. The first is the golden ratio, which spreads
// the slots of a ring evenly.
const (
	slotHash     = 0x9E3779B1
	doorbellHash = 0x85EBCA6B
	deviceHash   = 0xC2B2AE35
)

// slotTable finds the latest dispatch of a device and key.
type slotTable struct {
	// log holds dispatches, oldest first, after one of zeros for unattributed samples.
	log []slot
	// index is a hash table, probed linearly, of offsets in log in words. 0 is empty.
	index []uint32
	shift uint64
	live  int
}

// home returns the first place in index to look for a key.
func (t *slotTable) home(device uint32, key uint64) uint32 {
	return (uint32(key)*slotHash + uint32(key>>32)*doorbellHash + device*deviceHash) >> (t.shift & 31)
}

// find returns a key's place in index and its dispatch, or an empty place and zeros.
func (t *slotTable) find(device uint32, key uint64) (uint32, *slot) {
	for i := t.home(device, key); ; i = (i + 1) & uint32(len(t.index)-1) {
		if s := &t.log[t.index[i]/slotWords]; t.index[i] == 0 || s.key == key && s.device == device {
			return i, s
		}
	}
}

func (t *slotTable) put(s slot) {
	if len(t.log) == cap(t.log) || t.live == 2*keptSlots {
		t.compact()
	}
	i, old := t.find(s.device, s.key)
	if t.index[i] == 0 {
		t.live++
	}
	old.key = noKey
	// The newest dispatch takes its home, because samples are mostly of recent ones.
	home := t.home(s.device, s.key)
	t.index[i] = t.index[home]
	t.index[home] = uint32(len(t.log) * slotWords)
	t.log = append(t.log, s)
}

// compact drops the dispatches that lost their slots, and makes room. What it forgets
// depends only on the others, so a restored parser forgets what the original does.
func (t *slotTable) compact() {
	old, forget := t.log, 0
	if t.live == 2*keptSlots {
		forget = keptSlots
	}
	t.reset(t.live - forget)
	for _, s := range old {
		switch {
		case s.key == noKey:
		case forget > 0:
			forget--
		default:
			t.put(s)
		}
	}
}

// reset empties the table and sizes it for n slots, with half as many to spare.
func (t *slotTable) reset(n int) {
	if room := n + n/2 + 64; room > cap(t.log) {
		width := bits.Len(uint(2*room + 1024))
		t.log, t.index, t.shift = make([]slot, room), make([]uint32, 1<<width), uint64(32-width)
	} else {
		clear(t.index)
	}
	t.log, t.live = append(t.log[:0], slot{key: noKey}), 0
}

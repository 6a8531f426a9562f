package pcs

import "math/bits"

// KeptSlots is how many of the most recently taken slots a parser is sure to
// remember. At twice as many it forgets the older half, whose samples are then
// unattributed. That bounds its memory, whatever the packets claim.
const KeptSlots = 1 << 16

// slot is a dispatch in the slot that it took. The assembly reads the first 32
// bytes as one vector.
type slot struct {
	id, correlationID, externalID uint64
	tag, device                   uint32
	key                           uint64
}

// superseded is the key of a dispatch whose slot has been taken again.
const superseded = ^uint64(0)

// goldenRatio spreads keys that count up evenly over a table.
const goldenRatio = 0x9E3779B97F4A7C15

// slotTable finds the latest dispatch of a device and key.
type slotTable struct {
	// log holds dispatches, oldest first. A dispatch keeps its number until the next
	// compaction. Number 0 is all zeros, and is what an unattributed sample gets.
	log []slot
	// index is a hash table, probed linearly, of numbers in log. 0 is empty.
	index []uint32
	shift uint8
	live  int
}

// find returns the place in index that holds the key, or else where it belongs.
func (t *slotTable) find(device uint32, key uint64) *uint32 {
	for i := (key + uint64(device)<<48) * goldenRatio >> (t.shift & 63); ; i = (i + 1) & uint64(len(t.index)-1) {
		number := &t.index[i]
		if s := &t.log[*number]; *number == 0 || s.key == key && s.device == device {
			return number
		}
	}
}

// full reports whether compact must run before the next put.
func (t *slotTable) full() bool { return len(t.log) == cap(t.log) || t.live == 2*KeptSlots }

func (t *slotTable) put(s slot) {
	number := t.find(s.device, s.key)
	if *number == 0 {
		t.live++
	} else {
		t.log[*number].key = superseded
	}
	*number = uint32(len(t.log))
	t.log = append(t.log, s)
}

// compact drops superseded dispatches and makes room. What it forgets depends only
// on the live slots, so a restored parser forgets exactly what the original does.
func (t *slotTable) compact() {
	old, forget := t.log[1:], 0
	if t.live == 2*KeptSlots {
		forget = KeptSlots
	}
	t.reset(t.live - forget)
	for _, s := range old {
		switch {
		case s.key == superseded:
		case forget > 0:
			forget--
		default:
			t.put(s)
		}
	}
}

// reset empties the table and sizes it for n slots, with half as many to spare.
func (t *slotTable) reset(n int) {
	room := n + n/2 + 64
	if room > cap(t.log) {
		width := bits.Len(uint(2*room + 256))
		t.log, t.index, t.shift = make([]slot, 1, room), make([]uint32, 1<<width), uint8(64-width)
	} else {
		clear(t.index)
	}
	t.log, t.live = t.log[:1], 0
}

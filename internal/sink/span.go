package sink

import (
	"math/bits"
	"slices"

	"github.com/wavelake/wavelake/internal/lake"
	"github.com/wavelake/wavelake/pkg/schema"
)

// share is the part of a batch that lies beyond a stream's position.
type share struct {
	// fromSample and fromDispatch are the batch's first rows beyond it.
	fromSample, fromDispatch int
	// counts lead from the position to the batch's end, across any hole before the batch.
	counts lake.Counts
}

// shareOf trims a batch by position alone, so it does not matter where another
// attempt cut its chunks, or which samples it thinned.
func shareOf(batch *schema.Batch, position schema.Totals) (s share) {
	c := &s.counts
	c.LostOnDevice = beyond(position.Lost, batch.End.Lost)
	c.Implausible = beyond(position.Implausible, batch.End.Implausible)

	fresh := beyond(position.Dispatches, batch.End.Dispatches)
	c.Dispatches = min(fresh, uint64(len(batch.Dispatches)))
	c.DispatchesLost = fresh - c.Dispatches
	s.fromDispatch = len(batch.Dispatches) - int(c.Dispatches)

	s.fromSample, _ = slices.BinarySearch(batch.Samples.Index, position.Samples)
	c.Stored = uint64(batch.Samples.Len() - s.fromSample)

	// Of the records that have no row, those before the position are counted already.
	// The omitted ones come first.
	counted := beyond(batch.Start.Samples, min(position.Samples, batch.End.Samples)) - uint64(s.fromSample)
	rest := func(count uint64) uint64 {
		old := min(count, counted)
		counted -= old
		return count - old
	}
	c.Thinned = rest(batch.Omitted.Filtered)
	c.Shed = rest(batch.Omitted.Shed)
	c.Quarantined = rest(batch.Omitted.Quarantined)
	c.LostInTransit = rest(batch.Omitted.LostInTransit) + beyond(position.Samples, batch.Start.Samples)
	// A batch does not say which records were thinned and which invalid. When it has
	// both kinds and is cut, they are split in proportion.
	if mixed := rest(batch.Invalid + batch.Thinned); mixed > 0 {
		high, low := bits.Mul64(mixed, batch.Invalid)
		c.Invalid, _ = bits.Div64(high, low, batch.Invalid+batch.Thinned)
		c.Thinned += mixed - c.Invalid
	}
	return s
}

func beyond(position, end uint64) uint64 { return end - min(position, end) }

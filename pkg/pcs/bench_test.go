package pcs

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	benchQueues, benchDispatches, benchSamples = 4, 12, 8192
	benchRows                                  = benchQueues * benchDispatches * benchSamples
	benchCodeObjects, benchCodeSize            = 4, 1 << 16
)

func benchCodeBase(i int) uint64 { return 0x7f12_0000_0000 + uint64(i)<<21 }

// workload returns valid gfx942 stochastic samples with random fields, and a parser for them.
func workload(shuffled bool, unattributed float64) (*Parser, []byte) {
	rng := rand.New(rand.NewPCG(1, 2))
	p := NewParser(GFX9)
	for i := range benchCodeObjects {
		p.Load(uint32(i+1), benchCodeBase(i), benchCodeSize)
	}
	var buf []byte
	var keys []uint64
	for i := range uint64(benchQueues * benchDispatches) {
		d := Dispatch{Doorbell: uint32(i % benchQueues * 8), QueueSize: 1024, WriteIndex: i / benchQueues, ID: i + 1, CorrelationID: i + 1000, Tag: uint32(i)}
		buf = AppendDispatch(buf, d)
		keys = append(keys, slices.Repeat([]uint64{d.Key()}, benchSamples)...)
	}
	if shuffled {
		rng.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	}
	buf = slices.Grow(AppendUpcoming(buf, 0, Stochastic, benchRows), benchRows*RecordSize)
	for _, key := range keys {
		if rng.Float64() < unattributed {
			key = uint64(benchQueues+rng.IntN(8))<<32 | rng.Uint64N(1024)
		}
		buf = le.AppendUint64(buf, benchCodeBase(rng.IntN(benchCodeObjects))+rng.Uint64N(benchCodeSize)&^3)
		for range 6 {
			buf = le.AppendUint64(buf, rng.Uint64())
		}
		buf = le.AppendUint64(buf, key)
		word := buf[len(buf)-RecordSize+atWords+4*data:]
		le.PutUint32(word, le.Uint32(word)&^(1<<26)|1)
	}
	return p, buf
}

// BenchmarkParse reports as of-copy the parser's rate divided by that of copy on the
// same buffer, by CPU time. The two take turns, and the figure is the median of the turns.
// "whole" decodes into columns that hold every row; "pieces" reuses columns of 8,192
// rows, about what a parser worker does.
func BenchmarkParse(b *testing.B) {
	for _, w := range []struct {
		name         string
		shuffled     bool
		unattributed float64
	}{{"grouped", false, 0}, {"shuffled", true, 0}, {"unattributed", true, 0.05}} {
		p, buf := workload(w.shuffled, w.unattributed)
		b.Run(w.name+"/whole", func(b *testing.B) { benchmarkBesideCopy(b, p, buf, benchRows) })
		b.Run(w.name+"/pieces", func(b *testing.B) { benchmarkBesideCopy(b, p, buf, benchSamples) })
	}
}

func threadTime() int64 {
	var now unix.Timespec
	must(0, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
	return now.Nano()
}

func benchmarkBesideCopy(b *testing.B, p *Parser, buf []byte, room int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c, twin := NewColumns(room), slices.Clone(buf)
	parse := func() (rows int) {
		for rest := buf; len(rest) > 0; rows += c.Len() {
			c.Reset()
			rest = rest[must(p.Parse(c, rest)):]
		}
		return rows
	}
	if rows := parse(); rows != benchRows {
		b.Fatalf("%d rows, want %d", rows, benchRows)
	}
	ratios, times := make([]float64, 0, 1<<16), make([]float64, 0, 1<<16)
	b.ReportAllocs()
	for b.Loop() {
		start := threadTime()
		copy(twin, buf)
		copying := threadTime() - start
		parse()
		parsing := threadTime() - start - copying
		ratios, times = append(ratios, float64(copying)/float64(parsing)), append(times, float64(parsing)/benchRows)
	}
	slices.Sort(ratios)
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2], "ns/sample")
	b.ReportMetric(ratios[len(ratios)/2], "of-copy")
}

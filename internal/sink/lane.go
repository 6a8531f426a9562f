package sink

import (
	"context"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wavelake/wavelake/internal/lake"
	"github.com/wavelake/wavelake/pkg/schema"
)

const noOffset = math.MaxInt64

// partition is a partition that the sink owns.
type partition struct {
	lanes map[schema.StreamID]*lane
	// next follows the last record taken.
	next, committed int64
	// rewind is where to read again from. Until then, records are ignored.
	rewind int64
}

// resumeOffset is the first record that is not wholly in the lake.
func (p *partition) resumeOffset() int64 {
	offset := min(p.next, p.rewind)
	for _, l := range p.lanes {
		offset = min(offset, l.buffered.offset, l.flying.offset)
	}
	return offset
}

// lane is a stream as one partition delivers it. Two imports of one file on two
// partitions get two lanes, which settle it between them as two sinks would.
type lane struct {
	id        schema.StreamID
	partition *partition
	// stream is nil while it is read from the lake; records wait meanwhile.
	stream  *stream
	waiting []*kgo.Record
	// buffered is the draft and the waiting records, and flying the draft being committed.
	buffered, flying holding
	// busy says that a job is under way, and due that a commit should follow it.
	busy, due, dropped bool
	seen               time.Time
	// stalled is the attempt whose trouble was last reported.
	stalled uint64
	// damage is why the lane was stopped, at the time seen. It then has no stream.
	damage error
}

// readAgain rewinds the partition to the lane's first record that is not in the lake.
func (l *lane) readAgain() {
	p := l.partition
	p.rewind = min(p.rewind, p.next, l.flying.offset, l.buffered.offset)
}

// holding describes records that were taken and are not yet in the lake.
type holding struct {
	offset int64
	since  time.Time
	bytes  int
}

var nothing = holding{offset: noOffset}

func (h *holding) add(record *kgo.Record) {
	if h.offset == noOffset {
		h.since = time.Now()
	}
	h.offset = min(h.offset, record.Offset)
}

// start runs work beside the member, which later runs what work returns.
func (m *member) start(ctx context.Context, l *lane, work func() (func() error, error)) {
	l.busy = true
	m.jobs.Go(func() {
		then, err := work()
		finish := func() error {
			m.flyingBytes -= l.flying.bytes
			switch l.busy = false; {
			case err != nil && !damaged(err):
				return err
			case l.dropped:
				return nil
			case err != nil:
				return m.stopLane(ctx, l, err)
			}
			return then()
		}
		select {
		case m.finished <- finish:
		case <-ctx.Done():
		}
	})
}

func (m *member) openLane(ctx context.Context, p *partition, id schema.StreamID) *lane {
	l := &lane{id: id, partition: p, buffered: nothing, flying: nothing}
	p.lanes[id] = l
	m.start(ctx, l, func() (func() error, error) {
		head, catalog, err := m.committer.resume(ctx, id)
		return func() error { return m.resumed(ctx, l, head, catalog) }, err
	})
	return l
}

func (m *member) resumed(ctx context.Context, l *lane, head *lake.Commit, catalog []lake.Entry) error {
	l.stream = newStream(head, catalog, &m.names, m.committer.merged)
	m.resize(l, 0)
	waiting := l.waiting
	l.waiting, l.buffered = nil, nothing
	for _, record := range waiting {
		if err := m.take(ctx, l, record); err != nil {
			return err
		}
	}
	m.commitIfDue(ctx, l)
	return nil
}

func (m *member) resize(l *lane, bytes int) {
	m.bufferedBytes += bytes - l.buffered.bytes
	l.buffered.bytes = bytes
}

// commitIfDue starts the lane's commit, unless the one before is still under way.
func (m *member) commitIfDue(ctx context.Context, l *lane) {
	switch {
	case l.busy || !l.due || l.damage != nil:
		return
	case l.stream.draft == nil:
		l.due = false
		return
	case l.stream.description == nil:
		// Without a campaign there is no folder. If more of the stream comes, this is a hole before it.
		m.trouble(l.id, errNoDescription)
		m.drop(l)
		return
	}
	d, flying, began := l.stream.seal(), l.buffered, time.Now()
	m.resize(l, 0)
	m.flyingBytes += flying.bytes
	l.buffered, l.flying, l.due = nothing, flying, false
	m.start(ctx, l, func() (func() error, error) {
		head, err := m.committer.commit(ctx, d)
		if d.unmerged != nil {
			m.reportDamage("new instructions of that code are left out", l.id, d.unmerged)
		}
		if head != nil && head != d.head {
			m.published(head, time.Since(began))
		}
		return func() error {
			m.committed(ctx, l, head)
			return nil
		}, err
	})
}

func (m *member) published(commit *lake.Commit, took time.Duration) {
	m.metrics.committed(commit, took)
	m.log.Debug("committed", "stream", commit.StreamID, "commit", commit.Number, "stored", commit.Counts.Stored, "ended", commit.Ended)
	if m.config.OnCommit != nil {
		m.config.OnCommit(commit)
	}
}

func (m *member) committed(ctx context.Context, l *lane, head *lake.Commit) {
	if head == nil {
		m.metrics.commitsLost.Inc()
		m.log.Info("another writer committed first; reading the stream's records again", "stream", l.id)
	}
	// The draft did not go in. Its rows are encoded and cannot be trimmed, but Kafka still has them.
	if head == nil || head.Stream == nil {
		l.readAgain()
		m.drop(l)
		return
	}
	l.stream.head, l.flying = head, nothing
	if head.Ended && l.stream.draft == nil {
		m.drop(l)
		return
	}
	m.commitIfDue(ctx, l)
}

// drop forgets a lane. A commit of it that is under way goes on, and may win.
func (m *member) drop(l *lane) {
	m.resize(l, 0)
	l.dropped = true
	delete(l.partition.lanes, l.id)
}

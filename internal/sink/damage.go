package sink

import (
	"context"
	"errors"
	"time"

	"github.com/wavelake/wavelake/pkg/schema"
)

// damageMemory is how long a stopped stream waits before the lake is asked about it again.
const damageMemory = time.Minute

// damaged reports whether err is about a broken object in the lake. One of a newer
// release is not: it ends this sink, so that an upgraded one gets the records.
func damaged(err error) bool {
	return errors.Is(err, schema.ErrCorrupt) && !errors.Is(err, schema.ErrNewerVersion)
}

func (s *Sink) reportDamage(consequence string, id schema.StreamID, err error) {
	s.metrics.damaged.Inc()
	s.warnDamage.Do(func() { s.log.Error("an object in the lake is damaged, so "+consequence, "stream", id, "error", err) })
}

// stopLane has the records of a stream set aside, so that the other streams go on.
func (m *member) stopLane(ctx context.Context, l *lane, damage error) error {
	m.reportDamage("a stream's records are set aside", l.id, damage)
	m.trouble(l.id, damage)
	for _, record := range l.waiting {
		if err := m.quarantine(ctx, m.writer, record, damage); err != nil {
			return err
		}
	}
	if l.stream != nil {
		// The drafts' records are whole only in Kafka.
		l.readAgain()
	}
	m.resize(l, 0)
	*l = lane{id: l.id, partition: l.partition, buffered: nothing, flying: nothing, damage: damage, seen: time.Now()}
	return nil
}

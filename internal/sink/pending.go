package sink

import (
	"encoding/json"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wavelake/wavelake/pkg/schema"
)

func spanOf(record *kgo.Record) (header schema.Header, found bool) {
	for _, h := range record.Headers {
		if h.Key == "span" {
			return header, json.Unmarshal(h.Value, &header) == nil
		}
	}
	return header, false
}

func (m *member) rewindTo(partition int32, offset int64) error {
	group, able := any(m.decoded).(interface{ Rewind(int32, int64) })
	if !able {
		return errors.New("another writer committed first; start the sink again to go on from there")
	}
	group.Rewind(partition, offset)
	return nil
}

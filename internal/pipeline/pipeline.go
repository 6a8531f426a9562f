// Package pipeline runs the producer, a parser worker and a sink in one process,
// over topics of their own.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/pflag"

	"github.com/wavelake/wavelake/internal/producer"
	"github.com/wavelake/wavelake/internal/sink"
	"github.com/wavelake/wavelake/internal/store"
)

const (
	sinkMemoryBytes = 192 << 20
	workerStateMiB  = 192
	// The raw topic is trimmed at each checkpoint.
	checkpointInterval = time.Second
	// stopGrace is how long what was already sent has to reach the lake after a signal.
	stopGrace = 10 * time.Second
)

// Config describes a pipeline. With no Producer.Kafka.Brokers, it embeds a broker.
type Config struct {
	Producer producer.Config
	Sink     sink.Config

	// limits is zero but in tests.
	limits limits
}

// Flags binds c to --lake, --campaign, --label and the flags of the sink and of Kafka.
func (c *Config) Flags(flags *pflag.FlagSet) {
	*c = c.withDefaults()
	c.Producer.Flags(flags)
	c.Producer.Kafka.Flags(flags)
	c.Sink.Flags(flags)
	flags.Lookup("brokers").Usage += "; the run has topics of its own there (default an embedded broker)"
}

func (c Config) withDefaults() Config {
	c.Sink.MemoryBytes = cmp.Or(c.Sink.MemoryBytes, sinkMemoryBytes)
	// One worker and one sink gain nothing from more.
	c.Producer.Kafka.Partitions = cmp.Or(c.Producer.Kafka.Partitions, 1)
	c.limits = cmp.Or(c.limits, defaultLimits)
	return c
}

// Feed gives a pipeline its streams, and returns how far each was sent. What it sent
// before an error still goes to the lake.
type Feed func(context.Context, *producer.Producer) ([]producer.Sent, error)

// Run calls feed once the lake and Kafka have answered, and returns when the lake has
// all that it sent. The streams returned are in the lake, even beside an error.
func Run(ctx context.Context, config Config, log *slog.Logger, feed Feed) ([]producer.Sent, error) {
	config = config.withDefaults()
	if err := config.Producer.Check(); err != nil {
		return nil, err
	}
	lakeStore, err := store.OpenWritable(ctx, config.Sink.Lake)
	if err != nil {
		return nil, err
	}
	topics, err := openTopics(ctx, config.Producer.Kafka, log)
	if err != nil {
		return nil, err
	}
	defer topics.close()

	p := assemble(config, topics, log)
	defer p.producer.Close()
	sent, feedErr, err := p.run(ctx, feed)
	if err != nil {
		return nil, err
	}
	stored, err := p.confirm(context.WithoutCancel(ctx), lakeStore, sent)
	return stored, errors.Join(feedErr, err)
}

// IDs returns the ids of streams, as the tables have them.
func IDs(streams []producer.Sent) (ids []string) {
	for _, stream := range streams {
		ids = append(ids, stream.ID.String())
	}
	return ids
}

package sink

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/wavelake/wavelake/internal/lake"
	"github.com/wavelake/wavelake/internal/store"
	"github.com/wavelake/wavelake/pkg/schema"
)

// Config says where the lake is and when to commit. Every zero field but Lake has a default.
type Config struct {
	Lake string
	// A stream is committed when its oldest buffered record is FlushInterval old,
	// when it has FlushBytes buffered, and when it ends.
	FlushInterval time.Duration
	FlushBytes    int64
	// MemoryBytes bounds what all streams buffer together; the largest go first.
	MemoryBytes int64
	// OrphanAge is how long staged files wait for their commit before it is given up.
	OrphanAge time.Duration

	// OnCommit, if set, is told of each commit that this sink has published.
	// It is called from several goroutines.
	OnCommit func(*lake.Commit)
	// OnTrouble, if set, is told when a stream, or an import of a file, can get no further.
	OnTrouble func(schema.StreamID, error)
}

func (c Config) withDefaults() Config {
	c.FlushInterval = cmp.Or(c.FlushInterval, time.Minute)
	c.FlushBytes = cmp.Or(c.FlushBytes, 12<<20)
	c.MemoryBytes = cmp.Or(c.MemoryBytes, 1<<30)
	c.OrphanAge = cmp.Or(c.OrphanAge, 10*time.Minute)
	return c
}

// HeapLimit is what a sink's process needs in all: its buffers, Kafka's, and room for garbage.
func (c Config) HeapLimit() int64 {
	budget := c.withDefaults().MemoryBytes
	return budget + budget/4 + 384<<20
}

// Flags binds c to its flags. Fields that are set already become the defaults.
func (c *Config) Flags(flags *pflag.FlagSet) {
	*c = c.withDefaults()
	store.Flag(flags, &c.Lake)
	flags.DurationVar(&c.FlushInterval, "flush-interval", c.FlushInterval, "commit a stream once it has buffered for this long")
	flags.Int64Var(&c.FlushBytes, "flush-bytes", c.FlushBytes, "commit a stream once it has buffered this much")
	flags.Func("memory-mib", fmt.Sprintf("buffer at most this many `MiB` for all streams together (default %d)", c.MemoryBytes>>20), func(text string) error {
		mib, err := strconv.ParseUint(text, 10, 32)
		c.MemoryBytes = int64(mib) << 20
		return err
	})
	flags.DurationVar(&c.OrphanAge, "orphan-age", c.OrphanAge, "give up on another sink's staged files after this long")
}

func (c Config) check() error {
	if c.FlushInterval < 0 || c.FlushBytes < 0 || c.MemoryBytes < 0 || c.OrphanAge < 0 {
		return errors.New("--flush-interval, --flush-bytes, --memory-mib and --orphan-age cannot be negative")
	}
	return nil
}

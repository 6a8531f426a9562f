package sink

import (
	"cmp"
	"errors"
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
	flags.Var((*mebibytes)(&c.FlushBytes), "flush-mib", "commit a stream once it has buffered this much")
	flags.Var((*mebibytes)(&c.MemoryBytes), "memory-mib", "buffer at most this much for all streams together")
	flags.DurationVar(&c.OrphanAge, "orphan-age", c.OrphanAge, "give up on another sink's staged files after this long")
}

// mebibytes is a count of bytes that a flag gives in MiB.
type mebibytes int64

func (m *mebibytes) Type() string   { return "int" }
func (m *mebibytes) String() string { return strconv.FormatInt(int64(*m)>>20, 10) }

func (m *mebibytes) Set(text string) error {
	mib, err := strconv.ParseUint(text, 10, 32)
	*m = mebibytes(mib << 20)
	return err
}

func (c Config) check() error {
	if c.FlushInterval < 0 || c.FlushBytes < 0 || c.MemoryBytes < 0 || c.OrphanAge < 0 {
		return errors.New("--flush-interval, --flush-mib, --memory-mib and --orphan-age cannot be negative")
	}
	return nil
}

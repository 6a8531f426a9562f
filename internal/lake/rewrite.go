package lake

import (
	"context"
	"fmt"
	"time"

	"github.com/wavelake/wavelake/internal/store"
	"github.com/wavelake/wavelake/pkg/schema"
)

// Rewrite takes files out of a table: a compaction, which adds one file with the
// same rows, or an expiry, which adds none. A lake has one series of rewrites, and
// each is finished before the next is made.
type Rewrite struct {
	Version int       `json:"version"`
	Number  int64     `json:"number"`
	Writer  string    `json:"writer"`
	Time    time.Time `json:"time"`
	Removes []string  `json:"removes"`
	Adds    *File     `json:"adds,omitempty"`
}

const rewrites series = rewritesFolder

// ReadRewrite reads one of the lake's rewrites.
func ReadRewrite(ctx context.Context, s store.Store, number int64) (*Rewrite, error) {
	r := new(Rewrite)
	if err := readJSON(ctx, s, rewrites.key(number), r); err != nil {
		return nil, err
	}
	if err := r.check(number); err != nil {
		return nil, fmt.Errorf("%s/%s: %w", s, rewrites.key(number), err)
	}
	return r, nil
}

func (r *Rewrite) check(number int64) error {
	if r.Number != number || !writerName.MatchString(r.Writer) {
		return fmt.Errorf("%w: it is another rewrite than its name says", schema.ErrCorrupt)
	}
	for _, key := range r.Removes {
		if err := checkFileKey(key); err != nil {
			return err
		}
	}
	if r.Adds != nil {
		return checkFileKey(r.Adds.Key)
	}
	return nil
}

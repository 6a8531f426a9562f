package sink

import (
	"testing"

	"github.com/wavelake/wavelake/internal/sink/sinktest"
)

func TestAStreamThatEndsIsCommittedAtOnce(t *testing.T) {
	t.Parallel()
	r, source := newRig(t), sinktest.NewSource("a", 500)
	r.send(0, source.Cut(0, 64)...)
	r.start(Config{})
	r.awaitPosition(source, 500)
	sinktest.CheckWhole(t, r.store, source)
	if head := r.head(source); head.Number != 0 || !head.Ended {
		t.Errorf("want one commit that ends the stream, got %+v", head)
	}
}

//go:build integration

package upkeep

import (
	"testing"

	"github.com/wavelake/wavelake/internal/store/storetest"
)

func TestInABucket(t *testing.T) {
	bucket := storetest.MinIO(t)
	for name, claim := range storeClaims {
		t.Run(name, func(t *testing.T) { claim(t, bucket+"/a lake+50%/"+name) })
	}
	t.Run("FreshFilesAreGivenTheirGrace", func(t *testing.T) {
		s, _ := smallLake(t, bucket)
		if changes := compact(t, s, Compaction{}); len(changes) > 0 {
			t.Errorf("merged %+v", changes)
		}
	})
}

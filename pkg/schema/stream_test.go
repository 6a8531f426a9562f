package schema_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wavelake/wavelake/pkg/schema"
)

// A change here would store every re-imported stream a second time.
func TestStreamIDsNeverChange(t *testing.T) {
	if got := schema.NewStreamID("host", "42").In("default").String(); got != "6a43094bf47da3bcd161374447508e24" {
		t.Errorf("got %s", got)
	}
	if schema.NewStreamID("ab", "c") == schema.NewStreamID("a", "bc") {
		t.Error("parts run together")
	}
}

func TestCampaignNamesStayTextInAFolderName(t *testing.T) {
	for _, name := range []string{"default", "run-0012", "v1.2_rc"} {
		if err := schema.CheckCampaign(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", "0012", "2026-12-25", "NULL", "NaN", "a/b", "..", "a=b", "a b", "a\n", "_x", strings.Repeat("a", 65)} {
		if schema.CheckCampaign(name) == nil {
			t.Errorf("%q passed", name)
		}
	}
}

func TestStreamHasOnlyTheColumnsOfItsSource(t *testing.T) {
	for _, c := range []struct {
		stream     schema.Stream
		has, lacks string
	}{
		{schema.Stream{Target: "gfx942", Method: schema.MethodStochastic}, "timestamp_ns chiplet dual_issue_valu", "cycle load_count"},
		{schema.Stream{Target: "gfx90a", Method: schema.MethodHostTrap}, "simd", "stall_reason"},
		{schema.Stream{Target: "gfx1100", Method: schema.MethodStochastic}, "exec_mask", "simd chiplet wave_issued"},
		{schema.Stream{Target: "gfx1201", Method: schema.MethodStochastic}, "load_count", "chiplet dual_issue_valu xnack_count"},
		{schema.Stream{Neutral: true, Method: schema.MethodThreadTrace, Missing: []string{"vm"}}, "cycle simd", "timestamp_ns vm"},
	} {
		for names, want := range map[string]bool{c.has: true, c.lacks: false} {
			for name := range strings.FieldsSeq(names) {
				if column, found := schema.Samples.Column(name); !found || c.stream.Has(column) != want {
					t.Errorf("%+v: %s: want %v", c.stream, name, want)
				}
			}
		}
	}
}

func TestWallTimeFollowsTheClockLinkBothWays(t *testing.T) {
	stream := schema.Stream{ClockBootNS: 1 << 60, ClockWallUS: 1e15}
	if got, ok := stream.WallTime(1<<60 - 2e9); !ok || !got.Equal(time.Unix(1e9-2, 0)) {
		t.Errorf("got %v, %v", got, ok)
	}
	if _, ok := new(schema.Stream).WallTime(1); ok {
		t.Error("a stream with no link has a wall time")
	}
}

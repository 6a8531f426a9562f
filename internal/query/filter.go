package query

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/wavelake/wavelake/internal/cli"
)

// UnknownKernel stands for the kernel of samples whose source does not name one.
const UnknownKernel = "(unknown kernel)"

// Filter chooses a part of a lake. A zero field chooses everything, and a list
// chooses any of its values.
type Filter struct {
	Campaigns []string
	// Kernel is a kernel's whole name or symbol, or failing that a part of names.
	Kernel string
	Hosts  []string
	// GPUs are given as GPU or as HOST/GPU.
	GPUs []string
	// Labels must all match. Where a stream has no label of that name, campaign,
	// job, rank, pid, target and method mean its columns.
	Labels cli.Labels
	// Since and Until choose the commits that overlap [Since, Until). A stream
	// with no wall time goes by the time of its import.
	Since, Until time.Time
	// Streams are stream ids. They have no flag.
	Streams []string
}

// Flags defines --campaign, --kernel, --host, --gpu, --label, --since and --until.
func (f *Filter) Flags(flags *pflag.FlagSet) {
	flags.StringVar(&f.Kernel, "kernel", "", "only the kernel of this `name` or symbol, or else those whose names contain it")
	f.FlagsButKernel(flags)
}

// FlagsButKernel is [Filter.Flags] for a command that takes the kernel as an argument.
func (f *Filter) FlagsButKernel(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Campaigns, "campaign", nil, "only the campaign of this `name`; may be repeated")
	flags.StringArrayVar(&f.Hosts, "host", nil, "only the host of this `name`; may be repeated")
	flags.StringArrayVar(&f.GPUs, "gpu", nil, "only this `GPU` or HOST/GPU; may be repeated")
	flags.Var(&f.Labels, "label", "only streams with this label, or this job, rank, pid, target or method; if repeated, all must match")
	flags.Var((*instant)(&f.Since), "since", "only from this time on: 2026-03-01, 2026-03-01T14:30:00Z, or 90m or 7d ago")
	flags.Var((*instant)(&f.Until), "until", "only before this time")
}

func (f *Filter) check() error {
	if !f.Since.IsZero() && !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return fmt.Errorf("--since %s is not before --until %s", (*instant)(&f.Since), (*instant)(&f.Until))
	}
	return nil
}

// instant is the value of a flag that takes a time, in UTC unless it says otherwise.
type instant time.Time

func (i *instant) Set(text string) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			*i = instant(t)
			return nil
		}
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		*i = instant(time.Now().AddDate(0, 0, -int(days)))
		return nil
	}
	ago, err := time.ParseDuration(text)
	if err != nil || ago < 0 {
		return errors.New("want a time such as 2026-03-01 or 2026-03-01T14:30:00Z, or an age such as 90m or 7d")
	}
	*i = instant(time.Now().Add(-ago))
	return nil
}

func (i *instant) Type() string { return "TIME" }

func (i *instant) String() string {
	if time.Time(*i).IsZero() {
		return ""
	}
	return time.Time(*i).UTC().Format(time.RFC3339)
}

// microseconds returns t as a query's argument: NULL for the zero time.
func microseconds(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

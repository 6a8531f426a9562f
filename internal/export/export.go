// Package export writes a part of a lake in the formats of other tools.
package export

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/wavelake/wavelake/internal/query"
)

// Format is a format to export to. It is a flag's value.
type Format string

// The formats.
const (
	Pprof      Format = "pprof"
	RocprofCSV Format = "rocprofv3-csv"
	Aqlprofile Format = "aqlprofile"
)

var writers = map[Format]func(context.Context, *query.Selection, *bufio.Writer) (Result, error){
	Pprof: writePprof, RocprofCSV: writeCSV, Aqlprofile: writeLog,
}

// Set implements a flag's value.
func (f *Format) Set(name string) error {
	if writers[Format(name)] == nil {
		return fmt.Errorf("want %s, %s or %s", Pprof, RocprofCSV, Aqlprofile)
	}
	*f = Format(name)
	return nil
}

// Type implements a flag's value.
func (f *Format) Type() string { return "FORMAT" }

func (f *Format) String() string { return string(*f) }

// Result says what was written.
type Result struct {
	Samples int64
	// Warnings say what the format could not hold.
	Warnings []string
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

var errNoSamples = errors.New("no sample is chosen, so there is nothing to export; check the filters with wavelake top")

// Write writes the chosen samples to out.
func Write(ctx context.Context, chosen *query.Selection, format Format, out io.Writer) (Result, error) {
	buffered := bufio.NewWriterSize(out, 64<<10)
	result, err := writers[format](ctx, chosen, buffered)
	if err != nil {
		return result, err
	}
	return result, buffered.Flush()
}

// WriteFile is [Write] to a file, which it replaces only on success.
func WriteFile(ctx context.Context, chosen *query.Selection, format Format, path string) (Result, error) {
	partial := filepath.Join(filepath.Dir(path), ".wavelake-"+rand.Text())
	// A link, a pipe or /dev/stdout must be written to, not replaced.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		partial = path
	}
	file, err := os.Create(partial)
	if err != nil {
		return Result{}, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	result, err := Write(ctx, chosen, format, file)
	if err = errors.Join(err, file.Close()); partial == path {
		return result, err
	}
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		os.Remove(partial)
	}
	return result, err
}

package source

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavelake/wavelake/internal/chunker"
	"github.com/wavelake/wavelake/internal/source/bare"
	"github.com/wavelake/wavelake/internal/source/capture"
	"github.com/wavelake/wavelake/internal/source/infile"
	"github.com/wavelake/wavelake/pkg/schema"
)

// Find returns the inputs in paths, to be read in that order, and an error for
// each path or file that is at fault.
func Find(paths []string, opts Options) ([]Input, []error) {
	objects, err := opts.check()
	if err != nil {
		return nil, []error{err}
	}
	opts.Log = cmp.Or(opts.Log, slog.Default())
	var inputs []Input
	var errs []error
	for _, path := range paths {
		before := len(inputs)
		err := filepath.WalkDir(path, func(name string, entry os.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := os.Stat(name)
			if err != nil {
				return err
			}
			in := Input{Path: name, Size: info.Size()}
			switch filepath.Ext(strings.TrimSuffix(name, ".gz")) {
			case ".wlk":
				in.read = func(ctx context.Context, files infile.Opener, out chunker.Output) error {
					return capture.Read(ctx, files, []string{name}, out)
				}
			case ".bin":
				in.passes, in.read = 2, readBare(name, opts, objects)
			default:
				return nil
			}
			inputs = append(inputs, in)
			return nil
		})
		if err == nil && len(inputs) == before {
			err = fmt.Errorf("%s: nothing to read", path)
		}
		if err != nil {
			errs = append(errs, err)
		}
	}
	return inputs, errs
}

func readBare(path string, opts Options, objects []schema.CodeObject) func(context.Context, infile.Opener, chunker.Output) error {
	return func(ctx context.Context, files infile.Opener, out chunker.Output) error {
		return bare.Read(ctx, files, path, bare.Config{Target: strings.ToLower(opts.Target), Interval: opts.Interval, CodeObjects: objects}, out)
	}
}

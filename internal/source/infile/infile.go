// Package infile opens input files, gzipped or not, and holds what their readers share.
package infile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

var gzipMagic = []byte{0x1f, 0x8b}

// Opener opens the files of one input.
type Opener struct {
	// Progress, if set, is told the number of bytes of each read from disk.
	Progress func(bytes int64)
}

// File is the decompressed content of a file.
type File struct {
	io.Reader
	io.Closer
}

// Open opens a file. Its reads fail once ctx is done.
func (o Opener) Open(ctx context.Context, path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := file.Read(p)
		if o.Progress != nil {
			o.Progress(int64(n))
		}
		return n, err
	}), bufferSize)
	if magic, _ := raw.Peek(len(gzipMagic)); !bytes.Equal(magic, gzipMagic) {
		return &File{raw, file}, nil
	}
	unzipped, err := gzip.NewReader(raw)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, gzipError(err))
	}
	return &File{readerFunc(func(p []byte) (int, error) {
		n, err := unzipped.Read(p)
		return n, gzipError(err)
	}), file}, nil
}

// OpenText opens a text file as UTF-8, whatever byte order mark it starts with.
func (o Opener) OpenText(ctx context.Context, path string) (*File, error) {
	file, err := o.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return &File{Text(file.Reader), file.Closer}, nil
}

// Text reads r as UTF-8, whatever byte order mark it starts with.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// gzipError does not wrap err, since readers take io.ErrUnexpectedEOF for the end of the content.
func gzipError(err error) error {
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fmt.Errorf("its gzip data is damaged or cut short (%s); copy the file again", err.Error())
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

package lake

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"regexp"
	"strconv"

	"github.com/wavelake/wavelake/internal/store"
	"github.com/wavelake/wavelake/pkg/schema"
)

// Code is a code object whose bytes are all in the lake.
type Code struct {
	Hash string
	Size int64
}

var (
	codeHash = regexp.MustCompile(`^[0-9a-f]{64}$`)
	partName = regexp.MustCompile(`^` + codeFolder + `/([0-9a-f]{64})/\d+-of-(\d{1,12})$`)
)

func checkHash(hash string) error {
	if !codeHash.MatchString(hash) {
		return fmt.Errorf("code hash %.80q is not 64 hexadecimal digits in lower case", hash)
	}
	return nil
}

func (c Code) partKey(offset int64) string {
	return fmt.Sprintf("%s/%s/%d-of-%d", codeFolder, c.Hash, offset, c.Size)
}

// PutCode stores a part of a code object, unless the lake has it.
func PutCode(ctx context.Context, s store.Store, part *schema.CodePart) error {
	key := Code{hex.EncodeToString(part.Hash[:]), int64(part.Size)}.partKey(int64(part.Offset))
	if found, err := store.Exists(ctx, s, key); found || err != nil {
		return err
	}
	frame, err := part.Append(nil)
	if err != nil {
		return err
	}
	if err := s.Create(ctx, key, frame); err != nil {
		if found, _ := store.Exists(ctx, s, key); !found {
			return err
		}
	}
	return nil
}

// ListCode returns the code objects of which no part is missing, sorted by hash.
func ListCode(ctx context.Context, s store.Store) ([]Code, error) {
	return listCode(ctx, s, codeFolder)
}

func listCode(ctx context.Context, s store.Store, folder string) ([]Code, error) {
	objects, err := s.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	var whole []Code
	parts := map[Code]int64{}
	for _, object := range objects {
		if name := partName.FindStringSubmatch(object.Key); name != nil {
			size, _ := strconv.ParseInt(name[2], 10, 64)
			code := Code{name[1], size}
			if parts[code]++; parts[code] == (size+schema.CodePartSize-1)/schema.CodePartSize {
				whole = append(whole, code)
			}
		}
	}
	return whole, nil
}

// OpenCode streams a code object, and fails at its end if the bytes do not match
// the hash. If a part is missing, the error is [store.ErrNotFound].
func OpenCode(ctx context.Context, s store.Store, hash string) (io.Reader, error) {
	if err := checkHash(hash); err != nil {
		return nil, err
	}
	whole, err := listCode(ctx, s, codeFolder+"/"+hash)
	if err != nil {
		return nil, err
	}
	if len(whole) == 0 {
		return nil, fmt.Errorf("the bytes of code object %s: %w", hash, store.ErrNotFound)
	}
	return &codeReader{ctx: ctx, store: s, code: whole[0], sum: sha256.New()}, nil
}

type codeReader struct {
	ctx    context.Context
	store  store.Store
	code   Code
	offset int64
	part   bytes.Reader
	sum    hash.Hash
}

func (r *codeReader) Read(into []byte) (int, error) {
	if r.part.Len() == 0 {
		if err := r.nextPart(); err != nil {
			return 0, err
		}
	}
	return r.part.Read(into)
}

func (r *codeReader) nextPart() error {
	if r.offset >= r.code.Size {
		if hex.EncodeToString(r.sum.Sum(nil)) != r.code.Hash {
			return fmt.Errorf("%s/%s/%s: %w: its bytes have another hash", r.store, codeFolder, r.code.Hash, schema.ErrCorrupt)
		}
		return io.EOF
	}
	key := r.code.partKey(r.offset)
	frame, _, err := r.store.Get(r.ctx, key)
	if err != nil {
		return err
	}
	var part schema.CodePart
	if err := part.Decode(frame); err != nil {
		return fmt.Errorf("%s/%s: %w", r.store, key, err)
	}
	r.sum.Write(part.Data)
	r.part.Reset(part.Data)
	r.offset += schema.CodePartSize
	return nil
}

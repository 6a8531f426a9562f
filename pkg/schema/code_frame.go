package schema

import "fmt"

const codeHeaderSize = 64

// Append appends the part's frame to dst.
func (p *CodePart) Append(dst []byte) ([]byte, error) {
	if err := p.check(); err != nil {
		return dst, err
	}
	start := len(dst)
	dst = append(dst, make([]byte, prefixSize)...)
	dst = append(dst, p.Hash[:]...)
	dst = le.AppendUint64(le.AppendUint64(dst, p.Size), p.Offset)
	dst = append(dst, p.Data...)
	seal(dst[start:], codeMagic, 0, len(dst)-start)
	return dst, nil
}

// Decode fills p from a frame. Data points into the frame.
func (p *CodePart) Decode(frame []byte) error {
	if err := checkSeal(frame, codeMagic, max(len(frame), codeHeaderSize)); err != nil {
		return err
	}
	if err := checkSize(frame); err != nil {
		return err
	}
	*p = CodePart{Hash: [32]byte(frame[16:]), Size: le.Uint64(frame[48:]), Offset: le.Uint64(frame[56:]), Data: frame[codeHeaderSize:]}
	return p.check()
}

func (p *CodePart) check() error {
	if p.Size > MaxCodeSize {
		return fmt.Errorf("%w: a code object of %d bytes, and the limit is %d", ErrTooLarge, p.Size, int64(MaxCodeSize))
	}
	if p.Offset%CodePartSize != 0 || p.Offset >= p.Size || uint64(len(p.Data)) != min(CodePartSize, p.Size-p.Offset) {
		return corrupt("%d bytes at %d are no part of a code object of %d", len(p.Data), p.Offset, p.Size)
	}
	return nil
}

package pcs

import (
	"errors"
	"flag"
	"hash/crc32"
	"os"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden file of the current version")

const goldenState = "testdata/state-v1.bin"

func restored(t testing.TB, p *Parser) *Parser {
	t.Helper()
	twin := new(Parser)
	if err := twin.UnmarshalBinary(must(p.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	return twin
}

// busyParser has some of everything in its state, and is in the middle of a run.
func busyParser() (p *Parser, rest []byte) {
	p = NewParser(GFX950)
	p.SetDeviceArch(7, GFX12)
	p.SetDeviceArch(3, GFX9)
	p.Load(2, 0x7f00_0000_0000, 1<<20)
	p.Load(1, 0xF00, 0x200)
	p.SetIndex(1 << 40)
	var m model
	for i := range uint64(7) {
		m.dispatch(3, 16, 5, i)
	}
	buf := appendRun(m.buf, 3, 0, 0, 2<<32|1, 2<<32|4)
	clear(buf[8*RecordSize:][:RecordSize])
	return p, buf[must(p.Parse(NewColumns(1), buf)):]
}

func TestTheGoldenStateIsWrittenAndResumed(t *testing.T) {
	p, rest := busyParser()
	if *update {
		must(0, os.WriteFile(goldenState, must(p.MarshalBinary()), 0o644))
	}
	golden := must(os.ReadFile(goldenState))
	wantEqual(t, "saved bytes", must(p.AppendBinary([]byte{1}))[1:], golden)

	p = NewParser(GFX11)
	must(0, p.UnmarshalBinary(golden))
	c := parseAll(t, p, rest)
	wantEqual(t, "indexes", c.Index, []uint64{1<<40 + 2, 1<<40 + 3})
	wantEqual(t, "dispatches", c.DispatchID, []uint64{7, 5})
	wantEqual(t, "offsets", c.CodeObjectOffset, []uint64{0x100, 0x100})
	wantEqual(t, "invalid", p.Invalid(), 1)
}

func TestADamagedOrNewerStateIsRefusedAndChangesNothing(t *testing.T) {
	p, _ := busyParser()
	state := must(p.MarshalBinary())
	for i := range state {
		damaged := slices.Clone(state)
		damaged[i] ^= 2
		for _, bad := range [][]byte{damaged, state[:i]} {
			if err := p.UnmarshalBinary(bad); !errors.Is(err, ErrCorruptState) {
				t.Fatalf("byte %d: got %v", i, err)
			}
		}
	}
	newer := slices.Clone(state[:len(state)-crc32.Size])
	newer[len(stateMagic)]++
	if err := p.UnmarshalBinary(sealed(newer)); !errors.Is(err, ErrNewerState) {
		t.Errorf("got %v, want ErrNewerState", err)
	}
	wantEqual(t, "state", must(p.MarshalBinary()), state)
}

func sealed(body []byte) []byte {
	return le.AppendUint32(slices.Clone(body), crc32.Checksum(body, castagnoli))
}

func FuzzUnmarshalBinary(f *testing.F) {
	p, rest := busyParser()
	state := must(p.MarshalBinary())
	f.Add(state[:len(state)-crc32.Size])
	buf := appendRun(rest, 3, make([]uint64, 30)...)
	f.Fuzz(func(t *testing.T, body []byte) {
		var p Parser
		if p.UnmarshalBinary(sealed(body)) != nil {
			return
		}
		twin := restored(t, &p)
		got, want := NewColumns(64), NewColumns(64)
		_, err := p.Parse(want, buf)
		_, again := twin.Parse(got, buf)
		wantEqual(t, "error", again, err)
		wantEqual(t, "rows", got, want)
	})
}

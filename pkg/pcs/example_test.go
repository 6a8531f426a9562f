package pcs_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/wavelake/wavelake/pkg/pcs"
)

// buffer stands in for what a gfx942 GPU and its runtime deliver: a dispatch and
// three samples, one of them invalid.
func buffer() []byte {
	dispatch := pcs.Dispatch{Doorbell: 8, QueueSize: 1024, WriteIndex: 5, ID: 42}
	buf := pcs.AppendDispatch(nil, dispatch)
	buf = pcs.AppendUpcoming(buf, 0, pcs.Stochastic, 3)
	for _, sample := range []pcs.Sample{
		{PC: 0x7f0000001a00, Key: dispatch.Key(), StallReason: pcs.StallWaitcnt},
		{Invalid: true},
		{PC: 0x7f0000001a48, Key: dispatch.Key(), StallReason: pcs.StallBarrierWait},
	} {
		buf = pcs.AppendSample(buf, pcs.GFX9, pcs.Stochastic, &sample)
	}
	return buf
}

func Example() {
	arch, err := pcs.ArchOf("gfx942")
	if err != nil {
		log.Fatal(err)
	}
	parser := pcs.NewParser(arch)
	parser.Load(1, 0x7f0000000000, 0x4000)

	buf := buffer()
	rows := pcs.NewColumns(len(buf) / pcs.RecordSize)
	if _, err := parser.Parse(rows, buf); err != nil {
		log.Fatal(err)
	}
	for i := range rows.Len() {
		fmt.Printf("dispatch %d, code object %d+%#x: %v\n",
			rows.DispatchID[i], rows.CodeObjectID[i], rows.CodeObjectOffset[i], pcs.StallReason(rows.StallReason[i]))
	}
	fmt.Println("invalid:", parser.Invalid())
	// Output:
	// dispatch 42, code object 1+0x1a00: WAITCNT
	// dispatch 42, code object 1+0x1a48: BARRIER_WAIT
	// invalid: 1
}

// Columns of a fixed size take a buffer of any size, a piece at a time.
func ExampleParser_Parse() {
	parser, rows := pcs.NewParser(pcs.GFX9), pcs.NewColumns(1)
	for buf := buffer(); len(buf) > 0; rows.Reset() {
		n, err := parser.Parse(rows, buf)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("samples", rows.Index)
		buf = buf[n:]
	}
	// Output:
	// samples [0]
	// samples [2]
}

// A parser restored in another process still knows the dispatches that came before.
func ExampleParser_MarshalBinary() {
	buf, rows := buffer(), pcs.NewColumns(4)
	first := pcs.NewParser(pcs.GFX9)
	if _, err := first.Parse(rows, buf[:pcs.RecordSize]); err != nil {
		log.Fatal(err)
	}
	state, _ := first.MarshalBinary()

	var second pcs.Parser
	if err := second.UnmarshalBinary(state); err != nil {
		log.Fatal(err)
	}
	if _, err := second.Parse(rows, buf[pcs.RecordSize:]); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.DispatchID)
	// Output: [42 42]
}

func ExampleError() {
	rows := pcs.NewColumns(4)
	_, err := pcs.NewParser(pcs.GFX9).Parse(rows, append(buffer(), make([]byte, pcs.RecordSize)...))
	fmt.Println(rows.Len(), errors.Is(err, pcs.ErrUnknownPacket))
	fmt.Println(err)
	// Output:
	// 2 true
	// byte 320: unknown packet type 0, want 5 (samples) or 6 (dispatch)
}

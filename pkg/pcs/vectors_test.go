package pcs

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// vector is a packet stream, and the rows that AMD's parser made of it.
type vector struct {
	name    string
	packets []byte
	rows    [][]string

	Target      string
	CodeObjects []struct {
		ID   uint32
		Base uint64 `json:"load_base"`
		Size uint64 `json:"load_size"`
	} `json:"code_objects"`
	Expect struct {
		Rows, Invalid, Unattributed int
		Error                       string
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func vectors(t testing.TB) (all []*vector) {
	for _, path := range must(filepath.Glob("testdata/vectors/*.bin")) {
		stem := strings.TrimSuffix(path, ".bin")
		v := &vector{name: filepath.Base(stem), packets: must(os.ReadFile(path))}
		v.rows = must(csv.NewReader(bytes.NewReader(must(os.ReadFile(stem + ".csv")))).ReadAll())
		if err := json.Unmarshal(must(os.ReadFile(stem+".json")), v); err != nil {
			t.Fatal(err)
		}
		all = append(all, v)
	}
	if len(all) != 11 {
		t.Fatalf("found %d vectors, want 11", len(all))
	}
	return all
}

func (v *vector) parser() *Parser {
	p := NewParser(must(ArchOf(v.Target)))
	for _, object := range v.CodeObjects {
		p.Load(object.ID, object.Base, object.Size)
	}
	return p
}

// cells returns a row by the names that the vectors use.
func cells(c *Columns, i int) map[string]any {
	return map[string]any{
		"index": c.Index[i], "timestamp_ns": c.Timestamp[i], "dispatch_id": c.DispatchID[i],
		"correlation_id": c.CorrelationID[i], "external_correlation_id": c.ExternalCorrelationID[i],
		"code_object_id": c.CodeObjectID[i], "code_object_offset": c.CodeObjectOffset[i], "exec_mask": c.ExecMask[i],
		"workgroup_x": c.WorkgroupX[i], "workgroup_y": c.WorkgroupY[i], "workgroup_z": c.WorkgroupZ[i],
		"wave_in_group": c.WaveInGroup[i], "chiplet": c.Chiplet[i], "shader_engine": c.ShaderEngine[i],
		"shader_array": c.ShaderArray[i], "cu_or_wgp": c.CUOrWGP[i], "simd": c.SIMD[i], "wave_slot": c.WaveSlot[i],
		"pipe": c.Pipe[i], "workgroup_slot": c.WorkgroupSlot[i], "vm": c.VM[i], "hw_queue": c.HWQueue[i],
		"microengine": c.Microengine[i], "wave_issued": c.WaveIssued[i], "inst_type": InstType(c.InstType[i]),
		"stall_reason": StallReason(c.StallReason[i]), "dual_issue_valu": c.DualIssueVALU[i],
		"wave_count": c.WaveCount[i], "arb_issue": c.ArbIssue[i], "arb_stall": c.ArbStall[i],
	}
}

func TestVectorsGiveAMDsRowsInPiecesOfAnySize(t *testing.T) {
	for _, v := range vectors(t) {
		for _, room := range []int{1, 77, 4096} {
			t.Run(fmt.Sprint(v.name, "/", room), func(t *testing.T) { v.check(t, room) })
		}
	}
}

func (v *vector) check(t *testing.T, room int) {
	p, c := v.parser(), NewColumns(room)
	var rows, unattributed int
	var err error
	for buf := v.packets; len(buf) > 0 && err == nil; c.Reset() {
		var n int
		n, err = p.Parse(c, buf)
		buf = buf[n:]
		for i := range c.Len() {
			rows++
			got := cells(c, i)
			for j, name := range v.rows[0] {
				if want := v.rows[rows][j]; fmt.Sprint(got[name]) != want {
					t.Fatalf("row %d: %s is %v, want %s", rows, name, got[name], want)
				}
			}
			unattributed += int(bit(c.DispatchID[i] == 0))
		}
	}
	if rows != v.Expect.Rows || int(p.Invalid()) != v.Expect.Invalid || unattributed != v.Expect.Unattributed {
		t.Errorf("%d rows, %d invalid, %d unattributed; want %+v", rows, p.Invalid(), unattributed, v.Expect)
	}
	if want := map[string]error{"overrun": ErrOverrun, "unknown_packet": ErrUnknownPacket}[v.Expect.Error]; !errors.Is(err, want) {
		t.Errorf("error is %v, want %v", err, want)
	}
}

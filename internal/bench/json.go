package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/wavelake/wavelake/internal/sim"
	"github.com/wavelake/wavelake/pkg/pcs"
	"github.com/wavelake/wavelake/pkg/schema"
)

var (
	//go:embed results.json.tmpl
	resultsTemplate string
	//go:embed load.py
	loadScript string
)

// json compares the whole producer, from its start until Kafka has a rocprofv3
// file, with the one call of json.load.
func (b *bench) json(ctx context.Context) ([]figure, error) {
	path := filepath.Join(b.work, "bench_results.json")
	if err := writeResults(ctx, path, b.jsonSamples); err != nil {
		return nil, err
	}
	defer os.Remove(path)
	f := figure{what: "rocprofv3 JSON into Kafka", peerName: "Python's `json.load`", unit: "ns", target: target{least: 3}}
	for range b.runs {
		err := b.onSite(ctx, "json", func(s *site) error {
			producer, err := s.start("producer", path)
			if err != nil {
				return err
			}
			cpu, err := producer.wait()
			f.ours.add(perSample(cpu, b.jsonSamples))
			return err
		})
		if err != nil {
			return nil, err
		}
		cpu, err := loadInPython(ctx, path)
		if err != nil {
			return nil, err
		}
		f.peer.add(perSample(cpu, b.jsonSamples))
	}
	return []figure{f}, nil
}

func loadInPython(ctx context.Context, path string) (time.Duration, error) {
	cmd := exec.CommandContext(ctx, "python3", "-c", loadScript, path)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("python3: %w", err)
	}
	nanoseconds, err := strconv.ParseInt(strings.TrimSpace(string(output)), 10, 64)
	return time.Duration(nanoseconds), err
}

// results is what the template makes a rocprofv3 file of.
type results struct {
	Stream      schema.Stream
	CodeObjects []schema.CodeObject
	Kernels     []schema.Kernel
	Dispatches  []schema.Dispatch
	Samples     []resultsSample
	// Instructions has an entry for each address, by the samples' Instruction.
	Instructions []string
}

type resultsSample struct {
	sim.Row
	Instruction int
}

func writeResults(ctx context.Context, path string, samples int64) error {
	run, err := simulateResults(ctx, samples)
	if err != nil {
		return err
	}
	// rocprofv3 writes one line, with no spaces.
	oneLine := strings.NewReplacer("\n", "", "  ", "").Replace(resultsTemplate)
	layout, err := template.New("results").Funcs(template.FuncMap{"pipes": pipeFields}).Parse(oneLine)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(layout.Execute(buffered, run), buffered.Flush(), file.Close())
}

func simulateResults(ctx context.Context, samples int64) (*results, error) {
	var run results
	addresses := map[[2]uint64]int{}
	err := eachChunk(ctx, samples, func(c *schema.Chunk) error {
		run.Stream, run.Dispatches = c.Stream, append(run.Dispatches, c.Dispatches...)
		run.CodeObjects, run.Kernels = slices.Concat(run.CodeObjects, c.Meta.CodeObjects), slices.Concat(run.Kernels, c.Meta.Kernels)
		return nil
	}, func(row *sim.Row) {
		address := [2]uint64{uint64(row.CodeObjectID), row.CodeObjectOffset}
		if _, ok := addresses[address]; !ok {
			addresses[address] = len(run.Instructions)
			run.Instructions = append(run.Instructions, fmt.Sprintf("v_mov_b32_e32 v1, %#x", row.CodeObjectOffset))
		}
		run.Samples = append(run.Samples, resultsSample{*row, addresses[address]})
	})
	return &run, err
}

// pipeFields spells out an arbiter mask, a field for each pipe.
func pipeFields(state string, mask uint16) string {
	var fields strings.Builder
	for pipe := range pcs.Pipe(pcs.NumPipes) {
		fmt.Fprintf(&fields, `,"arb_state_%s_%s":%d`, state, pipe, mask>>pipe&1)
	}
	return fields.String()
}

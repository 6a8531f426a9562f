package tablefile

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/wavelake/wavelake/internal/tablefile/columnar"
	"github.com/wavelake/wavelake/pkg/pcs"
	"github.com/wavelake/wavelake/pkg/schema"
)

// How many distinct values a column's dictionary may have in a row group.
const (
	// Values that rise are smaller as deltas.
	rising = 0
	// Ids that rise are too, unless they are few.
	fewIDs = 256
	// Values that recur in any order are smaller in a dictionary.
	recurring = 1 << 15
)

type columns = pcs.Columns

// sampleSources says where each column of [schema.Samples] comes from. The
// stream's id and the weight are not in a batch's columns, and have none.
var sampleSources = inTableOrder(schema.Samples, map[string]sampleSource{
	"stream_id":               nil,
	"weight":                  nil,
	"sample_index":            integers(rising, nil, func(c *columns) *[]uint64 { return &c.Index }),
	"timestamp_ns":            integers(rising, nil, func(c *columns) *[]uint64 { return &c.Timestamp }),
	"cycle":                   integers(rising, nil, func(c *columns) *[]uint64 { return &c.Timestamp }),
	"dispatch_id":             integers(fewIDs, attributed, func(c *columns) *[]uint64 { return &c.DispatchID }),
	"correlation_id":          integers(fewIDs, attributed, func(c *columns) *[]uint64 { return &c.CorrelationID }),
	"external_correlation_id": integers(fewIDs, attributed, func(c *columns) *[]uint64 { return &c.ExternalCorrelationID }),
	"kernel_id":               integers(recurring, hasKernel, func(c *columns) *[]uint32 { return &c.Tag }),
	"code_object_id":          integers(recurring, resolved, func(c *columns) *[]uint32 { return &c.CodeObjectID }),
	"code_object_offset":      integers(recurring, nil, func(c *columns) *[]uint64 { return &c.CodeObjectOffset }),
	"exec_mask":               integers(recurring, nil, func(c *columns) *[]uint64 { return &c.ExecMask }),
	"workgroup_x":             integers(fewIDs, nil, func(c *columns) *[]uint32 { return &c.WorkgroupX }),
	"workgroup_y":             integers(fewIDs, nil, func(c *columns) *[]uint32 { return &c.WorkgroupY }),
	"workgroup_z":             integers(fewIDs, nil, func(c *columns) *[]uint32 { return &c.WorkgroupZ }),
	"wave_in_group":           small(nil, func(c *columns) *[]uint8 { return &c.WaveInGroup }),
	"chiplet":                 small(nil, func(c *columns) *[]uint8 { return &c.Chiplet }),
	"shader_engine":           small(nil, func(c *columns) *[]uint8 { return &c.ShaderEngine }),
	"shader_array":            small(nil, func(c *columns) *[]uint8 { return &c.ShaderArray }),
	"cu_or_wgp":               small(nil, func(c *columns) *[]uint8 { return &c.CUOrWGP }),
	"simd":                    small(nil, func(c *columns) *[]uint8 { return &c.SIMD }),
	"wave_slot":               small(nil, func(c *columns) *[]uint8 { return &c.WaveSlot }),
	"pipe":                    small(nil, func(c *columns) *[]uint8 { return &c.Pipe }),
	"workgroup_slot":          small(nil, func(c *columns) *[]uint8 { return &c.WorkgroupSlot }),
	"vm":                      small(nil, func(c *columns) *[]uint8 { return &c.VM }),
	"hw_queue":                small(nil, func(c *columns) *[]uint8 { return &c.HWQueue }),
	"microengine":             small(nil, func(c *columns) *[]uint8 { return &c.Microengine }),
	"wave_issued":             small(nil, func(c *columns) *[]uint8 { return &c.WaveIssued }),
	"inst_type":               small(instTypeName, func(c *columns) *[]uint8 { return &c.InstType }),
	"stall_reason":            small(stallReasonName, func(c *columns) *[]uint8 { return &c.StallReason }),
	"dual_issue_valu":         small(nil, func(c *columns) *[]uint8 { return &c.DualIssueVALU }),
	"wave_count":              small(nil, func(c *columns) *[]uint8 { return &c.WaveCount }),
	"arb_issue":               integers(recurring, nil, func(c *columns) *[]uint16 { return &c.ArbIssue }),
	"arb_stall":               integers(recurring, nil, func(c *columns) *[]uint16 { return &c.ArbStall }),
	"load_count":              small(nil, func(c *columns) *[]uint8 { return &c.LoadCount }),
	"store_count":             small(nil, func(c *columns) *[]uint8 { return &c.StoreCount }),
	"bvh_count":               small(nil, func(c *columns) *[]uint8 { return &c.BVHCount }),
	"sample_count":            small(nil, func(c *columns) *[]uint8 { return &c.SampleCount }),
	"ds_count":                small(nil, func(c *columns) *[]uint8 { return &c.DSCount }),
	"km_count":                small(nil, func(c *columns) *[]uint8 { return &c.KMCount }),
	"lock_error":              small(nil, func(c *columns) *[]uint8 { return &c.LockError }),
	"async_count":             small(nil, func(c *columns) *[]uint8 { return &c.AsyncCount }),
	"tensor_count":            small(nil, func(c *columns) *[]uint8 { return &c.TensorCount }),
	"xnack_count":             small(nil, func(c *columns) *[]uint8 { return &c.XnackCount }),
})

func instTypeName(value int64) string    { return pcs.InstType(value).String() }
func stallReasonName(value int64) string { return pcs.StallReason(value).String() }

func attributed(s *scratch, c *columns) []uint8 { return nonZero(s, c.DispatchID) }
func hasKernel(s *scratch, c *columns) []uint8  { return nonZero(s, c.Tag) }
func resolved(s *scratch, c *columns) []uint8   { return nonZero(s, c.CodeObjectID) }

func nonZero[T columnar.Integer](s *scratch, ids []T) []uint8 {
	present := resize(s.present, len(ids))
	for i, id := range ids {
		present[i] = bit(id != 0)
	}
	s.present = present
	return present
}

// samplesFile is a commit's samples file, and the rows that wait to go into it.
type samplesFile struct {
	file   *columnar.File
	filled []bool // whether the stream has each column
	weight uint32 // of the waiting rows

	waiting      *columns
	waitingRows  int
	waitingBytes int
}

func newSamplesFile(id schema.StreamID, stream *schema.Stream) *samplesFile {
	f := &samplesFile{file: columnar.NewFile(schema.Samples), filled: make([]bool, len(sampleSources))}
	for i, source := range sampleSources {
		f.filled[i] = stream.Has(schema.Samples.Columns[i])
		if source != nil {
			source.prepare(&f.file.Columns[i])
		}
	}
	f.file.Columns[samplePlaces["stream_id"]].Text = fixedText(id.String())
	return f
}

var samplePlaces = places(schema.Samples)

func (f *samplesFile) has(name string) bool { return f.filled[samplePlaces[name]] }

// needs reports whether column i is read from a batch. The ids that mark a
// sample as unattributed or unresolved are read even if they are not stored.
func (f *samplesFile) needs(i int) bool {
	name := schema.Samples.Columns[i].Name
	return sampleSources[i] != nil && (f.filled[i] || name == "dispatch_id" || name == "code_object_id")
}

func (f *samplesFile) check(rows *columns) error {
	for i, source := range sampleSources {
		if f.needs(i) && source.len(rows) != rows.Len() {
			return fmt.Errorf("batch of %d samples has %d values of %s", rows.Len(), source.len(rows), schema.Samples.Columns[i].Name)
		}
	}
	return nil
}

func (f *samplesFile) hold(rows *columns, from int) {
	if f.waiting == nil {
		f.waiting = new(columns)
	}
	f.waitingRows += rows.Len() - from
	f.waitingBytes = int(unsafe.Sizeof(columns{}))
	for i, source := range sampleSources {
		if f.needs(i) {
			f.waitingBytes += source.append(f.waiting, rows, from)
		}
	}
}

func (f *samplesFile) release() { f.waiting, f.waitingRows, f.waitingBytes = nil, 0, 0 }

func (f *samplesFile) encode(s *scratch, rows *columns, n int) {
	for i, source := range sampleSources {
		column := &f.file.Columns[i]
		switch {
		case source == nil:
		case f.filled[i]:
			source.put(column, s, rows)
		default:
			column.PutNulls(n)
		}
	}
	f.file.Columns[samplePlaces["stream_id"]].PutRepeated(&s.Scratch, 0, n)
	f.file.Columns[samplePlaces["weight"]].PutRepeated(&s.Scratch, int64(f.weight), n)
	f.file.EndRows(&s.Scratch, n)
}

// withZeros returns rows with zeros in the columns that the stream lacks.
func (f *samplesFile) withZeros(s *scratch, rows *columns, n int) *columns {
	s.rows = *rows
	s.zeros = resize(s.zeros, n)
	for i, source := range sampleSources {
		if source != nil && !f.filled[i] {
			source.zero(&s.rows, s.zeros)
		}
	}
	return &s.rows
}

func (f *samplesFile) memory() int {
	if f == nil {
		return 0
	}
	return f.file.Memory() + f.waitingBytes
}

// sampleSource is a slice of [pcs.Columns], and the way to store it.
type sampleSource interface {
	prepare(*columnar.Column)
	put(*columnar.Column, *scratch, *columns)
	len(*columns) int
	// append copies values, and returns the bytes that dst then holds.
	append(dst, src *columns, from int) int
	// zero points the slice at as many zeros as it is given.
	zero(c *columns, zeros []uint64)
}

type slice[T columnar.Integer] func(*columns) *[]T

func (f slice[T]) len(c *columns) int { return len(*f(c)) }

func (f slice[T]) append(dst, src *columns, from int) int {
	values := f(dst)
	*values = append(*values, (*f(src))[from:]...)
	return cap(*values) * int(unsafe.Sizeof(T(0)))
}

func (f slice[T]) zero(c *columns, zeros []uint64) {
	*f(c) = unsafe.Slice((*T)(unsafe.Pointer(&zeros[0])), len(zeros))
}

type integerSource[T columnar.Integer] struct {
	slice[T]
	limit   int
	present func(*scratch, *columns) []uint8
}

func integers[T columnar.Integer](limit int, present func(*scratch, *columns) []uint8, values slice[T]) sampleSource {
	return integerSource[T]{values, limit, present}
}

func (f integerSource[T]) prepare(c *columnar.Column) { c.DictionaryLimit = f.limit }

func (f integerSource[T]) put(c *columnar.Column, s *scratch, rows *columns) {
	var present []uint8
	if f.present != nil {
		present = f.present(s, rows)
	}
	columnar.Put(c, &s.Scratch, *f.slice(rows), present)
}

type smallSource struct {
	slice[uint8]
	text func(int64) string
}

func small(text func(int64) string, values slice[uint8]) sampleSource {
	return smallSource{values, text}
}

func (f smallSource) prepare(c *columnar.Column) { c.Text = f.text }

func (f smallSource) put(c *columnar.Column, s *scratch, rows *columns) {
	c.PutBytes(&s.Scratch, *f.slice(rows), nil)
}

// inTableOrder returns a source for each of a table's columns. It panics at
// start-up if a column has been added to the table and not here.
func inTableOrder[S any](table *schema.Table, sources map[string]S) []S {
	ordered := make([]S, len(table.Columns))
	for i, column := range table.Columns {
		source, ok := sources[column.Name]
		if !ok {
			panic("tablefile: no source for " + table.Name + "." + column.Name)
		}
		ordered[i] = source
	}
	return ordered
}

func places(table *schema.Table) map[string]int {
	byName := make(map[string]int, len(table.Columns))
	for i, column := range table.Columns {
		byName[column.Name] = i
	}
	return byName
}

func fixedText(text string) func(int64) string { return func(int64) string { return text } }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

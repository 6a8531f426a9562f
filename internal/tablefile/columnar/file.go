// Package columnar writes flat Parquet files from slices of integers, a column
// at a time. parquet-go supplies the footer, the bit packer and the delta
// encoder; its own writer is left out because it is several times slower and
// holds large buffers for every open file.
package columnar

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wavelake/wavelake/pkg/schema"
)

const (
	magic     = "PAR1"
	createdBy = "wavelake version 1"
	// A reader gives each row group to one thread, and each has its own dictionaries.
	rowGroupRows = 1 << 18
)

// File is a Parquet file under construction, in memory. Every column is optional.
type File struct {
	// Columns are those of the table, in its order.
	Columns []Column

	table  *schema.Table
	groups []format.RowGroup
	pages  [][]byte // of the finished row groups, in the file's order
	size   int64    // of the magic and those pages
	rows   int64    // in the open row group
}

// NewFile returns an empty file for a table with no map or list.
func NewFile(table *schema.Table) *File {
	f := &File{table: table, Columns: make([]Column, len(table.Columns)), size: int64(len(magic))}
	for i, column := range table.Columns {
		f.Columns[i].kind = column.Type
	}
	return f
}

// EndRows says that every column has been given n more rows.
func (f *File) EndRows(s *Scratch, n int) {
	if f.rows += int64(n); f.rows >= rowGroupRows {
		f.endRowGroup(s, false)
	}
}

// Memory returns the bytes that f holds.
func (f *File) Memory() int {
	perColumn := int(unsafe.Sizeof(Column{})) + len(f.groups)*int(unsafe.Sizeof(format.ColumnChunk{}))
	held := int(f.size) + len(f.Columns)*perColumn
	for i := range f.Columns {
		held += f.Columns[i].memory()
	}
	return held
}

func (f *File) endRowGroup(s *Scratch, last bool) {
	group := format.RowGroup{NumRows: f.rows, FileOffset: f.size, Ordinal: int16(len(f.groups))}
	group.Columns = make([]format.ColumnChunk, len(f.Columns))
	for i := range f.Columns {
		meta := &group.Columns[i].MetaData
		f.pages = f.Columns[i].endChunk(s, f.pages, meta, f.size, last)
		meta.PathInSchema = []string{f.table.Columns[i].Name}
		meta.NumValues = f.rows
		f.size += meta.TotalCompressedSize
		group.TotalByteSize += meta.TotalUncompressedSize
	}
	group.TotalCompressedSize = f.size - group.FileOffset
	f.groups, f.rows = append(f.groups, group), 0
}

// Finish returns the file's bytes, with metadata in its footer.
func (f *File) Finish(s *Scratch, metadata ...format.KeyValue) ([]byte, error) {
	if f.rows > 0 {
		f.endRowGroup(s, true)
	}
	footer := format.FileMetaData{Version: 2, CreatedBy: createdBy, RowGroups: f.groups, KeyValueMetadata: metadata}
	for _, group := range f.groups {
		footer.NumRows += group.NumRows
	}
	footer.Schema = make([]format.SchemaElement, 1, 1+len(f.Columns))
	footer.Schema[0] = format.SchemaElement{Name: f.table.Name, NumChildren: thrift.New(int32(len(f.Columns)))}
	for _, column := range f.table.Columns {
		footer.Schema = append(footer.Schema, schemaElement(column))
		footer.ColumnOrders = append(footer.ColumnOrders, *leafTypes[column.Type].ColumnOrder())
	}
	tail, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	if err != nil {
		return nil, fmt.Errorf("encode the footer of %s: %w", f.table.Name, err)
	}
	tail = append(binary.LittleEndian.AppendUint32(tail, uint32(len(tail))), magic...)
	return bytes.Join(append(append([][]byte{[]byte(magic)}, f.pages...), tail), nil), nil
}

var leafTypes = map[schema.Type]parquet.Type{
	schema.Bool:     parquet.BooleanType,
	schema.Int32:    parquet.Int32Type,
	schema.Int64:    parquet.Int64Type,
	schema.Double:   parquet.DoubleType,
	schema.Text:     parquet.String().Type(),
	schema.WallTime: parquet.Timestamp(parquet.Microsecond).Type(),
}

func schemaElement(column schema.Column) format.SchemaElement {
	leaf := leafTypes[column.Type]
	element := format.SchemaElement{
		Name:           column.Name,
		Type:           thrift.New(*leaf.PhysicalType()),
		RepetitionType: thrift.New(format.Optional),
	}
	if column.Type == schema.Text || column.Type == schema.WallTime {
		element.LogicalType = *leaf.LogicalType()
		element.ConvertedType = thrift.New(*leaf.ConvertedType())
	}
	return element
}

// Package parquet reads and writes Parquet files a column at a time. The metadata's
// structures, bit packing and compression come from libraries; pages go straight to and from vectors.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 4 + len(magic)
	maxFooterBytes = 256 << 20
	maxRows        = 1<<40 - 1 // what a flow.Origin can number
)

// metadata is format.FileMetaData with its lists left encoded.
type metadata struct {
	Version      int32                 `thrift:"1,required"`
	Schema       thrift.Slice[encoded] `thrift:"2,required"`
	Rows         int64                 `thrift:"3,required"`
	Groups       thrift.Slice[encoded] `thrift:"4,required"`
	Notes        thrift.Slice[encoded] `thrift:"5,optional"`
	CreatedBy    string                `thrift:"6,optional"`
	ColumnOrders thrift.Slice[encoded] `thrift:"7,optional"`
	Encryption   encoded               `thrift:"8,optional"`
}

// footer is what a file says of itself.
type footer struct {
	metadata
	start     int64 // where the pages end
	columns   []fileColumn
	leaves    int     // chunks in each row group
	groupRows []int64 // of each row group
}

// fileColumn is one of a file's outermost columns.
type fileColumn struct {
	format.SchemaElement
	leaf   int // its chunk's place in a row group
	nested bool
}

func (c *fileColumn) optional() bool { return c.RepetitionType.V == format.Optional }

// damage is a sign that a file is not as it was written.
type damage string

func (d damage) Error() string { return "the file is damaged: " + string(d) }

func damaged(what string, args ...any) error { return damage(fmt.Sprintf(what, args...)) }

// readFooter reads that of an open file.
func readFooter(f *tabular.File) (*footer, error) {
	var head [len(magic)]byte
	var trailer [trailerBytes]byte
	if f.Size == 0 {
		return nil, fmt.Errorf("%s is empty, but a Parquet file has a footer even with no rows", f.Name)
	}
	if err := f.Fill(head[:min(int64(len(head)), f.Size)], 0); err != nil {
		return nil, err
	}
	if f.Size >= int64(len(head)+trailerBytes) {
		if err := f.Fill(trailer[:], f.Size-int64(trailerBytes)); err != nil {
			return nil, err
		}
	}
	size := int64(binary.LittleEndian.Uint32(trailer[:]))
	t := &footer{start: f.Size - int64(trailerBytes) - size}
	switch {
	case string(head[:]) == encryptedMagic:
		return nil, fmt.Errorf("%s: %w", f.Name, errEncrypted)
	case string(head[:]) != magic:
		return nil, fmt.Errorf(`%s is not a Parquet file, which would start with %s; if it is text, write format = "delimited"`, f.Name, magic)
	case string(trailer[4:]) != magic:
		return nil, fmt.Errorf("%s has no Parquet footer: it was cut short, or is still being written", f.Name)
	case t.start < int64(len(magic)):
		return nil, fmt.Errorf("%s: %w", f.Name, damage("its footer would be longer than it is"))
	case size > maxFooterBytes:
		return nil, fmt.Errorf("%s: its footer is over 256 MiB, the limit", f.Name)
	}
	data := make([]byte, size)
	if err := f.Fill(data, t.start); err != nil {
		return nil, err
	}
	if err := t.parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return t, nil
}

var errEncrypted = errors.New("encrypted Parquet files are not supported; decrypt it first")

const unreadableFooter = damage("its footer cannot be read")

func (t *footer) parse(data []byte) error {
	if _, err := unmarshal(data, &t.metadata); err != nil {
		return unreadableFooter
	}
	if t.Encryption != nil {
		return errEncrypted
	}
	var total int64
	for _, group := range t.Groups {
		var count struct {
			Rows int64 `thrift:"3,required"`
		}
		if _, err := unmarshal(group, &count); err != nil || count.Rows < 0 || count.Rows > maxRows-total {
			return unreadableFooter
		}
		t.groupRows, total = append(t.groupRows, count.Rows), total+count.Rows
	}
	if t.Rows != total && t.Rows != 0 { // some writers leave it at zero
		return damaged("its footer counts %d rows, but its row groups have %d", t.Rows, total)
	}
	t.Rows = total
	return t.parseSchema()
}

// parseSchema walks the tree of columns, which is stored depth first.
func (t *footer) parseSchema() error {
	var outermost, within int64 // elements yet to come
	for i, data := range t.Schema {
		var element format.SchemaElement
		if _, err := unmarshal(data, &element); err != nil || element.NumChildren.V < 0 {
			return unreadableFooter
		}
		children := int64(element.NumChildren.V)
		switch {
		case i == 0:
			outermost = children
			continue
		case within > 0:
			within--
		default:
			outermost--
			t.columns = append(t.columns, fileColumn{element, t.leaves, children > 0 || element.RepetitionType.V == format.Repeated})
		}
		if within += children; children == 0 {
			t.leaves++
		}
	}
	if outermost != 0 || within != 0 {
		return unreadableFooter
	}
	return nil
}

func (t *footer) names() (names []string) {
	for _, column := range t.columns {
		names = append(names, column.Name)
	}
	return names
}

// group returns a row group's metadata.
func (t *footer) group(index int) (*format.RowGroup, error) {
	var group format.RowGroup
	if _, err := unmarshal(t.Groups[index], &group); err != nil || len(group.Columns) != t.leaves {
		return nil, unreadableFooter
	}
	return &group, nil
}

// writeTo ends a file.
func (m *metadata) writeTo(out io.Writer) error {
	data, err := marshal(m)
	if err != nil {
		return err
	}
	if len(data) > maxFooterBytes || len(m.Groups) > maxListItems {
		return errors.New("the file would have more row groups than can be read back; write several files, or raise --memory to make the groups larger")
	}
	_, err = out.Write(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...))
	return err
}

// HasRows reports whether a file holds rows, or anything that is not Parquet.
func HasRows(f *tabular.File) bool {
	if f.OpenFor(files.Scattered) != nil {
		return true
	}
	defer f.Close()
	t, err := readFooter(f)
	return f.Size > 0 && (err != nil || t.Rows > 0)
}

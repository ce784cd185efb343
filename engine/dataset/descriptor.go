// Package dataset stores rows between jobs: data sets, file sets and lookup file sets.
//
// A set is a descriptor, and a folder of files that never change. Each write adds a segment, with a part for each partition.
// A part is a series of stripes, and a segment lists its stripes in the order of their rows. Replacing the descriptor is the commit.
package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// Version is that of the descriptor and of all that it names.
const Version = 1

const maxDescriptorBytes = 64 << 20

// Descriptor is the file that a job names.
type Descriptor struct {
	Version int `json:"partita_set_version"`
	Layout
	Rows     int64     `json:"rows"`
	Segments []Segment `json:"segments"`
	Index    *File     `json:"index,omitempty"` // of a lookup file set, unless its table did not fit in memory
}

// Segment is the rows of one write.
type Segment struct {
	Parts   []Part `json:"parts"`
	Stripes File   `json:"stripes"`
}

// File is a file in the set's folder.
type File struct {
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	Checksum uint64 `json:"checksum,string"` // XXH3; for a part, of the set's columns and of what is not in a stripe
}

// Part is the rows that one partition wrote.
type Part struct {
	File
	Rows  int64 `json:"rows"`
	Start int64 `json:"start"` // of its first stripe
}

// Folder returns where a set's files are, given its descriptor's path with links followed.
func Folder(path string) string { return path + ".parts" }

// IsOwn reports whether a file of a set's folder has a name that a writer gives.
func IsOwn(name string) bool { return ownName().MatchString(name) }

var ownName = lazy.Regexp(`^[A-Z2-7]{12}(-\d{4}\.(arrow|csv)|\.stripes|\.index)$`)

// Files returns all that the descriptor names.
func (d *Descriptor) Files() (all []File) {
	for _, segment := range d.Segments {
		for _, part := range segment.Parts {
			all = append(all, part.File)
		}
		all = append(all, segment.Stripes)
	}
	if d.Index != nil {
		all = append(all, *d.Index)
	}
	return all
}

// Encode returns the descriptor's file.
func (d *Descriptor) Encode() ([]byte, error) {
	text, err := json.MarshalIndent(d, "", " ")
	if !d.sound() {
		return nil, fmt.Errorf("%w: its descriptor could not be read back", flow.ErrBug)
	} else if len(text) >= maxDescriptorBytes {
		return nil, errors.New("its descriptor would be over 64 MiB; rewrite it with a job, which leaves one segment")
	}
	return append(text, '\n'), err
}

// ErrForeign says that a file is no descriptor.
var ErrForeign = errors.New("it is not a data set or file set that Partita wrote; DataStage's own must first be exported to a file")

// ErrLater marks a descriptor of a version after this one.
var ErrLater = errors.New("a later Partita wrote")

func parse(text []byte) (*Descriptor, error) {
	var head struct {
		Version int `json:"partita_set_version"`
	}
	if json.Unmarshal(text, &head) != nil || head.Version < 1 {
		return nil, ErrForeign
	} else if head.Version > Version {
		return nil, fmt.Errorf("it has format %d, which %w; this one reads up to %d", head.Version, ErrLater, Version)
	}
	d := &Descriptor{}
	if json.Unmarshal(text, d) != nil || !d.sound() {
		return nil, errors.New("its descriptor is damaged")
	}
	return d, nil
}

func (d *Descriptor) sound() bool {
	rows := int64(0)
	for _, segment := range d.Segments {
		for _, part := range segment.Parts {
			if rows += part.Rows; part.Start < 0 || part.Start > part.Bytes {
				return false
			}
		}
	}
	return rows == d.Rows && len(d.Columns) > 0 && slices.Contains([]Kind{Data, Files, Lookup}, d.Kind) && (d.Lookup != nil) == (d.Kind == Lookup) &&
		!slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Type().Kind == schema.Null }) &&
		!slices.ContainsFunc(d.Files(), func(f File) bool { return !IsOwn(f.Name) })
}

func readDescriptor(path string) (_ *Descriptor, text []byte, _ error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxDescriptorBytes) {
		return nil, nil, ErrForeign
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, files.Cause(err)
	}
	defer func() { _ = file.Close() }()
	if text, err = io.ReadAll(file); err != nil {
		return nil, nil, files.Cause(err)
	}
	d, err := parse(text)
	return d, text, err
}

// Describe returns the descriptor at a path. Its error does not name the file.
func Describe(path string) (*Descriptor, error) {
	d, _, err := readDescriptor(path)
	return d, err
}

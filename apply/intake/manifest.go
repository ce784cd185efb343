package intake

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// manifest is what a sender says that a delivery holds.
type manifest struct {
	shelf   Shelf
	name    string
	entries map[string]entry // by the file's place
	order   []entry
}

type entry struct {
	name, path string // as it is listed, and as a job would name it
	sha256     string
	rows       int64
}

var (
	manifestFields = []schema.Field{{Name: "file", Type: schema.Of(schema.String)}, {Name: "sha256", Type: schema.Of(schema.String)}, {Name: "rows", Type: schema.Of(schema.Int64)}}
	sha256Digits   = lazy.Regexp(`^[0-9a-f]{64}$`)
)

// readManifest takes the files' names as relative to its own folder.
func readManifest(ctx context.Context, shelf Shelf, name string) (*manifest, error) {
	m := &manifest{shelf: shelf, name: name, entries: map[string]entry{}}
	listed, err := shelf.List(ctx, name)
	for i := 0; i < len(listed) && err == nil; i++ {
		err = delimited.EachRow(ctx, listed[i], manifestFields, m.add)
	}
	if err != nil {
		return nil, fmt.Errorf("the manifest: %w", err)
	}
	return m, nil
}

func (m *manifest) add(row []schema.Value) error {
	e := entry{name: strings.TrimSpace(row[0].Text), sha256: strings.ToLower(strings.TrimSpace(row[1].Text)), rows: row[2].Int.Int64()}
	if e.path = files.Resolve(filepath.Dir(m.name), e.name); m.shelf.Store != nil {
		e.path = filepath.ToSlash(e.path)
	}
	place := m.shelf.locate(e.path)
	if _, again := m.entries[place]; again {
		return fmt.Errorf("%s lists %s twice", m.name, e.name)
	} else if !sha256Digits().MatchString(e.sha256) {
		return fmt.Errorf("%s: the sha256 of %s is not 64 hexadecimal digits", m.name, e.name)
	}
	m.entries[place], m.order = e, append(m.order, e)
	return nil
}

// check returns how many rows some files should have. Others that are listed, for other sources, need only be there.
func (m *manifest) check(ctx context.Context, found []ledger.InputFile) (rows int64, _ error) {
	var faults []error
	read := map[string]bool{}
	for _, f := range found {
		read[m.shelf.locate(f.Name)] = true
	}
	for _, e := range m.order {
		if read[m.shelf.locate(e.path)] {
			continue
		} else if there, err := m.shelf.has(ctx, e.path); err != nil {
			return 0, fmt.Errorf("%s lists %s: %w", m.name, e.name, err)
		} else if !there {
			faults = append(faults, fmt.Errorf("%s has not arrived", e.name))
		}
	}
	for _, f := range found {
		e, listed := m.entries[m.shelf.locate(f.Name)]
		if rows += e.rows; !listed {
			faults = append(faults, fmt.Errorf("%s is not listed", f.Name))
		} else if e.sha256 != f.SHA256 {
			faults = append(faults, fmt.Errorf("%s is incomplete or altered: its SHA-256 is %s", f.Name, f.SHA256))
		}
	}
	if faults != nil {
		return 0, fmt.Errorf("the delivery is not the one that %s lists:\n%w", m.name, errors.Join(firstFew(faults)...))
	}
	return rows, nil
}

func firstFew(faults []error) []error {
	const shown = 20
	if len(faults) <= shown {
		return faults
	}
	return append(faults[:shown], fmt.Errorf("and %d more", len(faults)-shown))
}

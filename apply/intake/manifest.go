package intake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/schema"
)

// manifest is what a sender says that a delivery holds.
type manifest struct {
	name, path string
	entries    map[string]entry // by the file's path
	order      []string
}

type entry struct {
	name, sha256 string
	rows         int64
}

var (
	manifestFields = []schema.Field{{Name: "file", Type: schema.Of(schema.String)}, {Name: "sha256", Type: schema.Of(schema.String)}, {Name: "rows", Type: schema.Of(schema.Int64)}}
	sha256Digits   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// readManifest takes the files' names as relative to its own folder.
func readManifest(ctx context.Context, root, name string) (*manifest, error) {
	m := &manifest{name: name, path: files.Resolve(root, name), entries: map[string]entry{}}
	err := delimited.EachRow(ctx, root, name, manifestFields, func(row []schema.Value) error {
		e := entry{strings.TrimSpace(row[0].Text), strings.ToLower(strings.TrimSpace(row[1].Text)), row[2].Int.Int64()}
		path := files.Resolve(filepath.Dir(m.path), e.name)
		if _, again := m.entries[path]; again {
			return fmt.Errorf("%s lists %s twice", name, e.name)
		} else if !sha256Digits.MatchString(e.sha256) {
			return fmt.Errorf("%s: the sha256 of %s is not 64 hexadecimal digits", name, e.name)
		}
		m.entries[path], m.order = e, append(m.order, path)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the manifest: %w", err)
	}
	return m, nil
}

// check returns how many rows some files should have. Others that are listed, for other sources, need only be there.
func (m *manifest) check(root string, found []ledger.InputFile) (rows int64, _ error) {
	var faults []error
	for _, path := range m.order {
		if _, err := os.Stat(path); err != nil {
			faults = append(faults, fmt.Errorf("%s has not arrived", m.entries[path].name))
		}
	}
	for _, f := range found {
		e, listed := m.entries[files.Resolve(root, f.Name)]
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

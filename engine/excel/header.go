package excel

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/partita-etl/partita/engine/tabular"
)

// MaxTitleRows is the most that may stand above the header and show something.
const MaxTitleRows = 19

// Names returns what the row shows in each column, and in how many it shows anything.
func (r *Row) Names() (names []string, filled int) {
	for _, c := range r.Cells {
		if c.shows() {
			names = append(names, make([]string, c.Column+1-len(names))...)
			names[c.Column], filled = string(bytes.TrimSpace(c.Text)), filled+1
		}
	}
	return names, filled
}

// findHeader moves to the first row that names every field, and returns their columns.
func (s *Sheet) findHeader(fields []tabular.Field) ([]int, error) {
	best, fewest, widestTitle := errors.New("it is empty, but it should have a header"), len(fields)+1, 0
	for range MaxTitleRows + 1 {
		if more, err := s.Next(); err != nil {
			return nil, err
		} else if !more {
			break
		}
		names, filled := s.Row.Names()
		columns, err := tabular.PlaceFields(fields, names, fmt.Sprintf("row %d", s.Row.Number))
		// A row above that is as full as this one may be data, which must not be passed over.
		if err == nil && filled > widestTitle {
			return columns, nil
		}
		lacking := 0
		if missing, ok := errors.AsType[*tabular.MissingError](err); ok {
			lacking = len(missing.Missing)
		} else if err == nil {
			err = fmt.Errorf("row %d looks like the header, but the rows above it look like data; remove them", s.Row.Number)
		}
		if lacking < fewest {
			best, fewest = err, lacking
		}
		widestTitle = max(widestTitle, filled)
	}
	return nil, fmt.Errorf("%s: the sheet %q: %w", s.file.Name, s.Name, best)
}

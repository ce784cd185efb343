package database

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/partita-etl/partita/schema"
)

// Selection is the rows of a table or a query.
type Selection struct {
	Table  Name           `json:"table,omitempty"`
	Exact  bool           `json:"exact,omitempty"` // its name was written in quotes
	Query  Statement      `json:"query,omitempty"`
	Fields []schema.Field `json:"fields"`
	// SplitBy, if it has a name, is a column whose range is cut into Ranges, which are read side by side.
	SplitBy schema.Field `json:"split_by"`
	Ranges  int          `json:"ranges,omitempty"`
	// ByPartition has the table's database partitions read side by side, in up to Ranges queries.
	ByPartition bool `json:"by_partition,omitempty"`
}

func (s *Selection) String() string {
	if s.Table != nil {
		return s.Table.String()
	}
	return "the query"
}

func (s *Selection) from(ctx context.Context, conn Conn) (Piece, error) {
	if s.Table == nil {
		return SQL("(\n?\n) partita_query", s.Query), nil
	}
	if slices.Equal(s.Table, s.Table.folded(conn.traits().fold)) {
		return s.Table, nil
	}
	table, _, err := findTable(ctx, conn, s.Table, s.Exact)
	return table, err
}

func (s *Selection) places(fields []schema.Field, names []string) ([]int, error) {
	return placeFields(fields, names, s.String())
}

// narrowed returns a query of just the fields, to which a condition may be added, and the database's names for some more.
func (s *Selection) narrowed(ctx context.Context, conn Conn, more ...schema.Field) (Statement, []Name, error) {
	from, names, err := s.heading(ctx, conn)
	if err != nil {
		return nil, nil, err
	}
	named := func(fields []schema.Field) (found []Name, _ error) {
		places, err := s.places(fields, names)
		for _, place := range places {
			found = append(found, Name{names[place]})
		}
		return found, err
	}
	own, ownErr := named(s.Fields)
	others, othersErr := named(more)
	return SQL("SELECT ? FROM ?", list(own), from), others, cmp.Or(ownErr, othersErr)
}

// queries returns some that between them give each row once.
func (s *Selection) queries(ctx context.Context, session *Session) (queries []Statement, _ error) {
	if s.ByPartition {
		return s.byPartition(ctx, session)
	}
	split := s.SplitBy.Name != ""
	if split {
		var err error
		if split, err = session.readsSideBySide(ctx, s); err != nil {
			return nil, err
		}
	}
	if s.Table == nil && !split {
		return []Statement{s.Query}, nil // as it is, so that its order holds
	}
	err := session.read(ctx, func(conn Conn) error {
		if !split {
			all, _, err := s.narrowed(ctx, conn)
			queries = []Statement{all}
			return err
		}
		all, keys, err := s.narrowed(ctx, conn, s.SplitBy)
		if err != nil {
			return err
		}
		ends, err := First(ctx, conn, SQL("SELECT min(?), max(?) FROM (?) partita_ends", keys[0], keys[0], all))
		if err != nil {
			return fmt.Errorf("split_by: %w", err)
		}
		queries = ranges(all, keys[0], s.cuts(ends[0], ends[1]))
		return nil
	})
	return queries, err
}

// cuts returns values that are evenly spaced between two. There are none if either is null, or will be rejected.
func (s *Selection) cuts(least, greatest string) (cuts []Arg) {
	t := s.SplitBy.Type
	low, lowProblem := schema.Parse(t, []byte(least))
	high, highProblem := schema.Parse(t, []byte(greatest))
	if lowProblem != nil || highProblem != nil {
		return nil
	}
	span := new(big.Int).Sub(high.Int.Big(), low.Int.Big())
	step, _ := schema.Parse(schema.DecimalOf(schema.MaxPrecision, 0), []byte(span.Div(span, big.NewInt(int64(s.Ranges))).String()))
	for range s.Ranges - 1 {
		low.Int = low.Int.Add(step.Int)
		cuts = append(cuts, ArgOf(t, low))
	}
	return cuts
}

// ranges leaves the first and the last open, so that no value can fall outside.
func ranges(all Statement, key Name, cuts []Arg) []Statement {
	if len(cuts) == 0 {
		return []Statement{all}
	}
	queries := []Statement{SQL("? WHERE ? < ? OR ? IS NULL", all, key, cuts[0], key)}
	for i := range cuts[1:] {
		queries = append(queries, SQL("? WHERE ? >= ? AND ? < ?", all, key, cuts[i], key, cuts[i+1]))
	}
	return append(queries, SQL("? WHERE ? >= ?", all, key, cuts[len(cuts)-1]))
}

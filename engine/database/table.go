package database

import (
	"context"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

func (n Name) folded(fold func(string) string) (name Name) {
	for _, part := range n {
		name = append(name, folded(part, fold))
	}
	return name
}

// findTable returns the table of a name or else, unless that is exact, the one that the name would mean without quotes.
// If there is neither, it returns no columns, and the name that a new table would get.
func findTable(ctx context.Context, conn Conn, name Name, exact bool) (Name, []Column, error) {
	columns, err := conn.Columns(ctx, name)
	if other := name.folded(conn.traits().fold); columns == nil && err == nil && !exact && !slices.Equal(name, other) {
		if columns, err = conn.Columns(ctx, other); columns != nil || conn.traits().foldsAll {
			name = other
		}
	}
	return name, columns, err
}

// columnsFor returns the column of each field.
func columnsFor(fields []schema.Field, all []Column, table Name) (columns []Column, _ error) {
	names := make([]string, len(all))
	for i, c := range all {
		names[i] = c.Name
	}
	places, err := placeFields(fields, names, "the table "+table.String())
	for i, place := range places {
		c := all[place]
		if c.of.irreversible != "" {
			return nil, fmt.Errorf("%s is %s, which cannot roll back a load", table, c.of.irreversible)
		}
		c.take(fields[i].Type)
		columns = append(columns, c)
	}
	return columns, err
}

func placeFields(fields []schema.Field, names []string, owner string) ([]int, error) {
	wanted := make([]tabular.Field, len(fields))
	for i, f := range fields {
		wanted[i].Field = f
	}
	return tabular.PlaceFields(wanted, names, owner)
}

// tableOf returns the statement that creates a table.
func tableOf(g grammar, fold func(string) string, table Name, fields []schema.Field, keys []int) Statement {
	var definitions []Statement
	var primary []Name
	if t := g.traits(); t.foldsAll {
		fold = t.fold
	}
	for i, f := range fields {
		key, required := slices.Contains(keys, i), ""
		if (!f.Type.Nullable || key) && !g.traits().noConstraints {
			required = " NOT NULL"
		}
		definitions = append(definitions, SQL("? "+g.typeName(f.Type, key)+required, Name{folded(f.Heading(), fold)}))
	}
	for _, key := range keys {
		primary = append(primary, Name{folded(fields[key].Heading(), fold)})
	}
	if primary != nil && !g.traits().noConstraints {
		definitions = append(definitions, SQL("PRIMARY KEY (?)", list(primary)))
	}
	return g.createTable(table, list(definitions))
}

// create makes a table in the session's transaction or, where that would commit it, beside it.
func (s *Session) create(ctx context.Context, table Name, fields []schema.Field, keys []int) error {
	if !s.writer.traits().ddlCommits {
		return s.createWithin(ctx, s.writer, table, fields, keys)
	}
	return s.makeBeside(ctx, table, tableOf(s.writer, s.Dialect().Fold, table, fields, keys))
}

// makeBeside makes a table that is missing, over a connection of its own.
func (s *Session) makeBeside(ctx context.Context, table Name, create Statement) error {
	conn, err := s.Open(ctx, s.vault)
	if err != nil {
		return err
	}
	defer conn.Close()
	if columns, err := conn.Columns(ctx, table); columns != nil || err != nil {
		return err
	}
	return makeTable(ctx, conn, table, create)
}

// makeTable succeeds too if another job has made it meanwhile.
func makeTable(ctx context.Context, conn Conn, table Name, create Statement) error {
	err := run(ctx, conn, create)
	if err != nil {
		if columns, _ := conn.Columns(ctx, table); columns != nil {
			return nil
		}
	}
	return err
}

func (s *Session) createWithin(ctx context.Context, conn Conn, table Name, fields []schema.Field, keys []int) error {
	if err := conn.Reserve(ctx, table); err != nil {
		return err
	}
	if columns, err := conn.Columns(ctx, table); columns != nil || err != nil { // another job made it meanwhile
		return err
	}
	return run(ctx, conn, tableOf(conn, s.Dialect().Fold, table, fields, keys))
}

// createAlone makes a table over a connection that has no transaction, and leaves it with none.
func (s *Session) createAlone(ctx context.Context, conn Conn, table Name, fields []schema.Field, keys []int) error {
	if conn.traits().ddlCommits {
		return makeTable(ctx, conn, table, tableOf(conn, s.Dialect().Fold, table, fields, keys))
	}
	err := conn.Begin(ctx)
	if err == nil {
		err = s.createWithin(ctx, conn, table, fields, keys)
	}
	if err == nil {
		err = conn.Commit(ctx)
	}
	return err
}

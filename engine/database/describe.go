package database

import (
	"context"
	"slices"

	"github.com/partita-etl/partita/schema"
)

// Describe returns the columns of a table or a query. Only a table's have types.
func (s *Selection) Describe(ctx context.Context, session *Session) (columns []Column, _ error) {
	err := session.read(ctx, func(conn Conn) error {
		_, names, err := s.heading(ctx, conn)
		var stored []Column
		if err == nil && s.Table != nil {
			_, stored, err = findTable(ctx, conn, s.Table, s.Exact)
		}
		for i := range stored {
			if stored[i].numeric && stored[i].Type.Kind == schema.Null { // only the database knows its digits
				stored[i].Type = schema.DecimalOf(schema.MaxPrecision, 0)
			}
		}
		for _, name := range names {
			if i := slices.IndexFunc(stored, func(c Column) bool { return c.Name == name }); i >= 0 {
				columns = append(columns, stored[i])
			} else {
				columns = append(columns, Column{Name: name})
			}
		}
		return err
	})
	return columns, err
}

// heading returns what to select from, and the names of all its columns.
func (s *Selection) heading(ctx context.Context, conn Conn) (from Piece, names []string, err error) {
	if from, err = s.from(ctx, conn); err != nil {
		return nil, nil, err
	}
	rows, err := conn.Query(ctx, SQL("SELECT * FROM ? WHERE 1 = 0", from))
	if err != nil {
		return nil, nil, err
	}
	names = rows.Names()
	rows.Next()
	return from, names, rows.Close()
}

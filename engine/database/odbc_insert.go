package database

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

// odbcInsert is a prepared INSERT of some rows, which is run for arrays of them.
type odbcInsert struct {
	*odbc.Statement
	parameters []odbc.Parameter
	kinds      []schema.Kind
	places     []int // of each parameter's value in a record
}

// groupedValues is about how many one statement has, where it has several rows.
const groupedValues = 512

func (c *odbcConn) Insert(ctx context.Context, table Name, columns []Column, records Records) error {
	group := 1
	if c.groupsRows {
		group = max(groupedValues/len(columns), 1)
	}
	grouped := records.len() - records.len()%group
	err := c.insertInGroups(ctx, table, columns, records.slice(0, grouped), group)
	if refusal := refusalIn(err); refusal != nil && refusal.Near > 0 {
		refusal.Near = (refusal.Near-1)*group + 1
	} else if err == nil {
		err = c.insertInGroups(ctx, table, columns, records.slice(grouped, records.len()), records.len()-grouped)
		if refusal := refusalIn(err); refusal != nil {
			refusal.Near = grouped + 1
		}
	}
	return err
}

func (c *odbcConn) insertInGroups(ctx context.Context, table Name, columns []Column, records Records, group int) error {
	if records.len() == 0 {
		return nil
	}
	insert, err := c.prepareInsert(ctx, table, columns, columns, group)
	if err != nil {
		return err
	}
	defer insert.Close()
	return c.classify(insert.send(records))
}

// marks lists some parameters that have no values yet.
func marks(n int) Statement { return Statement{{Text: "(?" + strings.Repeat(", ?", n-1) + ")"}} }

// prepareInsert takes the columns that a record has, and the same in the order in which they are to be named.
func (c *odbcConn) prepareInsert(ctx context.Context, table Name, columns, named []Column, group int) (*odbcInsert, error) {
	rows := list(slices.Repeat([]Statement{marks(len(named))}, group))
	text, _, _, err := c.render(SQL(cmp.Or(c.insert, "INSERT")+" INTO ? (?) VALUES ?", table, namesOf("", named), rows))
	if err != nil {
		return nil, err
	}
	insert := &odbcInsert{}
	for _, column := range named {
		place := slices.IndexFunc(columns, func(given Column) bool { return given.Name == column.Name })
		kind := columns[place].sent().Kind
		if kind == schema.TimestampTZ && c.untyped { // it stays the text that it is
			kind = schema.String
		}
		insert.places, insert.kinds = append(insert.places, place), append(insert.kinds, kind)
		insert.parameters = append(insert.parameters, c.parameter(columns[place]))
	}
	insert.parameters = slices.Repeat(insert.parameters, group)
	insert.Statement, err = c.conn.Prepare(ctx, text)
	return insert, c.classify(err)
}

func (s *odbcInsert) send(records Records) error {
	splitters := make([]recordSplitter, len(s.parameters)/len(s.places))
	row, spelled, next := make([][]byte, 0, len(s.parameters)), []byte{0}, 0
	return s.ExecuteEach(s.parameters, func() ([][]byte, error) {
		if next == records.len() {
			return nil, nil
		}
		row, spelled = row[:0], spelled[:0]
		for i := range splitters {
			values, err := splitters[i].split(records.record(next))
			if next++; len(values) != len(s.places) {
				return nil, cmp.Or(err, errDamaged)
			}
			for j, place := range s.places {
				value := values[place]
				if start := len(spelled); value != nil && respelled(s.kinds[j]) {
					spelled = odbcSpelling(spelled, s.kinds[j], value)
					value = spelled[start:]
				}
				row = append(row, value)
			}
		}
		return row, nil
	})
}

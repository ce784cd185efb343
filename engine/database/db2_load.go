package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
)

// The statement attributes of Db2's LOAD, and its modes, from sqlcli1.h.
const (
	db2UseLoad       odbc.Attribute = 2482
	db2RowsLoaded    odbc.Attribute = 2527
	db2RowsDeleted   odbc.Attribute = 2529 // afterwards, as duplicates
	db2LoadOff                      = 0
	db2LoadInsert                   = 1
	db2LoadReplace                  = 2
	db2LoadTerminate                = 4
)

func (*odbcConn) checkHanded(_ context.Context, h *handing) error {
	if len(h.columns) < len(h.all) {
		return fmt.Errorf("LOAD needs a value for each of the %d columns of %s, and is given %d", len(h.all), h.Table, len(h.columns))
	}
	return nil
}

// recoverHanded takes back a LOAD that was cut short, which leaves its table locked against any other use.
func (c *odbcConn) recoverHanded(ctx context.Context, h *handing) error {
	const loadPending = "SQL0668N"
	if _, err := c.Columns(ctx, h.Table); err == nil || !strings.Contains(err.Error(), loadPending) {
		return err
	}
	text, _, _, err := c.render(SQL("INSERT INTO ? VALUES ?", h.Table, marks(len(h.Fields))))
	if err != nil {
		return err
	}
	statement, err := c.conn.Prepare(ctx, text)
	if err != nil {
		return c.classify(err)
	}
	defer statement.Close()
	return c.classify(cmp.Or(statement.Set(db2UseLoad, db2LoadTerminate), statement.Set(db2UseLoad, db2LoadOff)))
}

// takeHanded runs LOAD, which commits by itself, and leaves out the rows that it refuses without saying which.
func (c *odbcConn) takeHanded(ctx context.Context, h *handing) error {
	if h.rows == 0 {
		return h.publish(ctx, func() error { return run(ctx, c, SQL("DELETE FROM ?", h.Table)) })
	}
	statement, err := c.prepareInsert(ctx, h.Table, h.columns, h.all, 1)
	if err != nil {
		return err
	}
	defer statement.Close()
	return h.publish(ctx, func() error {
		statement.Streams = true
		if err := statement.Set(db2UseLoad, map[Mode]int{Append: db2LoadInsert, Replace: db2LoadReplace}[h.Mode]); err != nil {
			return c.classify(err)
		}
		var loaded, deleted uint64
		err := c.classify(errors.Join(statement.Count(db2RowsLoaded, &loaded), statement.Count(db2RowsDeleted, &deleted)))
		if err == nil {
			err = h.blocks(func(block Records) error { return c.classify(statement.send(block)) })
		}
		if err == nil { // this commits, so after a failure the load is left for the next try to take back
			err = c.classify(statement.Set(db2UseLoad, db2LoadOff))
		}
		if kept := int64(loaded - deleted); err == nil && kept != h.rows {
			return h.giveUp(fmt.Errorf("LOAD has committed %d of %d rows to %s, and left out the others", kept, h.rows, h.Table))
		}
		return err
	})
}

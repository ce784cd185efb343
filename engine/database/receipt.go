package database

import (
	"context"
	"fmt"
	"time"

	"github.com/partita-etl/partita/schema"
)

// Receipt is the row that commits with a job's rows, and so proves that they are there.
type Receipt struct{ ID, Run, Step string }

var receiptFields = []schema.Field{
	{Name: "id", Type: schema.Type{Kind: schema.String, Length: 64}}, {Name: "run", Type: schema.Type{Kind: schema.String, Length: 64}},
	{Name: "step", Type: schema.Of(schema.String)}, {Name: "written_at", Type: schema.Of(schema.TimestampTZ)},
}

// makeReceipts creates the table in a transaction of its own, so that no other job waits for a load because of it.
func (s *Session) makeReceipts(ctx context.Context) (err error) {
	var columns []Column
	if s.receipts, columns, err = findTable(ctx, s.writer, s.Receipts, false); columns == nil && err == nil {
		if err := s.createAlone(ctx, s.writer, s.receipts, receiptFields, []int{0}); err != nil {
			return fmt.Errorf("cannot create the table of receipts, %s, in %s: %w", s.Receipts, s.Name, err)
		}
		columns, err = s.writer.Columns(ctx, s.receipts)
	}
	if err == nil {
		s.receiptColumns, err = columnsFor(receiptFields, columns, s.receipts)
	}
	return err
}

func addReceipt(table Name, columns []Column, r Receipt) Statement {
	now := ArgOf(schema.Of(schema.TimestampTZ), schema.IntValue(time.Now().UnixMicro()))
	return SQL("INSERT INTO ? (?) VALUES (?, ?, ?, ?)", table, namesOf("", columns), Text(r.ID), Text(r.Run), Text(r.Step), now)
}

// Claim adds a receipt to the transaction, and reports false if one of that ID has been committed.
// It waits for any other transaction that has claimed it, so the answer is final.
func (s *Session) Claim(ctx context.Context, r Receipt) (bool, error) {
	conn, err := s.Begin(ctx)
	if err != nil {
		return false, err
	}
	lookup := SQL("SELECT 1 FROM ? WHERE ? = ?", s.receipts, Name{s.receiptColumns[0].Name}, Text(r.ID))
	if conn.traits().looseKeys {
		if err := conn.Reserve(ctx, s.receipts); err != nil {
			return false, err
		}
		if found, err := First(ctx, conn, lookup); found != nil || err != nil {
			return false, err
		}
	}
	err = run(ctx, conn, addReceipt(s.receipts, s.receiptColumns, r))
	if refusalIn(err) == nil {
		return err == nil, err
	}
	// Anything else that refuses the row must not pass for a commit.
	if err := conn.Rollback(ctx); err != nil {
		return false, err
	}
	if found, err := First(ctx, conn, lookup); found != nil || err != nil {
		return false, err
	}
	return false, fmt.Errorf("%s refuses a receipt: %w", s.Receipts, err)
}

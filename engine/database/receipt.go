package database

import (
	"context"
	"fmt"
	"time"

	"github.com/partita-etl/partita/schema"
)

// Receipt is the row that commits with a job's rows, and so proves that they are there.
type Receipt struct{ ID, Run, Step string }

// makeReceipts creates the table in a transaction of its own, so that no other job waits for a load because of it.
func (s *Session) makeReceipts(ctx context.Context, conn Conn) error {
	if columns, err := conn.Columns(ctx, s.Receipts); columns != nil || err != nil {
		return err
	}
	text, moment := SQL(conn.typeName(schema.Type{Kind: schema.String, Length: 64})), SQL(conn.typeName(schema.Of(schema.TimestampTZ)))
	err := conn.Begin(ctx)
	if err == nil {
		err = conn.Reserve(ctx, s.Receipts)
	}
	if err == nil {
		err = run(ctx, conn, SQL("CREATE TABLE IF NOT EXISTS ? (id ? PRIMARY KEY, run ? NOT NULL, step ? NOT NULL, written_at ? NOT NULL)",
			s.Receipts, text, text, SQL(conn.typeName(schema.Of(schema.String))), moment), SQL("COMMIT"))
	}
	if err != nil {
		return fmt.Errorf("cannot create the table of receipts, %s, in %s: %w", s.Receipts, s.Name, err)
	}
	return nil
}

// Claim adds a receipt to the transaction, and reports false if one of that ID has been committed.
// It waits for any other transaction that has claimed it, so the answer is final.
func (s *Session) Claim(ctx context.Context, r Receipt) (bool, error) {
	conn, err := s.Begin(ctx)
	if err != nil {
		return false, err
	}
	now := ArgOf(schema.Of(schema.TimestampTZ), schema.IntValue(time.Now().UnixMicro()))
	err = run(ctx, conn, SQL("INSERT INTO ? (id, run, step, written_at) VALUES (?, ?, ?, ?)", s.Receipts, Text(r.ID), Text(r.Run), Text(r.Step), now))
	if refusalIn(err) == nil {
		return err == nil, err
	}
	// Anything else that refuses the row must not pass for a commit.
	if err := run(ctx, conn, SQL("ROLLBACK")); err != nil {
		return false, err
	}
	found, lookupErr := First(ctx, conn, SQL("SELECT 1 FROM ? WHERE id = ?", s.Receipts, Text(r.ID)))
	if found != nil || lookupErr != nil {
		return false, lookupErr
	}
	return false, fmt.Errorf("%s refuses a receipt: %w", s.Receipts, err)
}

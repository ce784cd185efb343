package database

import (
	"context"
	"errors"
	"fmt"
)

// narrower writes rows in bulk, and finds those that the database refuses by trying fewer at a time.
// The rows that are written are those that would be, one after another.
type narrower struct {
	conn Conn
	size int // of the next try; 0 is all
}

// write calls try for ranges of n rows, and refuse for each row that fails by itself.
func (w *narrower) write(ctx context.Context, n int, try func(low, high int) error, refuse func(row int, why *Refusal) error) error {
	t := w.conn.traits()
	suspect := 0 // a row before this one is thought to be bad
	for at, saved := 0, false; at < n; {
		if !saved {
			if err := w.say(ctx, t.save); err != nil {
				return err
			}
		}
		end := n
		if suspect > at {
			end = min(at+w.size, suspect)
		} else if w.size > 0 {
			end = min(at+w.size, n)
		}
		err := try(at, end)
		refusal := refusalIn(err)
		if saved = err != nil; err == nil {
			err = w.say(ctx, t.release)
		} else if refusal != nil && t.save == "" && !t.wholeStatements {
			err = errors.New(refusal.Message + "; this database cannot take back a part of a transaction, so a row that it refuses fails the job")
		} else if refusal != nil {
			if err = w.say(ctx, t.undo); err != nil {
				err = fmt.Errorf("%s, and that ended the transaction: %w", refusal.Message, err)
			}
		}
		switch tried := end - at; {
		case err != nil:
			return err
		case refusal == nil && suspect > end:
			at, w.size = end, (suspect-end+1)/2
		case refusal == nil:
			at, w.size = end, min(4*w.size, 1<<30)
		case tried == 1:
			if err := refuse(at, refusal); err != nil {
				return err
			}
			if at, suspect, w.size = end, 0, usualTry; at == n {
				return w.say(ctx, t.release)
			}
		case refusal.Near > 0 && refusal.Near <= tried:
			suspect, w.size = at+refusal.Near, max(refusal.Near-1, 1)
		default:
			suspect, w.size = end, tried/2
		}
	}
	return nil
}

// say runs a statement, if the dialect has it.
func (w *narrower) say(ctx context.Context, statement string) error {
	if statement == "" {
		return nil
	}
	return run(ctx, w.conn, SQL(statement))
}

// usualTry is how many rows follow a refusal. They cost about as much to send as a statement does.
const usualTry = 128

package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/delivery"
)

// A load that no transaction can hold is handed over. While the job runs, its rows are only checked against the table's columns, and spooled.
// The commit then delivers the spool, and may do so again after a kill.

// receiver is a Conn that takes such loads.
type receiver interface {
	// checkHanded fails, before any row has moved, if the load cannot be made.
	checkHanded(context.Context, *handing) error
	// recoverHanded clears away what a try that was cut short has left.
	recoverHanded(context.Context, *handing) error
	// takeHanded makes the load. It changes the table only within publish.
	takeHanded(context.Context, *handing) error
}

// handing is a load that is handed over.
type handing struct {
	*loader
	all []Column // of the table

	try     *delivery.Try
	rows    int64
	changed bool // the table may have been
}

func (l *Load) loaderOn(s *Session) *loader {
	return &loader{Load: *l, narrower: narrower{conn: s.writer}, session: s}
}

func (h *handing) describeAll(ctx context.Context) (err error) {
	if h.all, err = h.describe(ctx); err != nil {
		return err
	}
	return h.conn.(receiver).checkHanded(ctx, h)
}

// alone lends f a session of its own, in which each statement commits by itself.
func (s *Session) alone(ctx context.Context, f func(*Session) error) (err error) {
	other := NewSession(s.Endpoint, s.vault)
	defer other.Close()
	if other.writer, err = s.Open(ctx, s.vault); err != nil {
		return err
	}
	return f(other)
}

// rehearse returns a loader that sends nothing.
func (l *Load) rehearse(ctx context.Context, s *Session) (*loader, error) {
	h := &handing{}
	err := s.alone(ctx, func(other *Session) error {
		h.loader = l.loaderOn(other)
		return h.describeAll(ctx)
	})
	return h.loader, err
}

// finishRehearsal learns whether a replace with no rows would delete any.
func (w *loader) finishRehearsal(ctx context.Context) error {
	if w.Mode != Replace || w.spooled > 0 {
		return nil
	}
	return w.session.alone(ctx, func(other *Session) error {
		var err error
		w.Replaced, err = count(ctx, other.writer, w.replaced(w.Table))
		return err
	})
}

// replaced is the end of a query of the rows, of a table or the like, that meet the load's condition.
func (l *Load) replaced(from Piece) Statement {
	if l.Where == nil {
		return SQL("FROM ?", from)
	}
	return SQL("FROM ? WHERE (\n?\n)", from, l.Where)
}

func count(ctx context.Context, conn Conn, from Statement) (int64, error) {
	first, err := First(ctx, conn, SQL("SELECT count(*) ?", from))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.Join(first, ""), 10, 64)
}

// The bookmarks of a load that has begun to change its table, of one that has only its after left, and of one that is not to be tried again.
const publishing, published, givenUp = "publishing", "published", "given up: "

// HandOver makes the load whose spool a try has.
func (e Endpoint) HandOver(ctx context.Context, try *delivery.Try) error {
	if why, ended := strings.CutPrefix(try.Bookmark, givenUp); ended {
		return errors.New(why)
	}
	h, s := &handing{try: try}, NewSession(e, try.Vault)
	err := s.alone(ctx, func(s *Session) error { return h.deliver(ctx, s) })
	if !h.changed && try.Bookmark == "" {
		return delivery.Withdrawn(err)
	}
	return err
}

func (h *handing) deliver(ctx context.Context, s *Session) error {
	trailers, err := readTrailers(h.try.Rows)
	if err != nil || len(trailers) != 1 {
		return cmp.Or(err, errDamaged)
	}
	h.loader, h.rows = trailers[0].Load.loaderOn(s), trailers[0].Spooled
	if h.try.Bookmark != published {
		if err := h.load(ctx); err != nil || h.After == nil {
			return err
		}
		if err := h.keep(published); err != nil {
			return err
		}
	}
	if err := run(ctx, h.conn, h.After...); err != nil {
		return fmt.Errorf("after: %w", err)
	}
	return nil
}

func (h *handing) load(ctx context.Context) error {
	to := h.conn.(receiver)
	if h.try.Bookmark != "" {
		if h.Mode == Append {
			h.try.Log("the last try to add these rows to " + h.Table.String() + " was cut short; if it had ended, they will be there twice")
		}
		if err := to.recoverHanded(ctx, h); err != nil {
			return err
		}
	}
	if err := h.describeAll(ctx); err != nil {
		return err
	}
	if h.rows == 0 && h.Mode == Append {
		return h.publish(ctx, func() error { return nil })
	}
	return to.takeHanded(ctx, h)
}

// publish runs before, and then what changes the table, once the ledger knows of it.
func (h *handing) publish(ctx context.Context, change func() error) error {
	if err := h.keep(publishing); err != nil {
		return err
	}
	if err := run(ctx, h.conn, h.Before...); err != nil {
		return fmt.Errorf("before: %w", err)
	}
	return change()
}

func (h *handing) keep(bookmark string) error {
	h.changed = true
	return h.try.Keep(bookmark)
}

// giveUp returns an error that every later try of an append returns too, since it would add the rows that are there again.
func (h *handing) giveUp(cause error) error {
	if h.Mode != Append {
		return cause
	}
	cause = fmt.Errorf("%w; mend the table by hand, and then pass over this load with runs settle --force", cause)
	return errors.Join(cause, h.keep(givenUp+cause.Error()))
}

// blocks calls f with all the rows, some at a time.
func (h *handing) blocks(f func(Records) error) error {
	if _, err := h.try.Rows.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return eachBlock(scanRecords(h.try.Rows), f)
}

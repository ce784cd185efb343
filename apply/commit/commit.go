// Package commit makes a step's files, tables and checkpoint take effect once, or not at all.
//
// Everything is first staged and synced, and each database's open transaction claims a receipt. The intent is then recorded.
// If a target is a delivery to another system, the first one decides. With one database, its commit is, and its receipt the proof. Otherwise the record is the decision.
// From there on a step only rolls forward, by actions that can each be done again. The last is to acknowledge the messages that it has consumed.
package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/files"
)

// ErrUnfinished marks the one failure after which targets may not be as they were.
var ErrUnfinished = errors.New("the commit is not finished; apply again to finish it, and each target will keep its guarantee")

// Commit is one step's.
type Commit struct {
	Run   *ledger.Active
	Step  *ledger.Step
	Files *publish.Set
	// Sessions have their transactions open. Unless one alone decides, each has a spool among the files, in the same order.
	Sessions []*database.Session
	Keys     map[string]string
	Consumed []*ledger.Consumed
	// Force has Settle pass over whatever cannot be published, and tell of it.
	Force func(error)

	live context.Context // in the process that staged it; it stops a delivery
}

// Make decides and publishes. The context is heeded only until the decision.
func (c *Commit) Make(ctx context.Context) (err error) {
	intent := &ledger.Intent{ID: rand.Text(), Keys: c.Keys, Consumed: c.Consumed}
	for _, consumed := range c.Consumed {
		if consumed.Offsets != nil { // a broker forgets them in time
			intent.Keys[consumed.Place] = consumed.Offsets.Remembered()
		}
	}
	if intent.Files, err = c.Files.Sync(); err != nil {
		return err
	}
	c.Step.Intent = intent
	defer func() {
		if !c.Files.Kept {
			c.Step.Intent = nil
		}
	}()
	for _, s := range c.Sessions {
		// The receipt comes before the record, so that whoever finds that can wait for this transaction's end.
		if err := c.prepare(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
		intent.Databases = append(intent.Databases, s.Endpoint)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if c.Step.State = ledger.Decided; len(c.Sessions) == 1 || len(feedsOf(intent)) > 0 {
		c.Step.State = ledger.Prepared
	}
	if err := c.Run.Record(c.Step); err != nil {
		stored, readErr := c.Run.Step(c.Run.Run.Number, c.Step.Path)
		if errors.Is(err, ledger.ErrLost) || readErr == nil && (stored == nil || stored.Intent == nil || stored.Intent.ID != intent.ID) {
			return err
		} else if readErr != nil {
			c.Files.Kept = true
			return unfinished(err)
		}
	}
	c.Files.Kept, c.live = true, ctx
	return c.Settle(context.WithoutCancel(ctx))
}

func (c *Commit) prepare(ctx context.Context, s *database.Session) error {
	conn, err := s.Begin(ctx)
	if err == nil {
		err = conn.CheckDeferred(ctx)
	}
	if err == nil {
		_, err = s.Claim(ctx, c.receipt())
	}
	return err
}

func (c *Commit) receipt() database.Receipt {
	return database.Receipt{ID: c.Step.Intent.ID, Run: c.Run.Run.ID, Step: c.Run.Run.String() + " " + string(c.Step.Path)}
}

func unfinished(cause error) error { return fmt.Errorf("%w\n%w", cause, ErrUnfinished) }

// notDecided is the cause of the failure of the transaction, or the delivery, that would have been the decision.
type notDecided struct{ cause error }

func (n *notDecided) Error() string { return n.cause.Error() }
func (n *notDecided) Unwrap() error { return n.cause }

// Undone reports whether an error of Settle says that the step never took effect, and is no longer pending.
func Undone(err error) bool {
	_, undone := errors.AsType[*notDecided](err)
	return undone
}

// Settle ends a pending step, in this process or in any later one.
func (c *Commit) Settle(ctx context.Context) error {
	intent := c.Step.Intent
	var published, spools []publish.Staged
	for _, staged := range intent.Files {
		if !staged.Spool {
			published = append(published, staged)
		} else if staged.Feeds == "" {
			spools = append(spools, staged)
		}
	}
	if err := c.deliver(ctx, 1); Undone(err) {
		return c.end(ledger.Undone, intent.Files, err)
	} else if err != nil {
		return unfinished(err)
	}
	for i, endpoint := range intent.Databases {
		if err := c.commitDatabase(ctx, i, spools); Undone(err) {
			return c.end(ledger.Undone, intent.Files, fmt.Errorf("%s: %w", endpoint.Name, err))
		} else if err != nil && !c.passOver(err) {
			return unfinished(fmt.Errorf("%s: %w", endpoint.Name, err))
		}
	}
	for _, staged := range published {
		if err := c.Files.Publish(staged); err != nil && !c.passOver(err) {
			return unfinished(err)
		}
	}
	if err := c.Files.SyncPublished(published); err != nil && !c.passOver(err) {
		return unfinished(err)
	}
	feeds := feedsOf(intent)
	if err := c.deliver(ctx, len(feeds)); err != nil {
		return unfinished(err)
	}
	if err := c.acknowledge(ctx); err != nil {
		return unfinished(err)
	}
	return c.end(ledger.Done, append(spools, slices.Concat(feeds...)...), nil)
}

func (c *Commit) passOver(err error) bool {
	if c.Force != nil {
		c.Force(err)
	}
	return c.Force != nil
}

// end records a step's last state, and only then removes what a later Settle would have needed.
func (c *Commit) end(state ledger.State, needless []publish.Staged, cause error) error {
	ended := *c.Step
	if ended.State, ended.Ended = state, time.Now().UTC(); state == ledger.Undone {
		ended.Outcome, ended.Wrote = nil, nil
	}
	if err := c.Run.Record(&ended); err != nil {
		return unfinished(err)
	}
	*c.Step = ended
	c.Step.Intent = nil
	for _, staged := range needless {
		c.Files.Discard(staged)
	}
	return cause
}

// commitDatabase commits the transaction that is open. If that fails, or there is none, it goes by the receipt.
func (c *Commit) commitDatabase(ctx context.Context, i int, spools []publish.Staged) error {
	cause := errors.New("the run ended before its transaction committed")
	if c.Sessions != nil {
		if cause = c.commit(ctx, c.Sessions[i]); cause == nil {
			return nil
		}
		c.Sessions[i].Close()
	}
	endpoint := c.Step.Intent.Databases[i]
	endpoint.MayCreate = false // an empty one would deny the receipt
	s := database.NewSession(endpoint, c.Run.Vault)
	defer s.Close()
	switch unclaimed, err := s.Claim(ctx, c.receipt()); {
	case err != nil:
		return fmt.Errorf("cannot learn whether the rows were committed: %w", err)
	case !unclaimed:
		return nil
	case c.Step.State == ledger.Prepared:
		return &notDecided{cause}
	}
	spool, err := c.openSpool(spools[i])
	if err != nil {
		return err
	}
	defer func() { _ = spool.Close() }()
	if err := s.Replay(ctx, spool); err != nil {
		return err
	}
	return c.commit(ctx, s)
}

func (c *Commit) commit(ctx context.Context, s *database.Session) error {
	return c.Run.Watch.Do(durable.Action{Kind: durable.Commit, Path: s.Name}, func() error { return s.Commit(ctx) })
}

func (c *Commit) openSpool(staged publish.Staged) (*os.File, error) {
	spool, err := os.Open(c.Files.HiddenPath(staged))
	if err != nil {
		return nil, fmt.Errorf("cannot read the rows that were kept for it in %s: %w", c.Files.HiddenPath(staged), files.Cause(err))
	}
	if info, err := spool.Stat(); err != nil || info.Size() != staged.Is.Size {
		_ = spool.Close()
		return nil, cmp.Or(err, fmt.Errorf("%s has been changed", spool.Name()))
	}
	return spool, nil
}

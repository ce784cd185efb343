package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/schema/lazy"
)

// Batch is what a batch has read, written and run so far.
type Batch struct {
	Inputs []*ledger.Input
	Steps  []*ledger.Step
	Outbox []*ledger.Delivery
}

// Change is an input that is not as it was read.
type Change struct {
	Path sequence.Path
	What string
}

// Describe lists some changes, a line for each.
func Describe(changes []Change) error {
	var lines []error
	for _, c := range changes {
		lines = append(lines, errors.New("  "+c.What))
	}
	return errors.Join(firstFew(lines)...)
}

// Changes reads every input again, except for those that were saved or that the batch itself has changed since.
func (b *Batch) Changes(ctx context.Context, vault *secret.Vault) (changes []Change, _ error) {
	c := &comparison{Batch: b, vault: vault, stores: store.Pool{Vault: vault}, digests: map[string]string{}}
	defer c.stores.Close()
	for _, in := range b.Inputs {
		var found []string
		var err error
		switch {
		case in.Saved:
		case in.Query != nil:
			found, err = c.query(ctx, in)
		default:
			found, err = c.files(ctx, in)
		}
		name := strings.TrimPrefix(string(in.Path)+" "+in.Source, " ")
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether %s has changed: %w", name, err)
		}
		for _, what := range found {
			changes = append(changes, Change{in.Path, name + ": " + what})
		}
	}
	return changes, nil
}

type comparison struct {
	*Batch
	vault   *secret.Vault
	stores  store.Pool
	digests map[string]string // of what has been read again, since a loop's turns often read the same
}

// wroteSince reports whether a step that ended after an input was read wrote something.
func (b *Batch) wroteSince(in *ledger.Input, matches func(ledger.Written) bool) bool {
	return slices.ContainsFunc(b.Steps, func(s *ledger.Step) bool {
		return s.State == ledger.Done && (s.Path == in.Path || s.Ended.After(in.Taken)) && slices.ContainsFunc(s.Wrote, matches)
	})
}

var word = lazy.Regexp(`[\pL\pN_$]+`)

func (c *comparison) query(ctx context.Context, in *ledger.Input) ([]string, error) {
	q := in.Query
	text := fmt.Sprint(q.Selection.Table)
	for _, part := range q.Selection.Query {
		text += " " + part.Text + " " + part.Name.String()
	}
	words := word().FindAllString(strings.ToLower(text), -1)
	if c.wroteSince(in, func(w ledger.Written) bool {
		table := word().FindAllString(w.Table, -1)
		return w.Database == q.Endpoint.Identity() && (table == nil || slices.Contains(words, table[len(table)-1]))
	}) {
		return nil, nil
	}
	key := string(ledger.JSON(&ledger.InputQuery{Endpoint: q.Endpoint, Selection: q.Selection}))
	if c.digests[key] == "" {
		session := database.NewSession(q.Endpoint, c.vault)
		defer session.Close()
		digest, err := q.Selection.Save(ctx, session, io.Discard)
		if err != nil {
			return nil, err
		}
		c.digests[key] = digest.String()
	}
	if c.digests[key] != q.Digest {
		return []string{fmt.Sprintf("%s of %s gives other rows", &q.Selection, q.Endpoint.Name)}, nil
	}
	return nil, nil
}

func (c *comparison) files(ctx context.Context, in *ledger.Input) (found []string, _ error) {
	shelf := Shelf{in.Store, &c.stores}
	listed, err := shelf.List(ctx, in.Pattern)
	if unlessAbsent(err) != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(listed, func(f *tabular.File) bool {
		return c.isOwn(in, shelf, f.Name) || shelf.locate(f.Name) == shelf.locate(in.Manifest)
	})
	fresh, err := digestFiles(ctx, shelf.readers(), slices.DeleteFunc(slices.Clone(listed), func(f *tabular.File) bool { return c.digests[shelf.shown(f.Name)] != "" }))
	if err != nil {
		return nil, err
	}
	for _, f := range fresh {
		c.digests[shelf.shown(f.Name)] = f.SHA256
	}
	was := map[string]string{}
	for _, f := range in.Files {
		was[f.Name] = f.SHA256
	}
	for _, f := range listed {
		if digest, read := was[f.Name]; !read {
			found = append(found, f.Name+" is new")
		} else if digest != c.digests[shelf.shown(f.Name)] {
			found = append(found, f.Name+" has changed")
		}
		delete(was, f.Name)
	}
	// A command that was cut short had no chance to note what it moved.
	cutShort := slices.ContainsFunc(c.Outbox, func(d *ledger.Delivery) bool { return d.CutShort && d.Kind == "command" && d.Started.After(in.Taken) })
	for _, f := range in.Files {
		if _, gone := was[f.Name]; gone && !cutShort && !c.isOwn(in, shelf, f.Name) {
			found = append(found, f.Name+" is gone")
		}
	}
	return found, nil
}

func (c *comparison) isOwn(in *ledger.Input, shelf Shelf, name string) bool {
	place := shelf.locate(name)
	return c.wroteSince(in, func(w ledger.Written) bool {
		return w.File == place || w.File != "" && files.Resolve(c.vault.Root, w.File) == place
	}) || slices.ContainsFunc(c.Outbox, func(d *ledger.Delivery) bool {
		return d.Started.After(in.Taken) && slices.Contains(d.Moved, shelf.shown(name))
	})
}

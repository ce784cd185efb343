package cases

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// layouts is how each test of a job is run. In the later ones, even a few rows are spread over the partitions.
var layouts = []struct {
	partitions int
	tuning     flow.Tuning
}{{1, flow.Tuning{}}, {2, flow.Tuning{BatchRows: 2, ChunkBytes: 64, TakeTurns: true}}, {7, flow.Tuning{BatchRows: 3, ChunkBytes: 256, TakeTurns: true}}}

// rehearsal is a job with a test's rows in place.
type rehearsal struct {
	*trial
	written  *plan.Plan // as it is without them
	links    map[string]*link.Link
	stages   map[string]*stage.Stage // by the address of a link
	template stage.Rehearsal
}

func (t *trial) job(ctx context.Context) error {
	r, err := t.rehearsal()
	if err != nil {
		return err
	}
	if r.expect(); len(t.Stubs) > 0 {
		t.result.Diagnostics.Error(diag.InvalidValue, t.Stubs[0].Head, "a job has no steps to stub").WithFix("Give its sources rows with given blocks.")
	}
	for i := 0; i < len(layouts) && !t.failed(); i++ {
		found, failure, err := r.run(ctx, i)
		if err != nil {
			return err
		}
		if t.checkEnding(failure) && failure == nil {
			r.compare(found)
		}
		for j := 0; j < len(t.result.Failures) && i > 0; j++ {
			t.result.Failures[j].Message = fmt.Sprintf("on %d partitions, but not on one, %s", layouts[i].partitions, t.result.Failures[j].Message)
		}
	}
	return nil
}

func (t *trial) rehearsal() (_ *rehearsal, err error) {
	r := &rehearsal{trial: t, links: map[string]*link.Link{}, stages: map[string]*stage.Stage{}}
	t.options.Rehearsal = &stage.Rehearsal{}
	if r.written, err = apply.Replanned(&plan.Header{Module: t.module, Definition: t.subject()}, t.options, plan.Build); err != nil {
		return nil, err
	}
	r.template, t.options.Bound = stage.Rehearsal{Given: map[string]stage.Fixture{}, Expected: map[string]stage.Fixture{}}, map[string]string{}
	for _, s := range r.written.Stages {
		for _, l := range lineage.LinksOf(s) {
			r.links[l.Address], r.stages[l.Address] = l, s
		}
		if s.Role == "target" && (s.File == nil || s.File.Set != nil || s.Delivery != nil) {
			t.options.Bound[s.Address()] = t.path(s.Address(), ".csv")
		}
		if s.Role == "source" {
			r.stages[s.Address()] = s
		}
	}
	for i := range t.Given {
		r.give(&t.Given[i])
	}
	return r, nil
}

func (t *trial) path(name, extension string) string {
	return filepath.Join(t.folder, strings.ReplaceAll(name, "/", "+")+extension)
}

// find returns the address that a block's label comes to, past any container's port. It is empty if it reports an error.
func (r *rehearsal) find(label lang.Label) string {
	address := r.written.Stages[0].Resolve(label.Name)
	if r.stages[address] == nil {
		r.result.Diagnostics.Error(diag.UnknownReference, label.At, "%s has no %s", r.result.Of, label.Name).Suggest(label.Name, slices.Sorted(maps.Keys(r.stages)))
		return ""
	}
	return address
}

func (r *rehearsal) give(g *lang.Given) {
	address := r.find(g.Label)
	s, diags := r.stages[address], &r.result.Diagnostics
	switch whole := address != "" && s.Role == "source" && address == s.Address() && s.Kind != "row_generator"; {
	case address == "":
	case len(lang.Stated(g)) != 1:
		diags.Error(diag.MissingAttribute, g.Head, "a given block has one of rows, file and text").WithFix("Write just one.")
	case s.Role == "target" && address == s.Address():
		diags.Error(diag.InvalidValue, g.At, "a target is not given rows").WithFix("Name the link that it reads.")
	case whole && g.File.Set:
		r.options.Bound[address] = g.File.Value
	case whole && g.Text.Set:
		extension := ".csv"
		if s.Source.Listing != nil {
			extension = ".jsonl"
		} else if s.Source.Files != nil && s.Source.Set == nil {
			extension = stage.ExtensionOf(s.Source.Files.Path)
		}
		r.options.Bound[address] = r.write(address, extension, &g.Text)
	case g.Text.Set || r.links[address] == nil:
		diags.Error(diag.InvalidValue, g.Head, "text is for a whole source, and rows for one link").WithFix("Use the other, or name one of its outputs.")
	default:
		r.template.Given[address] = r.fixture(address, &g.Fixture, r.links[address])
	}
}

func (r *rehearsal) write(name, extension string, text *lang.Verbatim) string {
	path := r.path(name, extension)
	if err := os.WriteFile(path, []byte(text.Text), 0o600); err != nil {
		r.result.Diagnostics.Error(diag.InvalidValue, text.At, "cannot keep these rows in a temporary file: %s", files.Cause(err))
	}
	return path
}

// fixture checks that some rows have only columns of a link.
func (r *rehearsal) fixture(name string, rows *lang.Fixture, of *link.Link) stage.Fixture {
	f, at := stage.Fixture{Path: rows.File.Value}, rows.File.At
	if rows.Rows.Set {
		f.Path, at = r.write(name, ".csv", &rows.Rows), rows.Rows.At
	}
	file, err := os.Open(files.Resolve(r.options.Dir, f.Path))
	if err == nil {
		defer func() { _ = file.Close() }()
		f.Columns, err = csv.NewReader(tabular.Decode(file, text.Encoding{})).Read()
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("there is no text")
	}
	if err != nil {
		r.result.Diagnostics.Error(diag.InvalidValue, at, "cannot read the header of these rows: %s", files.Cause(err)).WithFix("Start with a line that names the columns, with commas between.")
	}
	for i, column := range f.Columns {
		column = strings.TrimSpace(column)
		if like := slices.IndexFunc(of.Columns, func(c link.Column) bool { return strings.EqualFold(c.Name, column) }); like >= 0 && !of.Columns.Has(column) {
			column = of.Columns[like].Name
		}
		f.Columns[i] = of.Column(lang.Label{Name: column, At: at}, &r.result.Diagnostics).Name
	}
	return f
}

func (r *rehearsal) expect() {
	for i := range r.Expected {
		e := &r.Expected[i]
		refuse(r.trial, e, "a link or a target", "rows", "file", "ordered", "count")
		switch address := r.find(e.Label); {
		case address == "":
		case r.links[address] == nil || e.Rows.Set && e.File.Set || !e.Rows.Set && !e.File.Set && !e.Count.Set || r.Error.Set:
			r.result.Diagnostics.Error(diag.InvalidValue, e.Head, "this must be a link or a target of a run that succeeds, with rows, a file or a count").WithFix("Write one of them.")
		default:
			if r.template.Watched = append(r.template.Watched, address); e.Rows.Set || e.File.Set {
				r.template.Expected[address] = r.fixture("expected."+address, &e.Fixture, r.links[address])
			}
		}
	}
}

// run returns the rows, or else why the job fails.
func (r *rehearsal) run(ctx context.Context, layout int) (_ *apply.Rehearsed, failure, err error) {
	options := r.options
	options.Partitions, options.Rehearsal = layouts[layout].partitions, new(r.template)
	p, err := apply.Replanned(&r.written.Header, options, plan.Build)
	if err != nil {
		return nil, nil, err
	}
	found, failure := apply.Rehearse(ctx, p, r.started, apply.Options{Dir: options.Dir, Memory: apply.DefaultMemory(), Scratch: r.folder, Tuning: layouts[layout].tuning})
	if errors.Is(failure, flow.ErrBug) {
		return nil, nil, failure
	}
	return found, failure, context.Cause(ctx)
}

func (r *rehearsal) compare(found *apply.Rehearsed) {
	for _, e := range r.Expected {
		address := r.written.Stages[0].Resolve(e.Name)
		seen, reached := found.Seen[address]
		if wanted, stated := found.Wanted[address]; !reached {
			r.fail("no given rows reach %s%s", e.Name, lo.Ternary(r.links[address].Read || r.stages[address].Role == "target", "", ", or nothing reads it"))
		} else if e.Count.Set && len(seen.Rows) != e.Count.Value {
			r.fail("the rows of %s number %d, not %d", e.Name, len(seen.Rows), e.Count.Value)
		} else if stated {
			r.result.Failures = append(r.result.Failures, compareTables(e.Name, wanted, seen, e.Ordered.Value)...)
		}
	}
}

package assist

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

// inquiry is some questions about one place in a file.
type inquiry struct {
	*Project
	*cursor
	name string
	err  error // the first that kept a question from its answer
}

func (p *Project) inquire(name string, offset int) *inquiry {
	text, err := fs.ReadFile(overlay{lang.Folder(p.Dir), p.Buffers.FS()}, name)
	return &inquiry{p, newCursor(text, offset), name, err}
}

// answer is what the planner made of one draft.
type answer struct {
	options []diag.Option
	module  *lang.Module
	drafts  map[string]*draft
	at      hcl.Range // the question

	job    *stage.Job // around it, if any; a container by itself counts as one
	stages []*stage.Stage
	within string // what the addresses of its own stages start with
}

func (q *inquiry) ask(e edit) *answer {
	own := q.draft(e)
	a := &answer{drafts: map[string]*draft{q.name: own}}
	a.at = hcl.Range{Filename: q.name, Start: hcl.Pos{Byte: own.question.From}, End: hcl.Pos{Byte: own.question.To}}
	if q.err == nil {
		a.module, q.err = q.loadMended(a.drafts)
	}
	if q.err != nil {
		return a
	}
	for _, d := range q.examine(a) {
		if !overlaps(d.Range, a.at) || !strings.Contains(string(d.Range.SliceBytes(own.text)), diag.Cursor) {
			continue
		}
		for _, o := range d.Options {
			if o.Kind == diag.Link {
				a.options = append(a.options, a.upstreamLinks()...)
			} else if o.Name != diag.Cursor {
				a.options = append(a.options, o)
			}
		}
	}
	return a
}

func overlaps(a, b hcl.Range) bool {
	return a.Filename == b.Filename && a.Start.Byte < b.End.Byte && b.Start.Byte < a.End.Byte
}

// loadMended adds a draft of every other file that cannot be parsed.
func (q *inquiry) loadMended(drafts map[string]*draft) (*lang.Module, error) {
	texts := lang.Files{q.name: drafts[q.name].text}
	m, err := q.load(texts)
	if err != nil {
		return nil, err
	}
	for name := range m.Syntax {
		if name != q.name {
			drafts[name] = newMender(m.Sources[name]).draft(edit{})
			texts[name] = drafts[name].text
		}
	}
	if len(texts) == 1 {
		return m, nil
	}
	return q.load(texts)
}

// examine checks only the definition that has the question.
func (q *inquiry) examine(a *answer) (diags diag.List) {
	m := a.module
	options := q.options(m, &diags)
	options.Only = func(d *lang.Definition) bool { return overlaps(d.Whole, a.at) }
	for _, in := range m.Loaded {
		for _, c := range in.Containers.All {
			if options.Only(&c.Definition) && m.Reach(&diags, &c.Definition) {
				a.job, a.stages = plan.DeriveAlone(m, c, options, &diags)
				a.within = a.job.Uses[0].Address() + "/"
				return diags
			}
		}
	}
	all := m.Runnables()
	if i := slices.IndexFunc(all, func(j *lang.Job) bool { return options.Only(&j.Definition) }); i >= 0 {
		return q.examineJob(a, all[i], options)
	}
	for _, e := range m.Environments.All {
		if options.Only(&e.Definition) {
			options.Environment = e
			plan.Ledger(m.NewScope(&lang.Job{}, options.Inputs, &diags), &diags)
		}
	}
	m.Tests(&diags)
	found, err := plan.Validate(m, options)
	q.err = err
	return append(diags, found...)
}

func (q *inquiry) examineJob(a *answer, j *lang.Job, options plan.Options) (diags diag.List) {
	if j.Kind == "job" {
		a.job, a.stages, _ = plan.Derive(a.module, j, options, &diags)
	} else {
		diags, q.err = sequence.Check(a.module, j, options)
	}
	for _, c := range j.OwnConnections() { // which nothing may use yet
		a.module.NewScope(j, options.Inputs, &diags).Server(c, &diags)
	}
	return diags
}

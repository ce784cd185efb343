package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema/lazy"
)

// setCatalogue finds, in a project's source, the targets that write the sets which a job reads.
// Their jobs are given the reader's values, for parameters of the same name.
type setCatalogue struct {
	module  *lang.Module
	options Options

	targets    []setTarget
	byLocation map[string][]setTarget   // nil until they are listed
	derived    map[*lang.Job]*stage.Job // nil while it is being derived
	circled    bool                     // one was asked for meanwhile
}

type setTarget struct {
	job     *lang.Job
	address string
	pattern *regexp.Regexp // of the paths that other values may give it, if any
}

// setCatalogues keeps one for each of the values that jobs are planned with, so that a chain of jobs is derived only once.
type setCatalogues struct {
	mu    sync.Mutex
	known map[catalogueKey]*setCatalogue
}

type catalogueKey struct {
	module *lang.Module
	values string
}

// mostCatalogues bounds what a long loop, with other values in each turn, keeps.
const mostCatalogues = 64

// Shared returns options for planning many jobs, which then share what they learn of each other.
func (o Options) Shared() Options {
	o.sets = cmp.Or(o.sets, &setCatalogues{known: map[catalogueKey]*setCatalogue{}})
	return o
}

func (o Options) setFinder(m *lang.Module) stage.SetFinder {
	return func(path lang.Text) []stage.SetWriter {
		all, passed := o.Shared().sets, maps.Clone(o.Passed)
		for name, value := range passed {
			passed[name] = lang.Passed{Text: value.Text, Null: value.Null, Unknown: value.Unknown}
		}
		key := catalogueKey{m, fmt.Sprintf("%q %#v %#v", o.Environment.Name, o.Set, passed)}
		all.mu.Lock()
		defer all.mu.Unlock()
		c := all.known[key]
		if c == nil {
			if len(all.known) == mostCatalogues {
				clear(all.known)
			}
			c = &setCatalogue{module: m, options: o, derived: map[*lang.Job]*stage.Job{}}
			all.known[key] = c
		}
		writers := c.find(path)
		if c.circled { // what is known of a circle depends on where it was entered
			c.derived, c.circled = map[*lang.Job]*stage.Job{}, false
		}
		return writers
	}
}

// decode keeps a job's mistakes to itself. Its own plan reports them.
func (c *setCatalogue) decode(job *lang.Job, blocks []*lang.Stage) *stage.Job {
	shared, diags := stage.NewJob(), new(diag.List)
	if shared.FindSet, shared.Nodes = c.find, c.options.Nodes; job.Module.Reach(diags, &job.Definition) {
		shared.Decode(blocks, c.module.NewScope(job, c.options.Inputs, diags))
	}
	return shared
}

func (c *setCatalogue) list() {
	c.byLocation = map[string][]setTarget{}
	for _, job := range c.module.Jobs.All {
		blocks := slices.DeleteFunc(slices.Clone(job.Stages), func(b *lang.Stage) bool { return !stage.WritesSet(b) && b.Kind != "container" })
		if len(blocks) == 0 {
			continue
		}
		for _, s := range c.decode(job, blocks).Written {
			if path, writes := s.SetPath(); writes && path.Set {
				t, location := setTarget{job, s.Address(), patternOf(job.Module, path)}, files.Resolve(c.options.Dir, path.Value)
				c.targets, c.byLocation[location] = append(c.targets, t), append(c.byLocation[location], t)
			}
		}
	}
}

// Interpolation matches each ${...} of a path.
var Interpolation = lazy.Regexp(`\$\{[^}]*\}`)

// patternOf lets each ${...} of a path, as it is written, stand for anything. A file's name that is nothing else tells too little.
func patternOf(m *lang.Module, path lang.Text) *regexp.Regexp {
	written, quoted := strings.CutPrefix(string(path.At.SliceBytes(m.Sources[path.At.Filename])), `"`)
	pieces := Interpolation().Split(strings.TrimSuffix(written, `"`), -1)
	fixed := strings.Join(pieces, "")
	stem, _, _ := strings.Cut(fixed[strings.LastIndex(fixed, "/")+1:], ".")
	if !quoted || len(pieces) == 1 || strings.Trim(stem, "_-") == "" {
		return nil
	}
	for i, piece := range pieces {
		pieces[i] = regexp.QuoteMeta(piece)
	}
	pattern, _ := regexp.Compile("^" + strings.Join(pieces, ".*") + "$") // nil for bytes that are not UTF-8
	return pattern
}

// find implements stage.SetFinder. It goes by patterns only where no target has the very path.
func (c *setCatalogue) find(path lang.Text) (writers []stage.SetWriter) {
	if c.byLocation == nil {
		c.list()
	}
	same := c.byLocation[files.Resolve(c.options.Dir, path.Value)]
	if same == nil {
		same = slices.DeleteFunc(slices.Clone(c.targets), func(t setTarget) bool { return t.pattern == nil || !t.pattern.MatchString(path.Value) })
	}
	for _, t := range same {
		writers = append(writers, c.writer(t))
	}
	return writers
}

func (c *setCatalogue) writer(t setTarget) stage.SetWriter {
	shared, begun := c.derived[t.job]
	if !begun {
		c.derived[t.job] = nil
		shared = c.decode(t.job, t.job.Stages)
		derive(shared, new(diag.List))
		c.derived[t.job] = shared
	}
	w := stage.SetWriter{Name: t.address + " of the job " + t.job.Name}
	if c.circled = c.circled || shared == nil; shared != nil && shared.Stages[t.address] != nil {
		s := shared.Stages[t.address]
		w.Layout, w.Appends = s.StoredLayout(), s.File.Mode == stage.Append
	}
	return w
}

// WithSetWriters returns some jobs and sequences, and the jobs that they may learn a set's columns from.
func WithSetWriters(m *lang.Module, options Options, units []*lang.Job) []*lang.Job {
	c := &setCatalogue{module: m, options: options, derived: map[*lang.Job]*stage.Job{}}
	for _, job := range units {
		if job.Kind == "job" {
			derive(c.decode(job, job.Stages), new(diag.List))
		}
	}
	return append(units, slices.DeleteFunc(slices.Clone(m.Jobs.All), func(job *lang.Job) bool { return c.derived[job] == nil })...)
}

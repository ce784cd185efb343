// Package migrate translates DataStage's jobs into a project. A job comes to give the rows that DataStage gave on one node,
// but for those that DataStage lost or damaged, which it rejects. What cannot be translated becomes a gap.
package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/partita-etl/partita/engine/files"
	workers "github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
)

// Result is a project's files, and the report on them.
type Result struct {
	Files lang.Files
	Report
}

// project is what the translations of an export's jobs share.
type project struct {
	Report
	rules            map[string]stageRule
	units            []*unit
	jobs, containers map[string]*unit              // by DataStage's name
	routines         map[string]*datastage.Routine // by name, in lower case
	usedRoutines     map[string]*datastage.Routine // those that gaps name

	sets        map[string]*parameterSet // by DataStage's name
	setNames    namer
	folders     map[string]*parameter // by the author's path
	schemas     schemas
	connections connections
	dataSets    map[string][]*storedSet // by each of their names
}

// Import translates an export, and plans what it has made.
func Import(export *datastage.Export) (*Result, error) {
	p := &project{
		Report: Report{Jobs: []*Entry{}, Containers: []*Entry{}, Notes: []string{}}, rules: stageRules(),
		jobs: map[string]*unit{}, containers: map[string]*unit{}, routines: map[string]*datastage.Routine{}, usedRoutines: map[string]*datastage.Routine{},
		sets: map[string]*parameterSet{}, setNames: namer{}, folders: map[string]*parameter{}, dataSets: map[string][]*storedSet{},
		schemas: schemas{known: map[string]*sharedSchema{}, names: namer{}}, connections: connections{known: map[string]string{}, names: namer{}},
	}
	for _, r := range newest(p, "routine", export.Routines) {
		p.routines[strings.ToLower(r.Name)] = r
	}
	for _, set := range newest(p, "parameter set", export.ParameterSets) {
		p.addSet(set)
	}
	for _, table := range newest(p, "table definition", export.Tables) {
		p.addTable(table)
	}
	p.addUnits(export.Jobs)
	for _, u := range p.units {
		u.translate()
	}
	for _, c := range newest(p, "connection", export.Connections) {
		p.addConnection(c)
	}
	written, err := p.files()
	if err != nil {
		return nil, err
	}
	return &Result{written, p.Report}, p.check(written)
}

// newest returns one asset of each name, in the order of the names: the one that was changed last or, of equals, read last.
func newest[T interface{ Identity() *datastage.Asset }](p *project, noun string, all []T) (kept []T) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b T) int {
		return cmp.Or(strings.Compare(a.Identity().Name, b.Identity().Name), strings.Compare(a.Identity().Modified, b.Identity().Modified))
	})
	for i, item := range all {
		own := item.Identity()
		if i+1 == len(all) || all[i+1].Identity().Name != own.Name {
			kept = append(kept, item)
		} else if later := all[i+1].Identity(); own.Modified != later.Modified || own.Modified == "" {
			p.note("The %s %s of %s is left out for that of %s, which has the same name and is no older.", noun, own.Name, own.Source, later.Source)
		}
	}
	return kept
}

func (p *project) note(format string, args ...any) { addOnce(&p.Notes, fmt.Sprintf(format, args...)) }

func (p *project) addUnits(designs []*datastage.Job) {
	isContainer := func(j *datastage.Job) bool { return j.Kind == datastage.Container }
	names := namer{}
	for _, design := range newest(p, "job", slices.DeleteFunc(slices.Clone(designs), isContainer)) {
		u := p.newUnit(design, names)
		p.jobs[design.Name], p.Jobs = u, append(p.Jobs, u.Entry)
	}
	for _, u := range p.units {
		if u.wrapped() {
			u.flowName = names.fresh(u.name + "_flow")
		}
	}
	names = namer{}
	for _, design := range newest(p, "shared container", slices.DeleteFunc(slices.Clone(designs), func(j *datastage.Job) bool { return !isContainer(j) })) {
		u := p.newUnit(design, names)
		p.containers[design.Name], p.Containers = u, append(p.Containers, u.Entry)
	}
	for _, u := range p.units {
		u.noteDataSets()
	}
}

// files lays the project out. A schema that one job uses stands in that job's file.
func (p *project) files() (lang.Files, error) {
	sources := map[string][]*block{}
	for _, s := range p.schemas.all {
		name := "schemas/" + s.name + ".hcl"
		if len(s.users) == 1 && !s.defined {
			name = s.users[0].File
		}
		sources[name] = append(sources[name], s.block)
	}
	for _, u := range p.units {
		sources[u.File] = append(sources[u.File], u.blocks()...)
	}
	for _, set := range p.sets {
		if b := set.block(); b != nil {
			sources["parameters/"+set.name+".hcl"] = []*block{b}
		}
	}
	if p.connections.blocks != nil {
		sources["connections.hcl"] = p.connections.blocks
	}
	names := slices.Sorted(maps.Keys(sources))
	formatted := make([][]byte, len(names))
	err := inParallel(len(names), func(i int) error {
		var parts []string
		for _, b := range sources[names[i]] {
			parts = append(parts, b.String())
		}
		formatted[i] = hclwrite.Format([]byte(strings.Join(parts, "\n")))
		return nil
	})
	written := lang.Files{}
	for i, name := range names {
		written[name] = formatted[i]
	}
	for name, r := range p.usedRoutines {
		written[name] = []byte(printable(plainLines(r.Code)) + "\n")
	}
	return written, err
}

// inParallel turns a panic into an error.
func inParallel(n int, do func(int) error) error { return workers.Parallel(workers.Cores, n, do) }

// Write puts the files in a folder. Unless it is forced, it writes none if any that is there would change.
func (r *Result) Write(dir string, force bool) error { return files.WriteTree(dir, r.Files, force) }

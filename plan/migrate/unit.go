package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
)

// unit is a job, a sequence or a shared container as it is translated.
type unit struct {
	*Entry
	project  *project
	design   *datastage.Job
	name     string
	flowName string // of the job, where a sequence with its subroutines has the name
	begun    bool
	uses     []*unit

	body, wrapper  *block
	parameters     []*parameter
	parameterNames namer
	read           []*parameter // its own and those of sets
	connections    connections
	stageNames     namer
	ports          map[*datastage.Link]stream // a container's outputs
}

func (p *project) newUnit(design *datastage.Job, names namer) *unit {
	u := &unit{
		Entry: newEntry(design), project: p, design: design, name: names.fresh(lang.NameFor(design.Name)), parameterNames: namer{},
		connections: connections{known: map[string]string{}, names: namer{}}, stageNames: namer{}, ports: map[*datastage.Link]stream{},
	}
	u.File, p.units = u.word()+"s/"+u.name+".hcl", append(p.units, u)
	for _, declared := range design.Parameters {
		if declared.Type == datastage.Set {
			u.parameterNames[strings.ToLower(p.set(declared.Name).name)] = true
		}
	}
	for _, declared := range design.Parameters {
		if declared.Type != datastage.Set {
			u.declare(declared)
		}
	}
	if design.Instances && u.Kind != datastage.Sequence {
		u.declare(datastage.Parameter{Name: invocationID, Prompt: "Keeps each instance's rejects apart"})
	}
	return u
}

// word returns the type of its block.
func (u *unit) word() string {
	switch {
	case u.Kind == datastage.Container:
		return "container"
	case u.Kind == datastage.Sequence || u.stageless():
		return "sequence"
	}
	return "job"
}

// stageless reports whether it has nothing to run but its subroutines, if it has any.
func (u *unit) stageless() bool {
	return len(u.design.Stages) == 0 && u.Kind != datastage.Container && u.Kind != datastage.Mainframe
}

// wrapped reports whether it is a job that has something to run before or after it.
func (u *unit) wrapped() bool {
	return u.word() == "job" && (u.design.Before.Name != "" || u.design.After.Name != "")
}

// Faulted starts the problem of a job that the translator failed on.
const Faulted = "a fault in the importer stopped its translation"

func (u *unit) translate() {
	if u.begun {
		return
	}
	u.begun, u.body = true, newBlock(u.word(), u.name)
	if u.wrapped() {
		u.body = newBlock(u.word(), u.flowName)
	}
	u.body.comment(u.design.Description)
	for _, annotation := range u.design.Annotations {
		u.body.comment(annotation)
	}
	whole := u.site(&datastage.Stage{})
	defer func() { // one odd job must not hold up the other 800
		if fault := recover(); fault != nil {
			whole.gap(fmt.Sprintf("%s: %v", Faulted, fault), "")
			u.body.blocks, u.wrapper, u.body.head = whole.gaps, nil, newBlock(u.word(), u.name).head
		}
	}()
	switch {
	case u.stageless():
		whole.find("it has no stages, so it is a sequence that moves no rows")
		u.addSubroutines(u.body, newBlock("step", "set", "flow"))
	case u.Kind == datastage.Sequence:
		u.translateSequence()
	case u.Kind == datastage.Mainframe:
		whole.gap("mainframe jobs are not translated", "")
	default:
		u.translateGraph()
	}
	if strings.TrimSpace(u.design.Control) != "" {
		whole.gap("it has job control code in BASIC", u.design.Control)
	}
	if u.body.blocks = slices.Concat(whole.gaps, u.body.blocks); u.wrapped() {
		u.wrap()
	}
}

// blocks returns those of its file, once every parameter's uses are known.
func (u *unit) blocks() []*block {
	var parameters, choices, passed = []*block{}, []attribute{}, []attribute{}
	for _, p := range u.parameters {
		if !p.secret() || p.read {
			parameters, passed = append(parameters, p.block(u.Kind == datastage.Container)), append(passed, attribute{name: p.name, value: p.reference()})
		}
	}
	for _, p := range slices.Concat(u.parameters, u.read) {
		u.noteValue(p)
	}
	for _, declared := range u.design.Parameters {
		if set := u.project.sets[declared.Name]; declared.Type == datastage.Set && set.hasFile(declared.Default) && u.Kind != datastage.Container {
			choices = append(choices, attribute{name: set.name, value: quote(lang.NameFor(declared.Default))})
		}
	}
	u.body.set("values", object(choices)).blocks = slices.Concat(parameters, u.connections.blocks, u.body.blocks)
	if u.wrapper == nil {
		return []*block{u.body}
	}
	for _, step := range u.wrapper.blocks {
		if strings.HasPrefix(step.head, `step "job"`) {
			step.set("parameters", object(passed))
		}
	}
	u.wrapper.set("values", object(choices)).blocks = slices.Concat(parameters, u.wrapper.blocks)
	return []*block{u.wrapper, u.body}
}

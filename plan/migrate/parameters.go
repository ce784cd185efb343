package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// parameter is one of a job or of a set. Its default depends on how it is used.
type parameter struct {
	datastage.Parameter
	name string
	set  *parameterSet

	read, needed bool     // a needed one cannot be empty
	place        pathRole // in the paths that it starts
	formula      string   // the default of one that the import has added, in HCL
	identifier   bool
}

// The defaults that stand for a value which the export lacks.
const (
	projectDefault = datastage.ProjectDefault
	fromEnv        = "$ENV"
)

func (p *parameter) secret() bool { return p.Type == datastage.Encrypted }

func (p *parameter) address() string {
	if p.set != nil {
		return p.set.name + "." + p.name
	}
	return p.name
}

func (p *parameter) reference() string { return "param." + p.address() }

// variable returns the environment variable that gives it a value, where the export gives none.
func (p *parameter) variable() string {
	if strings.HasPrefix(p.Name, "$") {
		return datastage.VariableFor(p.Name)
	}
	return datastage.VariableFor(p.address())
}

var parameterKinds = map[datastage.ParameterType]schema.Kind{
	datastage.Integer: schema.Int64, datastage.Float: schema.Float64, datastage.Date: schema.Date, datastage.Time: schema.Time,
}

func (p *parameter) valueType() schema.Type {
	return schema.Of(cmp.Or(parameterKinds[p.Type], schema.String))
}

// open reports whether a default or a set's value gives it none.
func (p *parameter) open(stated string) bool {
	if stated == projectDefault || stated == fromEnv || p.secret() || strings.Contains(stated, datastage.Removed) {
		return true
	}
	_, problem := schema.Parse(p.valueType(), []byte(stated))
	return problem != nil || stated == "" && (p.needed || p.place == wholePath)
}

func (p *parameter) value() value {
	p.read = true
	known, _ := schema.Parse(p.valueType(), []byte(p.Default))
	e := expr.ParameterOf(p.address(), p.valueType(), known, !p.open(p.Default) && p.formula == "")
	return value{text: p.reference(), e: e, bare: p.reference(), parameter: p}
}

func (p *parameter) spell(stated string) string {
	if stated == "$UNSET" {
		stated = ""
	}
	if t := p.valueType(); t.Kind == schema.Int64 {
		v, _ := schema.Parse(t, []byte(stated))
		return schema.Format(t, v)
	}
	return quote(stated)
}

// block declares it. One that nothing reads never needs a value, so that a scheduler may pass it or not. A container's is passed one.
func (p *parameter) block(ofContainer bool) *block {
	b, moved := newBlock("parameter", p.name).set("type", p.valueType().String()), p.movedDefault()
	description := strings.TrimRight(oneLine(p.Prompt), " =:")
	if strings.EqualFold(identifier(description), p.name) {
		description = ""
	}
	switch {
	case p.identifier:
		b.set("type", "identifier").set("default", p.formula)
	case p.formula != "":
		b.set("default", p.formula)
	case moved != "":
		b.text("default", moved)
		if p.Default != "" && moved != slashed(p.Default) {
			description = strings.TrimPrefix(description+"; was "+oneLine(p.Default), "; ")
		}
	case !p.open(p.Default):
		b.set("default", p.spell(p.Default))
	case !p.read && (p.set == nil || ofContainer):
		b.set("type", "string").set("default", `""`)
	case !ofContainer:
		b.set("default", "env("+quote(p.variable())+")")
	}
	return b.text("description", description)
}

// noteValue reports a parameter that the export gives no value.
func (u *unit) noteValue(p *parameter) {
	if p.Default == projectDefault {
		addOnce(&u.Unresolved, p.address())
	}
	chosen := p.set != nil && slices.ContainsFunc(u.design.Parameters, func(d datastage.Parameter) bool { return d.Name == p.set.design.Name && p.set.hasFile(d.Default) })
	if p.read && p.formula == "" && p.movedDefault() == "" && p.open(p.Default) && !chosen {
		addOnce(&u.Values, p.address())
	}
}

// declare adds a parameter to the unit, unless it has one of that name.
func (u *unit) declare(declared datastage.Parameter) *parameter {
	if p := findParameter(u.parameters, declared.Name); p != nil {
		return p
	}
	name := identifier(declared.Name)
	if u.project.setNames[strings.ToLower(name)] {
		name += "_value"
	}
	u.parameters = append(u.parameters, &parameter{Parameter: declared, name: u.parameterNames.fresh(name)})
	return u.parameters[len(u.parameters)-1]
}

func findParameter(parameters []*parameter, name string) *parameter {
	if i := slices.IndexFunc(parameters, func(p *parameter) bool { return p.Name == name }); i >= 0 {
		return parameters[i]
	}
	return nil
}

// parameter returns what NAME, $NAME or SET.NAME stands for, or nil. A set that the export lacks gets each member that is used.
func (u *unit) parameter(name string) *parameter {
	setName, member, dotted := strings.Cut(name, ".")
	declared := slices.ContainsFunc(u.design.Parameters, func(p datastage.Parameter) bool { return p.Type == datastage.Set && p.Name == setName })
	switch own := findParameter(u.parameters, name); {
	case own != nil:
		return own
	case dotted && (declared || u.project.sets[setName] != nil):
		set := u.project.set(setName)
		if p := findParameter(set.parameters, member); p != nil || !set.missing {
			return p
		}
		addOnce(&u.Findings, "The export lacks the parameter set "+setName+", so its parameters are strings with no values.")
		return set.declare(datastage.Parameter{Name: member, Default: fromEnv})
	case strings.HasPrefix(name, "$") && !dotted:
		return u.declare(datastage.Parameter{Name: name, Default: fromEnv})
	}
	return nil
}

// use returns a parameter's value, and notes that the unit reads it.
func (u *unit) use(p *parameter) value {
	if !slices.Contains(u.read, p) {
		u.read = append(u.read, p)
	}
	return p.value()
}

// secretOf returns the call that reads a password's parameter.
func (u *unit) secretOf(p *parameter) string {
	addOnce(&u.Secrets, p.variable())
	if p.set != nil && p.set.statesValue(p) {
		return "secret(" + p.reference() + placeSuffix + ")"
	}
	return secretIn(p.variable())
}

func secretIn(variable string) string { return "secret(" + quote("env:"+variable) + ")" }

// parameterSet is one of the export's, one that it lacks, or one that the import adds.
type parameterSet struct {
	design     *datastage.ParameterSet
	name       string
	missing    bool
	parameters []*parameter
	names      namer
}

func (p *project) addSet(design *datastage.ParameterSet) *parameterSet {
	set := &parameterSet{design: design, name: p.setNames.fresh(identifier(design.Name)), names: namer{}}
	for _, declared := range design.Parameters {
		set.declare(declared)
	}
	p.sets[design.Name] = set
	return set
}

// set returns that of a name, even if the export lacks it.
func (p *project) set(name string) *parameterSet {
	if p.sets[name] == nil {
		p.addSet(&datastage.ParameterSet{Asset: datastage.Asset{Name: name, Description: "The export lacks this set. These are the parameters that its jobs use."}}).missing = true
	}
	return p.sets[name]
}

// ownSet returns one that the import adds. Its key is no name of DataStage's.
func (p *project) ownSet(name, description string) *parameterSet {
	if p.sets["."+name] == nil {
		p.addSet(&datastage.ParameterSet{Asset: datastage.Asset{Name: "." + name, Description: description}}).name = p.setNames.fresh(name)
	}
	return p.sets["."+name]
}

func (s *parameterSet) declare(declared datastage.Parameter) *parameter {
	if p := findParameter(s.parameters, declared.Name); p != nil {
		return p
	}
	if s.missing && datastage.NamesPassword(declared.Name) {
		declared.Type = datastage.Encrypted
	}
	s.parameters = append(s.parameters, &parameter{Parameter: declared, name: s.names.fresh(identifier(declared.Name)), set: s})
	return s.parameters[len(s.parameters)-1]
}

func (s *parameterSet) hasFile(name string) bool {
	return slices.ContainsFunc(s.design.ValueFiles, func(f datastage.ValueFile) bool { return f.Name == name })
}

func valueIn(file datastage.ValueFile, p *parameter) (string, bool) {
	for _, v := range file.Values {
		if v.Name == p.Name {
			return v.Value, true
		}
	}
	return "", false
}

// statesValue reports whether any value file gives a parameter one.
func (s *parameterSet) statesValue(p *parameter) bool {
	return slices.ContainsFunc(s.design.ValueFiles, func(f datastage.ValueFile) bool {
		stated, _ := valueIn(f, p)
		return stated != ""
	})
}

// placeSuffix ends the name of the parameter that says where a password is, since each value file may have its own.
const placeSuffix = "_from"

// block returns nil for a set that the export lacks and nothing reads.
func (s *parameterSet) block() *block {
	b := newBlock("parameter_set", s.name).comment(s.design.Description)
	for _, p := range s.parameters {
		if !p.secret() || p.read {
			b.blocks = append(b.blocks, p.block(false))
		}
		if p.secret() && s.statesValue(p) {
			b.add("parameter", p.name+placeSuffix).set("type", "string").text("default", "env:"+p.variable()).text("description", "Where the password is")
		}
	}
	names := namer{}
	for _, file := range s.design.ValueFiles {
		values := b.add("values", names.fresh(lang.NameFor(file.Name)))
		for _, p := range s.parameters {
			switch stated, has := valueIn(file, p); {
			case p.secret() && stated != "":
				values.text(p.name+placeSuffix, "env:"+strings.ToUpper(s.name+"_"+identifier(file.Name)+"_"+p.name))
			case has && !p.open(stated) && (stated != "" || p.movedDefault() == ""):
				values.set(p.name, p.spell(p.moved(stated, false)))
			}
		}
	}
	if s.missing && b.blocks == nil {
		return nil
	}
	return b
}

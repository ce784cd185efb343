// Package datastage reads DataStage's exports, in any of their formats, into one model. Passwords never enter it.
package datastage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// Export is all that some exports hold.
type Export struct {
	Jobs          []*Job // sequences and shared containers too
	ParameterSets []*ParameterSet
	Tables        []*Table
	Connections   []*Connection
	Routines      []*Routine

	names     []cloudName
	passwords []string
}

func (e *Export) add(other *Export) {
	e.Jobs, e.ParameterSets, e.Tables = append(e.Jobs, other.Jobs...), append(e.ParameterSets, other.ParameterSets...), append(e.Tables, other.Tables...)
	e.Connections, e.Routines = append(e.Connections, other.Connections...), append(e.Routines, other.Routines...)
	e.names = append(e.names, other.names...)
}

func (e *Export) empty() bool {
	return len(e.Jobs)+len(e.ParameterSets)+len(e.Tables)+len(e.Connections)+len(e.Routines) == 0
}

// Asset is what every exported thing has.
type Asset struct {
	Name, Description string
	IDs               []string // by which Cloud Pak's documents refer to it
	Source            string   // the export that it is from
	Modified          string   // in a form that sorts by time, if it is known
}

// Identity returns the asset.
func (a *Asset) Identity() *Asset { return a }

// Kind is a kind of job.
type Kind string

// The kinds.
const (
	Parallel  Kind = "parallel"
	Server    Kind = "server"
	Sequence  Kind = "sequence"
	Mainframe Kind = "mainframe"
	Container Kind = "container"
)

// Job is a graph of stages or of activities.
type Job struct {
	Asset
	Kind            Kind
	Folder          string
	Annotations     []string
	Parameters      []Parameter
	Stages          []*Stage
	Before, After   Subroutine
	AfterSuccess    bool   // After runs only if the job succeeds
	HandlesFailures bool   // an activity that fails, and has no trigger for that, ends the sequence
	Instances       bool   // several may run at once
	Pipeline        bool   // it is Cloud Pak's, where + joins strings
	Control         string // job control code that was written by hand
}

// Subroutine is what runs before or after a job.
type Subroutine struct{ Name, Argument string }

// ParameterType is the type of a Parameter.
type ParameterType uint8

// The types.
const (
	String ParameterType = iota
	Encrypted
	Integer
	Float
	Path
	Date
	Time
	Set
)

// Parameter is one of a job or of a set. A name that starts with $ is an environment variable's.
type Parameter struct {
	Name, Prompt, Default string
	Type                  ParameterType
}

// InvocationID is the macro that tells a job's instances apart.
const InvocationID = "DSJobInvocationId"

// VariableFor returns the environment variable that gives NAME, $NAME, SET.NAME or SET.$NAME a value which an export lacks.
func VariableFor(parameter string) string {
	if _, own, isVariable := strings.Cut(parameter, "$"); isVariable {
		return own
	}
	return strings.ToUpper(strings.ReplaceAll(parameter, ".", "_"))
}

// ParameterSet is parameters that jobs share.
type ParameterSet struct {
	Asset
	Parameters []Parameter
	ValueFiles []ValueFile
}

// ValueFile is one choice of values for a set.
type ValueFile struct {
	Name   string
	Values Properties
}

// Table is a table definition.
type Table struct {
	Asset
	Columns []Column
}

// Connection is a stored data connection.
type Connection struct {
	Asset
	Type       string // of the stages that use it, if that is known
	Properties Properties
}

// Routine is one in BASIC, or a transform.
type Routine struct {
	Asset
	Arguments []string
	Code      string
}

// The types of the stages that no export names alike.
const (
	ContainerUse  = "ContainerStage" // its property ContainerName says of which
	ContainerEdge = "ContainerEdge"  // where a container's links come in or go out
)

// Stage is a stage or an activity.
type Stage struct {
	Name, Type, Description  string
	Properties               Properties
	Inputs, Outputs          []*Link
	Variables, LoopVariables []Variable
	LoopCondition            string
	Arguments                Properties // expressions: an activity's arguments or user variables, or a container's parameters
}

// Variable is a transformer's. Its Derivation may be empty.
type Variable struct {
	Column
	Initial string
}

// LinkKind is what a link is for.
type LinkKind uint8

// The kinds, by DataStage's codes.
const (
	Stream LinkKind = iota + 1
	Reference
	Reject
)

// Link joins two stages. Either is nil if the link is loose.
type Link struct {
	Name     string
	Kind     LinkKind
	From, To *Stage
	Columns  []Column
	Out, In  Properties // of its two ends
}

// Column is one of a link or of a table.
type Column struct {
	Name, Description string
	Type              schema.Type // of the kind Null if we have none like it
	Microseconds, Key bool
	Format            string // its properties in a flat file, or for a generator
	Table             string // the definition that it was loaded from
	Derivation        string
	Lookup            string // what a lookup matches it with
	Caseless          bool
	Purpose           Purpose
	Expiry            string // its value in a version that has ended
}

// Purpose is a column's role in a slowly changing dimension.
type Purpose int

// The purposes, by DataStage's codes.
const (
	SurrogateKey Purpose = iota + 1
	BusinessKey
	Type1
	Type2
	CurrentIndicator
	EffectiveDate
	ExpirationDate
	KeyChain
)

func connect(l *Link, from, to *Stage) {
	if from != nil {
		l.From, from.Outputs = from, append(from.Outputs, l)
	}
	if to != nil {
		l.To, to.Inputs = to, append(to.Inputs, l)
	}
}

// Edges returns the links that come into a container, and those that leave it.
func (j *Job) Edges() (inputs, outputs []*Link) {
	for _, s := range j.Stages {
		if s.Type == ContainerEdge {
			inputs, outputs = append(inputs, s.Outputs...), append(outputs, s.Inputs...)
		}
	}
	return inputs, outputs
}

// Partner returns the one of a container's links that a link outside it continues, or nil.
func Partner(outer *Link, end Properties, outside, inside []*Link) *Link {
	for _, name := range []string{end.Get("PartnerLink"), outer.Name} {
		if i := slices.IndexFunc(inside, func(l *Link) bool { return l.Name == name }); i >= 0 {
			return inside[i]
		}
	}
	if len(outside) == 1 && len(inside) == 1 {
		return inside[0]
	}
	return nil
}

// inline puts a local container's stages in the place of its use. A link that has no partner is left loose.
func (j *Job) inline(use *Stage, inner *Job) {
	inputs, outputs := inner.Edges()
	for _, l := range slices.Concat(inputs, outputs) {
		if slices.Contains(inputs, l) {
			l.From = nil
		} else {
			l.To = nil
		}
	}
	for _, outer := range use.Inputs {
		if l := Partner(outer, outer.In, use.Inputs, inputs); l != nil && outer.From != nil {
			l.From, l.Out, l.Columns = outer.From, outer.Out, outer.Columns
			outer.From.Outputs[slices.Index(outer.From.Outputs, outer)] = l
		}
		outer.To = nil
	}
	for _, outer := range use.Outputs {
		if l := Partner(outer, outer.Out, use.Outputs, outputs); l != nil && l.From != nil {
			outer.From, outer.Out, outer.Columns = l.From, l.Out, withLookups(l.Columns, outer.Columns)
			l.From.Outputs[slices.Index(l.From.Outputs, l)] = outer
		} else {
			outer.From = nil
		}
	}
	j.Stages = slices.DeleteFunc(slices.Concat(j.Stages, inner.Stages), func(s *Stage) bool {
		return s == use || s.Type == ContainerEdge && slices.Contains(inner.Stages, s)
	})
	j.Annotations = append(j.Annotations, inner.Annotations...)
}

// withLookups returns some columns with the keys that a lookup has noted on others.
func withLookups(columns, noted []Column) []Column {
	for i := range columns {
		if k := slices.IndexFunc(noted, func(c Column) bool { return c.Name == columns[i].Name }); k >= 0 {
			columns[i].Lookup, columns[i].Caseless = noted[k].Lookup, noted[k].Caseless
		}
	}
	return columns
}

package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/nodes"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// Job is what the stages of one job share while they are derived. A container's stages are the job's own.
type Job struct {
	Setup
	FindSet      SetFinder // optional
	statusSetter *Stage

	IDs      *physical.IDs
	Stages   map[string]*Stage // by address
	Written  []*Stage          // in written order, without Uses
	Uses     []*Stage          // the container stages
	Read     map[string]bool   // the addresses of the links that something reads
	Misbound diag.List         // what is wrong with the names in Bound

	ports     map[string]*port // by address
	producers map[*link.Link]*Stage
	overflown bool
}

// Setup is what one run changes about a job's stages.
type Setup struct {
	Bound       map[string]string        // by address or, until the job is decoded, by name: a file to read or write in place of the stage's own file or table
	Rehearsal   *Rehearsal               // in a test
	HighestKeys map[string]schema.Int128 // by name: the last stored key that was given out
	Nodes       *nodes.Config            // if there is a configuration file
}

// NewJob returns a job with no stages.
func NewJob() *Job {
	return &Job{IDs: &physical.IDs{}, Stages: map[string]*Stage{}, Read: map[string]bool{}, ports: map[string]*port{}, producers: map[*link.Link]*Stage{}}
}

// Decode reads a job's blocks, and those of the containers that they use.
func (j *Job) Decode(blocks []*lang.Stage, scope *lang.Scope) {
	for _, block := range blocks {
		j.decode(block, scope, nil)
	}
	j.Bound = resolveBound(j.Written, j.Bound, &j.Misbound)
	j.connect()
}

func (j *Job) decode(block *lang.Stage, scope *lang.Scope, inside *container) {
	s := &Stage{Stage: block, job: j, parameters: scope, inside: inside, found: new(diag.List)}
	j.Stages[s.Address()] = s
	for _, kind := range Kinds {
		if kind.Role == block.Role && kind.Name == block.Kind {
			s.Spec = kind.New()
		}
	}
	d := &lang.Decoder{Scope: scope, Diags: s.diags()}
	_, d.Offline = s.bound()
	switch {
	case s.decodeGaps(d):
	case s.Spec == nil:
		d.Diags.Error(diag.UnknownBlock, block.KindAt, "there is no %q %s", block.Kind, block.Role).SuggestAmong(block.Kind, kindsOf(block.Role))
		d.FindLinks(block.Body)
	default:
		d.Decode(block.Body, block.Head, s.Spec)
	}
	if spec, ok := s.Spec.(describedSpec); ok {
		s.checkPool(spec.described())
	}
	if c, isUse := s.Spec.(*container); isUse {
		if c.expand(s); s.Spec != nil {
			j.Uses = append(j.Uses, s)
			return
		}
	}
	s.Links, j.Written = d.Links, append(j.Written, s)
}

func kindsOf(role string) (options []diag.Option) {
	for _, kind := range Kinds {
		if kind.Role == role {
			options = append(options, lang.KindOption(kind.Name, kind.Doc, kind.Example))
		}
	}
	return options
}

// full reports whether the job can take no more containers, and says so at the first one that is refused.
func (j *Job) full(s *Stage) bool {
	if !j.overflown && len(j.Stages) > maxStages {
		j.overflown = true
		s.diags().Error(diag.TooLarge, s.Head, "with its containers in place, the job has more than %d stages", maxStages).WithFix("Split it into several jobs.")
	}
	return j.overflown
}

// connect points each stage's links past any ports, and notes what is read.
func (j *Job) connect() {
	name := func(ref lang.LinkRef) lang.LinkRef {
		if p := j.ports[ref.Address()]; p != nil {
			p.named = true
		}
		return j.resolve(ref)
	}
	for _, s := range j.Written {
		for i, ref := range s.Links {
			s.Links[i] = name(ref)
			s.Links[i].At, j.Read[s.Links[i].Address()] = ref.At, true
		}
	}
	for _, s := range j.Written {
		if o, isLookup := s.Spec.(*lookup); isLookup {
			o.askSources(s)
			o.findStored(s)
		}
	}
	for _, p := range j.allPorts() {
		if from := name(p.Input); p.discardedAt != nil {
			j.Read[from.Address()] = true
		}
	}
}

func (j *Job) allPorts() (ports []*port) {
	for _, s := range j.Uses {
		c := s.Spec.(*container)
		ports = slices.Concat(ports, c.inputs, c.outputs)
	}
	return ports
}

// Finish checks what can be checked only once every stage is derived, and adds all the stages' diagnostics.
func (j *Job) Finish(diags *diag.List) {
	for _, s := range j.Uses {
		s.Spec.Derive(s)
	}
	for _, s := range j.Written {
		if _, isLookup := s.Spec.(*lookup); isLookup {
			j.markReferences(s.Inputs[1:], map[*Stage]bool{})
		}
	}
	all := slices.Concat(j.Written, j.Uses)
	// After a wrong reference, an output that seems unread is probably the one that was meant.
	sound := !diags.HasErrors() && !slices.ContainsFunc(all, func(s *Stage) bool { return s.found.HasErrors() })
	if sound {
		j.warnUnread()
	}
	for _, s := range all {
		s.waive()
	}
	for _, s := range all {
		s.checkWaivers(sound)
		diags.Add(s.located())
	}
}

func (j *Job) markReferences(inputs []*link.Input, seen map[*Stage]bool) {
	for _, in := range inputs {
		if from := j.producers[in.From]; from != nil && !seen[from] {
			if seen[from] = true; from.Source != nil {
				from.Source.Reference = true
			} else {
				j.markReferences(from.Inputs, seen)
			}
		}
	}
}

func (j *Job) warnUnread() {
	for _, p := range j.allPorts() {
		if !p.isInput() && !p.named {
			p.warnUnread()
			j.Read[p.from.Address] = true
		}
	}
	for _, s := range j.Written {
		s.WarnUnread()
	}
}

// located returns the stage's diagnostics, each pointing to both the definition and the use of every container around it.
func (s *Stage) located() diag.List {
	if s.inside == nil || len(*s.found) == 0 {
		return *s.found
	}
	var notes []diag.Note
	for c := s.inside; c != nil; c = c.stage.inside {
		if c.stage.Role == containerKind.Role {
			notes = append(notes, c.note())
		}
	}
	located := s.found.Noted()
	for _, d := range located {
		if !s.Head.Overlaps(d.Range) && !s.Body.SrcRange.Overlaps(d.Range) { // it is about something that was passed in
			d.WithNote(s.Head, "this stage of the container %s needs it", s.inside.use.Name)
		}
		d.Fix = strings.ReplaceAll(d.Fix, s.Within, "") // as it is written there
	}
	return located.Noted(notes...)
}

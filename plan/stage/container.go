package stage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var containerKind = &Kind{
	Role: "stage", Name: "container", New: func() Spec { return &container{} },
	Doc: "Puts a [container's](modules.md) stages in the job, under addresses such as `stage.NAME/stage.INNER`. " +
		"Its output `main` is read as `stage.NAME`, and any other as `stage.NAME.OUTPUT`. The example needs `module \"std\" { source = \"std\" }`.",
	Example: `stage "container" "newest" {
  container  = module.std.latest
  input      = source.orders
  parameters = { keys = ["customer"], order = ["day", "id"] }
}`,
}

// maxStages bounds a job's stages once its containers are put in place.
const maxStages = 2000

type container struct {
	Container  lang.ContainerRef `hcl:"container,required" doc:"The container, as container.NAME or module.MODULE.NAME."`
	Input      lang.LinkRef      `hcl:"input" doc:"The link to read, if the container has one input."`
	Inputs     lang.NamedLinks   `hcl:"inputs" doc:"A link for each of the container's inputs, by name."`
	Parameters lang.Arguments    `hcl:"parameters" doc:"A value for each of the container's parameters that has no default."`
	Discard    lang.Names        `hcl:"discard" doc:"Outputs whose rows are meant to be counted and thrown away, rejects included."`
	Described

	stage   *Stage
	use     *lang.Use
	inputs  []*port
	outputs []*port
}

// expand puts the container's stages in the job. If it cannot, the stage is left like one of an unknown kind.
func (c *container) expand(s *Stage) {
	if c.stage = s; !c.Container.OK() || c.recurs() || s.job.full(s) {
		s.Spec = nil
		return
	}
	c.enter(s.parameters.Enter(c.Container.Container, s.Address(), s.Head, &c.Parameters, s.diags()))
	c.connect()
	for _, name := range c.Discard.Items {
		if p := c.port(c.outputs, "output", name); p != nil {
			p.discardedAt = &name.At
		}
	}
	if c.Select.OK() {
		if p := c.port(c.outputs, "output", lang.Label{Name: lang.MainOutput, At: c.Select.At}); p != nil {
			p.selection = c.Select
		}
	}
}

func (c *container) recurs() bool {
	names := []string{c.Container.Container.Name}
	for outer := c.stage.inside; outer != nil; outer = outer.stage.inside {
		if names = slices.Insert(names, 0, outer.use.Name); outer.use.Container == c.Container.Container {
			c.stage.diags().Error(diag.Cycle, c.Container.At, "a container cannot hold itself: %s", strings.Join(names, " uses ")).
				WithFix("Move the shared stages into a container that uses neither.")
			return true
		}
	}
	return false
}

func (c *container) enter(use *lang.Use) {
	s := c.stage
	c.use, s.Derived = use, true
	var found diag.List
	ports := use.Ports(&found)
	s.diags().Add(found.Noted(c.note()))
	for _, declared := range ports.Inputs {
		c.inputs = append(c.inputs, c.addPort(s.Address()+"/input."+declared.Name, lang.OutputPort{Port: declared}))
	}
	for _, declared := range ports.Outputs {
		name := declared.Name
		if name == lang.MainOutput {
			name = ""
		}
		c.outputs = append(c.outputs, c.addPort(s.give(name, link.Shape{}).Address, declared))
	}
	for _, block := range use.Stages {
		s.job.decode(block, use.Scope, c)
	}
}

func (c *container) note() diag.Note {
	return diag.Note{Message: fmt.Sprintf("%s uses the container %s here", c.stage.Address(), c.use.Name), Range: c.stage.Head}
}

// connect gives each input the link that the use names for it.
func (c *container) connect() {
	s, given := c.stage, c.Inputs.Items
	switch {
	case c.Input.Set && (c.Inputs.Set || len(c.inputs) != 1):
		s.diags().Error(diag.InvalidValue, c.Input.At, "input serves alone, for a container with one input, and %s has %s", c.use.Name, plural(len(c.inputs), "input")).
			WithFix("Remove it, and name each link in inputs = { NAME = LINK }.").WithNote(c.use.Head, "it is defined here")
		return
	case c.Input.Set:
		given = []lang.NamedLink{{Label: c.inputs[0].Label, Link: c.Input}}
	}
	sound := !c.Inputs.Bad
	for _, named := range given {
		if p := c.port(c.inputs, "input", named.Label); p != nil {
			p.Input = named.Link
		} else {
			sound = false
		}
	}
	for _, p := range c.inputs {
		if !p.Input.Set && sound {
			s.diags().Error(diag.MissingAttribute, s.Head, "the container %s needs the input %s", c.use.Name, p.Name).
				WithFix("Add it, as in inputs = { %s = stage.NAME }.", p.Name).WithNote(p.Head, "it is declared here")
		}
	}
}

// port returns the port of a name, or nil if it reports an error.
func (c *container) port(ports []*port, noun string, name lang.Label) *port {
	var names []string
	for _, p := range ports {
		if names = append(names, p.Name); p.Name == name.Name {
			return p
		}
	}
	c.stage.diags().Error(diag.UnknownReference, name.At, "the container %s has no %s %q", c.use.Name, noun, name.Name).
		WithFix("Remove it.").Suggest(name.Name, names).WithNote(c.use.Head, "it is defined here")
	return nil
}

// Derive runs after all other stages, and checks the ports that none of them reads.
func (c *container) Derive(*Stage) {
	for _, p := range slices.Concat(c.inputs, c.outputs) {
		p.open()
	}
	for _, p := range c.outputs {
		p.checkFate()
	}
}

// Lower and Translate have nothing to add: the inner stages are the job's own.
func (*container) Lower(*Lowering) {}

func (*container) Translate(*sql.Script) {}

// DecodeAlone adds a container's stages with nothing known of a use, so that what is wrong with any use shows.
func (j *Job) DecodeAlone(definition *lang.Container, scope *lang.Scope) {
	s := &Stage{Stage: &lang.Stage{Block: definition.Block, Role: "container"}, job: j, found: new(diag.List)}
	c := &container{stage: s}
	s.Spec, j.Uses = c, append(j.Uses, s)
	c.enter(scope.Enter(definition, s.Address(), s.Head, &lang.Arguments{Attr: lang.Attr{Bad: true}}, s.diags()))
	for _, p := range c.outputs {
		p.discardedAt = &s.Head
	}
	j.connect()
}

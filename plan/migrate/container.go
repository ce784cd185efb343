package migrate

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/lang/datastage"
)

// portName returns that of the input or the output by which a link crosses a container's edge.
func (u *unit) portName(l *datastage.Link) string {
	inputs, outputs := u.design.Edges()
	all := slices.Concat(inputs, outputs)
	return outputName(l, all[:slices.Index(all, l)])
}

func (u *unit) inputPort(l *datastage.Link) stream {
	rows := declaredStream("input."+u.portName(l), l.Columns)
	var columns []attribute
	for _, c := range rows.columns {
		columns = append(columns, attribute{name: c.name, value: c.String()})
	}
	u.body.add("input", u.portName(l)).set("columns", object(columns))
	return rows
}

// edge declares a container's outputs.
func (f *flow) edge() {
	for i, l := range f.stage.Inputs {
		f.body.add("output", f.portName(l)).set("input", f.inputs[i].link)
		f.ports[l] = f.inputs[i]
	}
}

// borrowColumns gives a source's link that has none those of the container that it goes into, which they had to match.
func (u *unit) borrowColumns(use *datastage.Stage) {
	inner := u.project.containers[use.Properties.Get("ContainerName")]
	if use.Type != datastage.ContainerUse || inner == nil {
		return
	}
	inputs, _ := inner.design.Edges()
	for _, outer := range use.Inputs {
		if l := datastage.Partner(outer, outer.In, use.Inputs, inputs); l != nil && outer.Columns == nil && outer.From != nil && outer.From.Inputs == nil {
			outer.Columns = l.Columns
		}
	}
}

// container translates the use of a shared one.
func (f *flow) container() {
	f.heed("ContainerType", "ContainerId", "PipelineId", "Container")
	name := cmp.Or(f.get("ContainerName"), f.stage.Name)
	inner := f.project.containers[name]
	if inner == nil {
		addOnce(&f.MissingJobs, name)
		f.gap("the export lacks the shared container "+name, f.original())
		return
	}
	inner.translate()
	f.uses = append(f.uses, inner)
	inputs, outputs := inner.design.Edges()
	var links []attribute
	for i, outer := range f.stage.Inputs {
		l := datastage.Partner(outer, outer.In, f.stage.Inputs, inputs)
		if l == nil {
			f.gap("the container has no input for the link "+outer.Name, "")
			return
		}
		rows, _ := f.arrived(i)
		rows = f.reshape(outer.Name, rows.unowned(), f.lines(&datastage.Link{Columns: l.Columns}, rows, rows.byName))
		links = append(links, attribute{name: inner.portName(l), value: rows.link})
	}
	if len(links) < len(inputs) {
		f.gap("no link goes into one of the container's inputs", "")
		return
	}
	b := f.start("stage", "container").set("container", "container."+inner.name).set("inputs", object(links)).set("parameters", object(f.containerArguments(inner)))
	unread := slices.Clone(outputs)
	for _, outer := range f.outputs {
		if l := datastage.Partner(outer, outer.Out, f.outputs, outputs); l != nil {
			rows := inner.ports[l].from(f.address()+"."+inner.portName(l), nil)
			f.hand(outer, rows, rows.byName)
			unread = slices.DeleteFunc(unread, func(other *datastage.Link) bool { return other == l })
		}
	}
	var discarded []string
	for _, l := range unread {
		discarded = append(discarded, inner.portName(l))
	}
	b.names("discard", discarded)
}

func (f *flow) containerArguments(inner *unit) (arguments []attribute) {
	for _, p := range inner.parameters {
		given := f.stage.Arguments.Get(p.Name)
		switch {
		case p.Name == rejectsFolder:
			arguments = append(arguments, attribute{name: p.name, value: append(f.rejectsPath(), piece{text: "/" + f.name}).String()})
			continue
		case !p.read:
			continue
		case given == "" && f.parameter(p.Name) != nil:
			given = "#" + p.Name + "#"
		case given == "" && p.open(p.Default) && p.formula == "":
			given = "#" + f.declare(p.Parameter).Name + "#"
		case given == "":
			continue
		}
		t := f.template(given)
		if p.place != 0 {
			t = f.path(given)
		}
		if p.needed {
			t.need()
		}
		arguments = append(arguments, attribute{name: p.name, value: t.String()})
	}
	return arguments
}

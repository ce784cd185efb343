package lang

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

var (
	named    = []string{"NAME"}
	ofAKind  = []string{"KIND", "NAME"}
	anyLinks = diag.Option{Kind: diag.Link}
)

// blockTypes describes those that are not a spec's setting.
var blockTypes = map[string]diag.Option{
	"environment":   {Labels: named, Doc: "A place where jobs run, such as dev or prod."},
	"parameter_set": {Labels: named, Doc: "Parameters that jobs share, with values for each environment."},
	"connection":    {Labels: named, Doc: "A database, a store, a broker, a service or a mail server."},
	"schema":        {Labels: named, Doc: "Columns and their types, in written order. They are required unless nullable."},
	"job":           {Labels: named, Doc: "A graph of sources, stages and targets, which is committed as a whole."},
	"sequence":      {Labels: named, Doc: "Steps that run in order, and resume after a failure."},
	"container":     {Labels: named, Doc: "A graph of stages that jobs use as one stage."},
	"function":      {Labels: named, Doc: "A row expression with a name and typed arguments."},
	"module":        {Labels: named, Doc: "Brings in the containers, functions and schemas of std, a folder or a git repository."},
	"test":          {Labels: named, Doc: "Some rows or stubbed steps, and what must come of them."},
	"source":        {Labels: ofAKind, Doc: "Reads rows."},
	"stage":         {Labels: ofAKind, Doc: "Takes rows from links, and hands rows on."},
	"target":        {Labels: ofAKind, Doc: "Writes rows."},
	"step":          {Labels: ofAKind, Doc: "One thing that a sequence does."},
	"parameter":     {Labels: named, Doc: "A typed value that can differ from run to run."},
	"values":        {Labels: named, Doc: "The parameters' values in the environment of this name, or for a run that chooses them."},
	"input":         {Labels: named, Doc: "A link into the container, read as input.NAME."},
	"output":        {Labels: named, Doc: "A link that the container hands on. The one called main is read as the stage itself."},
	"given":         {Labels: []string{"LINK"}, Doc: "The rows of a link, in place of those that the job would make."},
	"expect":        {Labels: []string{"LINK"}, Doc: "What must be found on a link, at a target, or of a step."},
	"stub":          {Labels: []string{"STEP"}, Doc: "How a step ends. One with no stub succeeds."},
	"batch":         {Doc: "Says which applies are of the same work, so that it is done once."},
	"schedule":      {Doc: "Says when a cluster starts this."},
	"on_error":      {Doc: "Steps that run when another has failed."},
	"ledger":        {Doc: "The database that records this environment's runs."},
	"cluster":       {Doc: "The Temporal server, and the exchange, of this environment's workers."},
	"each":          {Doc: "Gives several columns one row expression."},
}

func blockOptions(types ...string) (options []diag.Option) {
	for _, name := range types {
		o := blockTypes[name]
		o.Name, o.Kind = name, diag.Block
		options = append(options, o)
	}
	return options
}

// KindOption describes a kind of stage or step.
func KindOption(name, doc, example string) diag.Option {
	return diag.Option{Name: name, Doc: doc + "\n\n```hcl\n" + example + "\n```"}
}

// offerBlock names a type that was taken out of a body before the rest was decoded.
func offerBlock(diags *diag.List, body *hclsyntax.Body, taken string) {
	for _, block := range body.Blocks {
		if block.Type == diag.Cursor {
			diags.AtCursor(block.TypeRange, blockOptions(taken)...)
		}
	}
}

func settingOptions(settings []Setting) (options []diag.Option) {
	for _, s := range settings {
		o := diag.Option{Name: s.Name, Kind: diag.Attribute, Detail: s.Takes(), Doc: s.Doc}
		if s.Type == "block" {
			if o.Kind = diag.Block; s.Nested != nil {
				o.Labels = named
			}
		}
		options = append(options, o)
	}
	return options
}

// Takes says in a few words what the setting's value is.
func (s Setting) Takes() string {
	value := s.Type
	if len(s.Choices) > 0 {
		value = `"` + strings.Join(s.Choices, `", "`) + `"`
	}
	if s.Required {
		value += ", required"
	}
	return value
}

// describable is a definition that can say more of itself than its name.
type describable interface{ describe() (detail, doc string) }

func (j *Job) describe() (_, _ string)       { return j.Kind, j.Description.Value }
func (c *Container) describe() (_, _ string) { return "container", c.Description.Value }
func (f *Function) describe() (_, _ string) {
	return fmt.Sprintf("%s: %s", f.Signature(), f.Returns.Type), f.Description.Value
}

func (s *Schema) describe() (_, _ string) { return "schema", FieldTable(s.Fields) }

// FieldTable lists columns and their types in Markdown, as a schema declares them.
func FieldTable(fields []schema.Field) string {
	widest := 0
	for _, f := range fields {
		widest = max(widest, utf8.RuneCountInString(f.Name))
	}
	var table strings.Builder
	for _, f := range fields { // indented, and each on one line, so that no name can end the block
		fmt.Fprintf(&table, "    %-*s = %s\n", widest, strings.Join(strings.Fields(f.Name), " "), f.Type)
	}
	return table.String()
}

func definitionOptions[T defined](prefix string, all *Definitions[T]) (options []diag.Option) {
	for _, item := range all.All {
		o := diag.Option{Name: prefix + item.definition().Name, Kind: diag.Reference, At: item.definition().At}
		if d, ok := any(item).(describable); ok {
			o.Detail, o.Doc = d.describe()
		}
		options = append(options, o)
	}
	return options
}

// referenceOptions returns a module's definitions of one type, and those of the modules that it brings in.
func referenceOptions[T defined](m *Module, prefix string, of func(*Module) *Definitions[T]) []diag.Option {
	options := definitionOptions(prefix, of(m))
	for _, i := range m.Imports.All {
		if i.module != nil {
			options = append(options, definitionOptions("module."+i.Name+".", of(i.module))...)
		}
	}
	return options
}

// FunctionOptions returns the project's functions that a row expression can call here.
func (s *Scope) FunctionOptions() []diag.Option {
	options := referenceOptions(s.module, "", func(m *Module) *Definitions[*Function] { return &m.Functions })
	for i := range options {
		options[i].Kind = diag.Function
	}
	return options
}

// ParameterOptions returns those that can be read here. It shows no value, which may be secret.
func (s *Scope) ParameterOptions() (options []diag.Option) {
	add := func(prefix string, parameters []Parameter) {
		for _, p := range parameters {
			options = append(options, diag.Option{Name: prefix + p.Name, Kind: diag.Reference, Detail: p.Type.Type.String(), Doc: p.Description.Value, At: p.At})
		}
	}
	switch {
	case s.use != nil:
		for _, p := range s.use.Parameters {
			detail := cmp.Or(string(p.Type.naming), p.Type.Type.String())
			options = append(options, diag.Option{Name: "param." + p.Name, Kind: diag.Reference, Detail: detail, Doc: p.Description.Value, At: p.At})
		}
	case s.job == nil:
		return nil
	case !s.inSet:
		add("param.", s.job.Parameters)
	}
	if s.outermost().module == s.module {
		for _, set := range s.module.ParameterSets.All {
			add("param."+set.Name+".", set.Parameters)
		}
	}
	return options
}

// offerWords names those that are understood before an expression is refused.
func offerWords[T ~string](d *Decoder, e hcl.Expression, words ...T) {
	if hcl.ExprAsKeyword(e) == diag.Cursor {
		d.Diags.AtCursor(e.Range(), diag.Words(words...)...)
	}
}

// valueOptions returns what a bare expression can name.
func (s *Scope) valueOptions(functions map[string]function.Function) []diag.Option {
	options := s.ParameterOptions()
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		options = append(options, diag.Option{Name: name, Kind: diag.Function, Doc: functions[name].Description()})
	}
	return options
}

func (s *Scope) connectionOptions() []diag.Option {
	switch {
	case s.use != nil:
		return definitionOptions("connection.", &s.use.connections)
	case s.job != nil:
		return definitionOptions("connection.", &s.job.connections)
	}
	return nil
}

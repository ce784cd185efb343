package lang

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
)

// Written is one thing that a block says, for comparing two versions of it.
type Written struct {
	Within []string // the blocks around it, such as reference "customer"
	Name   string   // empty for the block itself
	Text   string   // as it is written
	Value  string   // what that comes to
	At     hcl.Range
}

// Path names it among those of one spec.
func (w Written) Path() string {
	return strings.TrimSpace(strings.Join(w.Within, " ") + " " + w.Name)
}

// Written returns all that is stated in a decoded spec, and the parameters and functions that its expressions use.
func (s *Scope) Written(spec any) []Written {
	w := &writing{Scope: s}
	w.spec(reflect.ValueOf(spec).Elem(), nil)
	return w.all
}

type writing struct {
	*Scope
	all []Written
}

func (w *writing) spec(spec reflect.Value, within []string) {
	for _, s := range SettingsOf(spec.Type()) {
		switch field := spec.FieldByIndex(s.index); stated := field.Addr().Interface().(type) {
		case attribute:
			if stated.attr().Set {
				w.attribute(Written{Within: within, Name: s.Name, At: stated.attr().At}, stated)
			}
		case *Assignments:
			for _, a := range *stated {
				w.attribute(Written{Within: append(slices.Clip(within), s.Name), Name: a.Name, At: a.At}, &a.Value)
			}
		default:
			for i := range field.Len() {
				named, _ := reflect.TypeAssert[interface{ block() *Block }](field.Index(i).Addr())
				inner := append(slices.Clip(within), fmt.Sprintf("%s %q", s.Name, named.block().Name))
				w.all = append(w.all, Written{Within: inner, At: named.block().Head})
				w.spec(field.Index(i), inner)
			}
		}
	}
}

func (w *writing) attribute(written Written, a attribute) {
	sources := w.outermost().module
	written.Text = oneLine(string(sources.source(written.At)))
	switch a := a.(type) {
	case *RowText:
		written.Text, written.Value = oneLine(a.Text), squeezed(a.Text)
		w.uses(a.Text, written.At)
	case *SchemaRef:
		if a.Schema == nil {
			return
		}
		for _, f := range a.Schema.Fields { // the types are compared on the links
			f.Type = TypeSpec{}.Type
			if layout := leaves(reflect.ValueOf(f)); layout != f.Name {
				layout = strings.TrimPrefix(layout, f.Name+" ")
				w.all = append(w.all, Written{Within: []string{"schema"}, Name: f.Name, Text: layout, Value: layout, At: written.At})
			}
		}
		rest := *a.Schema
		rest.Definition, rest.Fields = Definition{}, nil
		written.Value = leaves(reflect.ValueOf(rest))
	default:
		if written.Value = leaves(reflect.ValueOf(a)); written.Value == "" {
			written.Value = string(sources.spelling(written.At).text)
			w.uses(written.Value, written.At)
		}
	}
	w.all = append(w.all, written)
}

// uses adds the parameters and the project's functions that some text mentions.
func (w *writing) uses(text string, at hcl.Range) {
	m := w.outermost().module
	add := func(name, text, value string) bool {
		fresh := !slices.ContainsFunc(w.all, func(other Written) bool { return other.Name == name })
		if fresh {
			w.all = append(w.all, Written{Within: []string{"uses"}, Name: name, Text: text, Value: value, At: at})
		}
		return fresh
	}
	for _, n := range mentionsIn([]byte(text)) {
		if n.kind == "param" {
			name, _, _ := strings.Cut(strings.TrimSuffix(n.name+"."+n.member, "."), "-")
			if b := cmp.Or(w.bound[name], w.outermost().bound[name]); b != nil {
				add("param."+name, b.spelled(), b.spelled())
			}
			continue
		}
		for _, in := range m.Loaded {
			f, found := in.Functions.Find(cmp.Or(n.member, n.name))
			if !found || n.kind != "function" && n.kind != "module" {
				continue
			}
			signature := leaves(reflect.ValueOf(f.Arguments)) + " " + f.Returns.Type.String()
			if add(f.Name+"()", oneLine(f.Value.Text), signature+": "+squeezed(f.Value.Text)) {
				w.uses(f.Value.Text, at)
			}
		}
	}
}

func (b *Binding) spelled() string {
	if b.Naming != "" {
		return leaves(reflect.ValueOf(b.Columns))
	}
	return b.Shown()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// squeezed returns an expression with no space outside its strings, except between words. Where a comment may run to a line's end, its layout counts.
func squeezed(text string) string {
	if strings.Contains(strings.TrimSpace(text), "\n") && (strings.Contains(text, "--") || strings.Contains(text, "//")) {
		return text
	}
	var out []rune
	var quote rune
	var escaped, spaced bool
	isWord := func(c rune) bool { return !strings.ContainsRune("()[],?:+-*/%<>=!&|'\"`", c) }
	for _, c := range text {
		switch {
		case quote != 0:
			if c == quote && !escaped {
				quote = 0
			}
			escaped = c == '\\' && !escaped && quote != '`'
		case strings.ContainsRune(" \t\r\n", c):
			spaced = len(out) > 0
			continue
		case strings.ContainsRune("'\"`", c):
			quote = c
		case spaced && isWord(c) && isWord(out[len(out)-1]):
			out = append(out, ' ')
		}
		out, spaced = append(out, c), false
	}
	return string(out)
}

// leaves spells out a decoded value, without its places in the source.
func leaves(v reflect.Value) string {
	if v.IsZero() {
		return ""
	}
	switch value := v.Interface().(type) {
	case Attr, hcl.Range, []hcl.Range:
		return ""
	case *Binding:
		return value.Name + "=" + value.spelled()
	case defined:
		return value.definition().Name
	case []byte:
		return fmt.Sprintf("content %.4x", sha256.Sum256(withPlainEndings(value)))
	case Statement:
		return squeezed(strings.Join(each(reflect.ValueOf(value.Parts)), " "))
	case fmt.Stringer:
		return value.String()
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return leaves(v.Elem())
	case reflect.Slice, reflect.Array:
		return fmt.Sprintf("%q", each(v))
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && value.Kind() == reflect.Bool && value.Bool() && field.Name != "Value" {
				parts = append(parts, strings.ToLower(field.Name))
			} else if field.IsExported() {
				parts = append(parts, leaves(value))
			}
		}
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
	}
	return fmt.Sprint(v.Interface())
}

func each(list reflect.Value) (items []string) {
	for i := range list.Len() {
		items = append(items, leaves(list.Index(i)))
	}
	return items
}

// Values returns what an environment states, and the value that each set's parameters have there, by name.
// None comes from an environment variable.
func (m *Module) Values(e *Environment) (all []Written) {
	s := m.bindSets(e, new(diag.List))
	all = s.Written(e)
	if ledger := s.Ledger(new(diag.List)); ledger != nil {
		all = append(all, Written{Name: "ledger", Text: ledger.URL.Value, Value: ledger.URL.Value})
	}
	if c := s.Cluster(new(diag.List)); c != nil {
		for _, w := range s.Written(c) {
			w.Name = "cluster." + w.Name
			all = append(all, w)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.bound)) {
		b := s.bound[name]
		value := b.Shown()
		if b.UnsetEnv != "" {
			value = "$" + b.UnsetEnv
		} else if passwordInURL().MatchString(value) || passwordParameter().MatchString(value) {
			value = "(hidden)"
		}
		all = append(all, Written{Name: "param." + name, Text: value, Value: value, At: b.Parameter.Head})
	}
	return all
}

// NoVariables is a LookupEnv that finds none.
func NoVariables(string) (string, bool) { return "", false }

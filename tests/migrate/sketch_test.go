// Package migrate imports exports and runs what comes of them.
package migrate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A sketch is a job in a few lines, which is written out as DSX:
//
//	job NAME | sequence NAME | server NAME | container NAME | set NAME | routine NAME
//	stage NAME TYPE
//	link NAME FROM TO [reference|reject] [| COLUMN | COLUMN...]
//
// The indented lines after one belong to it:
//
//	NAME = VALUE [{NAME=VALUE; NAME=VALUE}]      a property; a link's are "in NAME" or "out NAME"; ".NAME" is a record's own field
//	parameter NAME TYPE [DEFAULT] | argument NAME EXPRESSION | variable COLUMN | loop COLUMN | while EXPRESSION | | COLUMN
//
// A column is NAME TYPE[?] [key] [from INITIAL] [as PURPOSE [until EXPIRY]] [{FORMAT}] [:= DERIVATION | == LOOKUP]. A link with none has those of its stage's first input.
// An end that is named NAME.csv is a Sequential File, with commas, no quotes, and nothing for null.

type record struct {
	fields  []string
	members map[string][]*record
}

func (r *record) set(pairs ...string) *record {
	for i := 0; i < len(pairs); i += 2 {
		value := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\x01", `\(1)`, "\x02", `\(2)`, "\x03", `\(3)`, "¶", `\(A)`).Replace(pairs[i+1])
		r.fields = append(r.fields, pairs[i]+` "`+strings.NewReplacer("␟", `\S`, "␞", `\V`).Replace(value)+`"`)
	}
	return r
}

func (r *record) add(collection string, pairs ...string) {
	if r.members == nil {
		r.members = map[string][]*record{}
	}
	r.members[collection] = append(r.members[collection], new(record).set(pairs...))
}

func (r *record) write(out *strings.Builder, kind string) {
	fmt.Fprintf(out, "BEGIN %s\r\n%s\r\n", kind, strings.Join(r.fields, "\r\n"))
	for _, collection := range []string{"Parameters", "Arguments", "ParameterValues", "Properties", "StageVars", "LoopVars", "LoopCondition", "Columns"} {
		if r.members[collection] != nil {
			fmt.Fprintf(out, "%s \"C\"\r\n", collection)
		}
		for _, member := range r.members[collection] {
			member.write(out, "DSSUBRECORD")
		}
	}
	fmt.Fprintf(out, "END %s\r\n", kind)
}

var (
	columnForm = regexp.MustCompile(`^(\S+) (\w+)(?:\((\d+)(?:,(\d+))?\))?(\?)?( key)?(?: from (\S+))?(?: as (\d)(?: until (\S+))?)?(?: \{(.*?)\})?(?: := (.*)| == (.*))?$`)
	sqlTypes   = map[string]string{"Char": "1", "VarChar": "12", "Decimal": "3", "Integer": "4", "TinyInt": "-6", "BigInt": "-5", "Double": "8", "Date": "9", "Time": "10", "Timestamp": "11"}
	valueTypes = map[string]string{"String": "0", "Encrypted": "1", "Integer": "2", "Float": "3", "Pathname": "4", "Date": "6", "Set": "13"}
)

func (r *record) addColumn(collection, text string) {
	c := columnForm.FindStringSubmatch(strings.TrimSpace(text))
	if c == nil || sqlTypes[c[2]] == "" {
		panic("this is no column: " + text)
	}
	r.add(collection, "Name", c[1], "SqlType", sqlTypes[c[2]], "Precision", c[3], "Scale", c[4], "Nullable", strconv.Itoa(len(c[5])), "KeyPosition", strconv.Itoa(min(len(c[6]), 1)),
		"InitialValue", c[7], "SCDPurpose", c[8], "Expire", c[9], "APTFieldProp", c[10], "Derivation", c[11], "KeyExpression", c[12])
}

var innerProperties = regexp.MustCompile(`^(.*) \{(.*)\}$`)

func (r *record) addProperty(text string) {
	name, value, _ := strings.Cut(text, " = ")
	if field, own := strings.CutPrefix(name, "."); own {
		r.set(field, value)
		return
	}
	if parts := innerProperties.FindStringSubmatch(value); parts != nil {
		value = "\x02\x020\x01\x03" + name + "\x02" + parts[1] + "\x020"
		for inner := range strings.SplitSeq(parts[2], "; ") {
			value += "\x01\x03\x03" + strings.Replace(inner, "=", "\x02", 1) + "\x020"
		}
	}
	r.add("Properties", "Name", name, "Value", value)
}

type sketchedStage struct {
	record
	inputs, outputs []string
	passed          []string // the columns of its first input, as an output takes them
}

// design is one asset of a sketch.
type design struct {
	kind, name string
	root       record
	names      []string
	stages     map[string]*sketchedStage
	pins       []*record
}

func (d *design) stage(name, stageType string) *sketchedStage {
	if d.stages[name] == nil {
		d.stages[name], d.names = &sketchedStage{}, append(d.names, name)
		oleType := map[string]string{"Container": "CContainerStage", "Edge": "CContainerView"}[stageType]
		d.stages[name].set("Identifier", name, "OLEType", cmp.Or(oleType, "CCustomStage"), "Name", strings.TrimSuffix(name, ".csv"), "StageType", stageType)
	}
	return d.stages[name]
}

// link returns its two ends.
func (d *design) link(words, columns []string) (out, in *record) {
	name, from, to := words[0], d.stage(words[1], "PxSequentialFile"), d.stage(words[2], "PxSequentialFile")
	out = new(record).set("Identifier", name+"-out", "Name", name, "Partner", words[2]+"|"+name+"-in")
	in = new(record).set("Identifier", name+"-in", "Name", name, "Partner", words[1]+"|"+name+"-out", "LinkType", strconv.Itoa(2+slices.Index([]string{"reference", "reject"}, words[len(words)-1])))
	from.outputs, to.inputs, d.pins = append(from.outputs, name+"-out"), append(to.inputs, name+"-in"), append(d.pins, out, in)
	if len(columns) == 0 {
		columns = from.passed
	}
	for _, c := range columns {
		if out.addColumn("Columns", c); len(to.inputs) == 1 {
			declared := strings.Fields(c)
			to.passed = append(to.passed, fmt.Sprintf("%s %s := %s.%[1]s", declared[0], declared[1], name))
		}
	}
	for i, end := range []*record{out, in} {
		if strings.HasSuffix(words[1+i], ".csv") && (i == 1 || len(from.outputs) == 1 && from.inputs == nil) {
			end.addProperty("file = " + words[1+i])
			defer end.addProperty("SchemaFormat = final_delim=end, delim=',', null_field='', quote=none")
		}
	}
	return out, in
}

func (d *design) write(out *strings.Builder) {
	block := map[string]string{"container": "DSSHAREDCONTAINER", "set": "DSPARAMETERSETS", "routine": "DSROUTINES"}[d.kind]
	fmt.Fprintf(out, "BEGIN %s\r\nIdentifier %q\r\n", cmp.Or(block, "DSJOB"), d.name)
	if d.kind == "set" || d.kind == "routine" {
		d.root.set("Identifier", d.name)
	}
	d.root.set("Identifier", "ROOT", "JobType", map[string]string{"job": "3", "sequence": "2"}[d.kind]).write(out, "DSRECORD")
	for _, name := range d.names {
		s := d.stages[name]
		s.set("InputPins", strings.Join(s.inputs, "|"), "OutputPins", strings.Join(s.outputs, "|")).write(out, "DSRECORD")
	}
	for _, pin := range d.pins {
		pin.write(out, "DSRECORD")
	}
	fmt.Fprintf(out, "END %s\r\n", cmp.Or(block, "DSJOB"))
}

func (r *record) addLine(line string) {
	word, rest, _ := strings.Cut(line, " ")
	name, value, _ := strings.Cut(rest, " ")
	switch {
	case name == "=":
		r.addProperty(line)
	case word == "parameter":
		valueType, usual, _ := strings.Cut(value, " ")
		r.add("Parameters", "Name", name, "ParamType", valueTypes[valueType], "Default", usual)
	case word == "argument":
		r.add("ParameterValues", "Name", name, "DisplayValue", value)
		if value == "" { // a routine's
			r.add("Arguments", "Name", name)
		}
	case word == "while":
		r.add("LoopCondition", "Expression", rest)
	default:
		r.addColumn(map[string]string{"variable": "StageVars", "loop": "LoopVars", "|": "Columns"}[word], rest)
	}
}

func dsxOf(sketch string) string {
	var all []*design
	var d *design
	var at, in *record
	for line := range strings.SplitSeq(sketch, "\n") {
		parts, body := strings.Split(line, " | "), strings.TrimSpace(line)
		switch words := strings.Fields(parts[0]); {
		case body == "" || body[0] == '#':
		case strings.HasPrefix(line, "  in "):
			in.members["Properties"] = slices.Insert(in.members["Properties"], 0, propertyOf(body[len("in "):]))
		case strings.HasPrefix(line, "  out "):
			at.members["Properties"] = slices.Insert(at.members["Properties"], 0, propertyOf(body[len("out "):]))
		case line[0] == ' ':
			at.addLine(body)
		case words[0] == "stage":
			at = &d.stage(words[1], words[2]).record
		case words[0] == "link":
			at, in = d.link(words[1:], parts[1:])
			at.add("Properties", "Name", "LinkMinimised")
			in.add("Properties", "Name", "LinkMinimised")
		default:
			d = &design{kind: words[0], name: words[1], stages: map[string]*sketchedStage{}}
			all, at = append(all, d), &d.root
		}
	}
	var out strings.Builder
	out.WriteString("BEGIN HEADER\r\nCharacterSet \"CP1252\"\r\nEND HEADER\r\n")
	for _, d := range all {
		d.write(&out)
	}
	return out.String()
}

func propertyOf(text string) *record {
	var holder record
	holder.addProperty(text)
	return holder.members["Properties"][0]
}

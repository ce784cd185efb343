package infer

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/schema"
)

// Result is a schema, and how a source reads the file with it.
type Result struct {
	Name     string    `json:"name"`
	Kind     string    `json:"source_kind"`
	Settings []Setting `json:"settings"`
	Columns  []Column  `json:"columns"`
	Rows     *int64    `json:"rows_read,omitempty"` // none where the file only describes others
	Notes    []string  `json:"notes,omitempty"`
	HCL      string    `json:"hcl"`

	ownColumns bool     // the source takes no schema
	unread     []string // the columns that are left out
}

// Setting is an attribute of a block.
type Setting struct {
	Name  string                  `json:"name"`
	Value ctyjson.SimpleJSONValue `json:"value"`
}

// Column is one of the schema's.
type Column struct {
	Name     string    `json:"name"`
	Type     Type      `json:"type"`
	Header   string    `json:"header,omitempty"`
	Format   string    `json:"format,omitempty"`
	Settings []Setting `json:"settings,omitempty"`
	Note     string    `json:"note,omitempty"`

	heading    string // as the file has it
	allNull    bool
	hasNumbers bool // that are marked as such, by their format or by DataStage's padding
}

// Type is shown in JSON as it is written in a schema.
type Type struct{ schema.Type }

// MarshalJSON implements json.Marshaler.
func (t Type) MarshalJSON() ([]byte, error) { return json.Marshal(t.String()) }

func setting(name string, value cty.Value) Setting {
	return Setting{name, ctyjson.SimpleJSONValue{Value: value}}
}

func (s Setting) String() string {
	return s.Name + " = " + string(hclwrite.TokensForValue(s.Value.Value).Bytes()) + "\n"
}

func (r *Result) set(name string, value cty.Value) {
	r.Settings = append(r.Settings, setting(name, value))
}

func (r *Result) has(name string) bool {
	return slices.ContainsFunc(r.Settings, func(s Setting) bool { return s.Name == name })
}

func (r *Result) setUnlessStated(name string, value cty.Value) {
	if !r.has(name) {
		r.set(name, value)
	}
}

// stated returns a setting as text, or nothing.
func (r *Result) stated(name string) string {
	for _, s := range r.Settings {
		if text, err := convert.Convert(s.Value.Value, cty.String); s.Name == name && err == nil {
			return text.AsString()
		}
	}
	return ""
}

// texts returns the settings that are not empty, among pairs of a name and a value.
func texts(pairs ...string) (settings []Setting) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			settings = append(settings, setting(pair[0], cty.StringVal(pair[1])))
		}
	}
	return settings
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Result) noteRejects(count int64, first *flow.Rejection) {
	if count > 0 {
		r.note("Rows that will be rejected: %s. The first is line %d: %s.", humanize.Comma(count), first.Line, first.Detail)
	}
}

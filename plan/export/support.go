package export

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// kinds has the kinds of stage that can be exported, as ROLE KIND, each with the settings that cannot.
var kinds = map[string][]string{
	"source file":          {"connection", "manifest", "save", "escape", "title", "trailer"},
	"source row_generator": nil,
	"target file":          {"connection", "escape", "trailer"},

	"stage aggregator": nil, "stage assert": nil, "stage change_apply": nil, "stage change_capture": nil, "stage checksum": nil,
	"stage column_export": nil, "stage column_generator": nil, "stage compare": nil, "stage container": nil, "stage copy": nil,
	"stage difference": nil, "stage filter": nil, "stage funnel": nil, "stage head": nil, "stage join": nil, "stage lookup": nil,
	"stage merge": nil, "stage modify": nil, "stage peek": nil, "stage pivot": nil, "stage remove_duplicates": nil, "stage sample": nil,
	"stage scd": nil, "stage sort": nil, "stage switch": nil, "stage tail": nil, "stage unpivot": nil,

	"stage surrogate_key": {"state"},
	"stage transformer":   {"loop", "user_status"},
}

func (j *job) checkStage(s *stage.Stage) {
	refused, known := kinds[s.Role+" "+s.Kind]
	if !known {
		j.refuse(s.KindAt, "the %s %s %s", s.Kind, s.Role, s.Name)
		return
	}
	for _, name := range refused {
		if setting := s.Body.Attributes[name]; setting != nil {
			j.refuse(setting.NameRange, "the %s of %s", name, s.Address())
		}
		for _, block := range s.Body.Blocks {
			if block.Type == name {
				j.refuse(block.DefRange(), "the %s of %s", name, s.Address())
			}
		}
	}
	if layout, format := s.Layout(); layout != nil {
		if what, word := unfitFile(s, layout, format); what != "" {
			at := s.Head
			if setting := s.Body.Attributes[word]; setting != nil {
				at = setting.SrcRange
			}
			j.refuse(at, "in %s, %s", s.Address(), what)
		}
	}
}

// unfitFile returns what the driver could not read or write of a stage's file, and the setting that is likely to ask for it.
func unfitFile(s *stage.Stage, layout *stage.Formatted, format string) (what, setting string) {
	var packing tabular.Packing
	if s.File != nil {
		packing = s.File.Packing
	} else {
		packing = s.Source.Files.For(s.Source.Files.Path)
	}
	switch ending := layout.RecordEnding.Value; {
	case format != "delimited" && format != "parquet":
		return "the format " + format, "path"
	case s.File != nil && (s.File.Collect == string(lang.Ordered) || s.File.Collect == string(lang.RoundRobin)) && s.Inputs[0].Partitioning.Method != lang.Single:
		return "an order that depends on the partitions", "collect"
	case format == "parquet" && s.File != nil && s.File.Mode == stage.Append:
		return "appending to Parquet", "mode"
	case format == "parquet":
	case packing.Compression == tabular.Zstd:
		return "text compressed with zstd", "path"
	case !packing.Encoding.IsUTF8() || packing.Encoding.IsMarked():
		return "the encoding " + packing.Encoding.String(), "encoding"
	case slices.ContainsFunc(s.Fields(), func(f tabular.Field) bool { return f.Spelling.Marks != schema.Marks{} }):
		return "a decimal_separator or a thousands_separator", "decimal_separator"
	case s.File == nil && len(layout.Delimiter.Value) > 1:
		return "a delimiter of several bytes", "delimiter"
	case s.File == nil && !slices.Contains([]string{"", "\n", "\r", "\r\n"}, ending):
		return "a record_ending that is no line end", "record_ending"
	}
	return "", ""
}

// checkConstants reports a value that the planner has had to take as it was, and that waits for a parameter.
func (j *job) checkConstants(s *stage.Stage) {
	for _, constant := range s.Constants {
		constant.Any(func(part *expr.Expr) bool {
			if part.Form == expr.Unknown {
				j.refuse(j.placeOf(s, part.Parameter), "in %s, a constant that waits for %s", s.Address(), part.Parameter).WithFix("Fix the parameter's value with --set.")
			}
			return false
		})
	}
}

package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sql"
)

// What an export needs of a stage besides its Translate.

// Scope returns the one that the stage's block is decoded in.
func (s *Stage) Scope() *lang.Scope { return s.parameters }

// Layout returns the settings of a file source or a file target, with those that its schema's file gives, and the name of its format.
func (s *Stage) Layout() (_ *Formatted, format string) {
	switch spec := s.Spec.(type) {
	case *fileSource:
		return &spec.Formatted, spec.format.name
	case *fileTarget:
		return &spec.Formatted, spec.format.name
	}
	return nil, ""
}

// Fields returns those of a file source or a file target, each spelled as its file has it.
func (s *Stage) Fields() []tabular.Field {
	if target, writes := s.Spec.(*fileTarget); writes {
		return target.fields
	}
	return s.Source.Files.Fields
}

// PageCompression returns that of a Parquet target.
func (s *Stage) PageCompression() parquet.Compression {
	return s.Spec.(*fileTarget).writer.operator.(*parquet.Target).Compression
}

// TooManyRejectsSQL is TooManyRejects as a condition on two counts. It is empty if no number is too many.
func (s *Stage) TooManyRejectsSQL(rejected, rows string) string {
	var conditions []string
	limit := &s.Rejects.Limit
	if s.Source != nil && limit.Percent == nil {
		conditions = append(conditions, sql.All(rejected+" > 0", rejected+" = "+rows))
	}
	switch {
	case limit.Percent != nil:
		conditions = append(conditions, fmt.Sprintf("100.0 * %s * %s > 1.0 * %s * %s", rejected, limit.Percent.Denom(), rows, limit.Percent.Num()))
	case limit.Set:
		conditions = append(conditions, fmt.Sprintf("%s > %d", rejected, limit.Rows))
	case s.Source != nil:
		conditions = append(conditions, fmt.Sprintf("%s > %d AND 100 * %[1]s > %[3]d * %s", rejected, brokenFeedRows, brokenFeedPercent, rows))
	default:
		return ""
	}
	return sql.Any(conditions...)
}

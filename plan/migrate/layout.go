package migrate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
	"github.com/partita-etl/partita/schema/orchestrate"
)

// layout is how a link's columns stand in text.
type layout struct {
	schema.RecordFormat
	fields   []schema.Field
	defaults map[string]string // by column: what stands for a value that cannot be read
}

const usualFormat = `final_delim=end, delim=',', quote=double`

var errParameterInFormat = errors.New("it has a parameter")

// notOfLayout is the properties that are for a generator, or that change no value that we can read.
var notOfLayout = []string{"cycle", "random", "alphabet", "epoch", "nulls", "seed", "invalids", "zeros", "function", "fix_zero", "nofix_zero", "print_field", "check_intact", "default"}

// layout reads a record's format and its columns'. What we cannot follow is a gap.
func (f *flow) layout(format string, columns []datastage.Column, reading bool) (l layout, ok bool) {
	fields, ok := f.declaredFields(columns)
	if !ok {
		return l, false
	}
	var failure error
	l.defaults, format = map[string]string{}, cmp.Or(strings.TrimSpace(format), usualFormat)
	fixed := strings.Contains(strings.ReplaceAll(format, "final_delim", ""), "delim=none")
	properties := func(text, of string) (kept []orchestrate.Property) {
		all, err := orchestrate.ParseProperties(text)
		failure = cmp.Or(failure, err)
		for _, p := range all {
			switch {
			case p.Name == "default" && reading:
				l.defaults[of] = p.Value
			case slices.Contains(notOfLayout, p.Name) || p.Name == "padchar" && !fixed:
			case strings.HasSuffix(p.Name, "_format") && !strings.HasPrefix(p.Name, "record"):
				kept = append(kept, p.With(f.readingFormat(p.Value)))
			default:
				kept = append(kept, p)
			}
		}
		return kept
	}
	record, described := properties(format, ""), make([]orchestrate.Described, len(fields))
	for i, field := range fields {
		own := slices.DeleteFunc(properties(columns[i].Format, field.Name), func(p orchestrate.Property) bool { // as DataStage does with another type's
			return strings.HasSuffix(p.Name, "_format") && p.Name != field.Type.Kind.String()+"_format"
		})
		if described[i].Field, described[i].Properties = field, own; field.Type.Kind == schema.Binary {
			described[i].Type.Kind = schema.String
		}
	}
	if failure == nil {
		l.fields, l.RecordFormat, failure = orchestrate.Layout(record, described)
	}
	if failure != nil || reference().MatchString(format) {
		f.gap("its format cannot be followed: "+cmp.Or(failure, errParameterInFormat).Error(), format)
		return l, false
	}
	return l, true
}

// state writes what the record's format says into a file's block.
func (l *layout) state(b *block, path string, reading bool) {
	if l.Fixed {
		b.text("format", "fixed")
	} else if !plainExtension().MatchString(path) {
		b.text("format", "delimited")
	}
	if !l.Fixed {
		b.text("delimiter", cmp.Or(l.Delimiter, ",")).flag("final_delimiter", l.FinalDelimiter).text("quote", l.Quote, `"`)
	}
	if !reading || l.Ending != "\r\n" { // a source takes any line end
		b.text("record_ending", l.Ending, "\n")
	}
	marker := l.fields[0].Spelling.NullMarker()
	if !slices.ContainsFunc(l.fields, func(field schema.Field) bool {
		return field.Spelling.NullMarker() != marker && (reading || field.Type.Nullable)
	}) {
		b.text("null_marker", marker)
		for i := range l.fields {
			l.fields[i].Spelling.Null = nil
		}
	}
}

var (
	plainExtension = lazy.Regexp(`(?i)\.(csv|txt|dat)"$`)
	windowsPage    = lazy.Regexp(`^(?:ms|cp|win)-?(125\d)$`)
	isoPage        = lazy.Regexp(`^iso[-_]?8859[-_]?(\d+)$`)
)

// encodingOf returns our name for a character map. The planner refuses one that it does not know.
func encodingOf(characterMap string) string {
	name := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(characterMap), "ascl_"), "-cs")
	switch {
	case slices.Contains([]string{"", "utf-8", "utf8", "none", "ascii", "us-ascii"}, name) || strings.HasPrefix(name, "project default"):
		return ""
	case windowsPage().MatchString(name):
		return windowsPage().ReplaceAllString(name, "windows-$1")
	}
	return isoPage().ReplaceAllString(name, "iso-8859-$1")
}

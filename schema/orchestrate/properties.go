package orchestrate

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/schema"
)

const none = "none"

var namedMarks = map[string]string{"comma": ",", "tab": "\t", "null": "\x00", "newline": "\n"}

func (p property) name() string { return strings.ToLower(p.key.text) }

func (p property) refuse(why string) error {
	written := p.key.text
	if p.value.isString {
		written += "=" + p.value.String()
	} else if p.value.text != "" {
		written += "=" + p.value.text
	}
	return p.key.errorf("the property %s is not supported%s", written, why)
}

// mark returns a delimiter's characters, or else none.
func (p property) mark() (string, error) {
	switch named := namedMarks[strings.ToLower(p.value.text)]; {
	case p.value.isString && p.value.text != "" && p.value.text != none:
		return p.value.text, nil
	case p.value.is(none), p.value.is("end") && p.name() == "final_delim":
		return none, nil
	case !p.value.isString && named != "":
		return named, nil
	}
	return "", p.refuse("")
}

// settling is a record's format, as it is gathered.
type settling struct {
	schema.RecordFormat
	final  string
	length property
	usual  map[string]property // the record's properties that stand for its fields'
}

func settle(properties []property, written []field) (fields []schema.Field, _ schema.RecordFormat, err error) {
	s := &settling{usual: map[string]property{}}
	for i := 0; i < len(properties) && err == nil; i++ {
		err = s.takeOfRecord(properties[i])
	}
	if s.Fixed = s.Delimiter == none || s.Delimiter == "" && s.length.key.text != ""; s.Fixed {
		s.Delimiter = ""
	}
	seen, width := map[string]bool{}, 0
	for i := 0; i < len(written) && err == nil; i++ {
		f := &written[i]
		if err = s.spell(f, i == len(written)-1); seen[strings.ToLower(f.Name)] {
			err = f.at.errorf("there are two fields named %s", f.Name)
		}
		fields, seen[strings.ToLower(f.Name)], width = append(fields, f.Field), true, width+f.Spelling.Width
	}
	if err = cmp.Or(err, s.end(width)); err != nil {
		return nil, schema.RecordFormat{}, err
	}
	return fields, s.RecordFormat, nil
}

func (s *settling) takeOfRecord(p property) (err error) {
	switch p.name() {
	case "delim", "delim_string":
		s.Delimiter, err = p.mark()
	case "final_delim", "final_delim_string":
		s.final, err = p.mark()
	case "record_delim", "record_delim_string":
		s.Ending, err = p.mark()
	case "record_length":
		s.length = p
	case "charset":
		s.Encoding = p.value.text
	case "quote", "null_field", "padchar", "decimal_separator", "date_format", "time_format", "timestamp_format":
		s.usual[p.name()] = p
	default:
		return checkInert(p)
	}
	return err
}

// checkInert refuses a property unless it only states the default.
func checkInert(p property) error {
	switch p.name() {
	case "text", "ascii":
		if p.value.text == "" {
			return nil
		}
	case "binary", "packed", "zoned", "overpunch", "separate", "prefix", "record_prefix", "record_format":
		return p.refuse("; describe a binary layout with a copybook, and read it as a complex flat file")
	case "ebcdic":
		return p.refuse("; it names no code page, so write one, as in charset='ibm037'")
	}
	return p.refuse("")
}

// end settles how records end and what is quoted, once the fields are known.
func (s *settling) end(width int) error {
	if s.length.key.text != "" {
		if !s.Fixed || !s.length.value.is("fixed") && count(s.length.value.text) != width {
			return s.length.refuse(" unless the fields have no delimiter and their widths add up to it")
		}
		s.Ending = cmp.Or(s.Ending, none)
	}
	switch {
	case s.final == "" || s.final == none:
	case s.final == s.Delimiter:
		s.FinalDelimiter = true
	case s.Ending == none:
		s.Ending = s.final
	default:
		s.Ending = s.final + cmp.Or(s.Ending, "\n")
	}
	if s.QuoteAll = s.Quote != ""; s.Delimiter != "" || s.usual["quote"].value.is(none) {
		s.Quote = cmp.Or(s.Quote, none)
	}
	return nil
}

// spell gives a field its own properties, or else the record's.
func (s *settling) spell(f *field, isLast bool) error {
	own := map[string]bool{}
	for _, p := range f.properties {
		own[p.name()] = true
	}
	f.Spelling.Bare = true
	for _, name := range []string{"quote", "null_field", "padchar", "decimal_separator", f.Type.Kind.String() + "_format"} {
		if p, stated := s.usual[name]; stated && !own[name] {
			f.properties = append(f.properties, p)
		}
	}
	for _, p := range f.properties {
		if err := s.takeOfField(f, p, isLast); err != nil {
			return err
		}
	}
	if f.Spelling.Bare = f.Spelling.Bare && (own["quote"] || s.Delimiter != ""); !s.Fixed || f.Spelling.Width > 0 {
		return nil
	}
	if f.Spelling.Width = usualWidth(f.Field); f.Spelling.Width == 0 {
		return f.at.errorf("%s has neither a delimiter nor a width; give it one, as in {width=10}", f.Name)
	}
	return nil
}

// usualWidth returns that of a field whose text always has one.
func usualWidth(f schema.Field) int {
	switch {
	case f.Type.Kind == schema.Char:
		return f.Type.Length
	case f.Type.Kind == schema.Decimal:
		return f.Type.Precision + len("-.")
	case f.Format != nil:
		return f.Format.Digits()
	case f.Type.Kind == schema.Date:
		return len("YYYY-MM-DD")
	}
	return 0
}

func (s *settling) takeOfField(f *field, p property, isLast bool) (err error) {
	value := p.value.text
	switch p.name() {
	case "delim", "delim_string":
		if mark, _ := p.mark(); (!isLast || !p.value.is("end")) && (mark != cmp.Or(s.Delimiter, none) || !s.Fixed && mark == none) {
			return p.refuse(" on one field; all must have the record's delimiter")
		}
	case "quote":
		return s.takeQuote(f, p)
	case "null_field":
		if f.Type.Nullable {
			f.Spelling.Null = &value
		}
	case "padchar":
		return s.takePad(f, p)
	case "decimal_separator":
		if utf8.RuneCountInString(value) != 1 {
			return p.refuse("")
		} else if f.Type.Kind == schema.Decimal {
			f.Spelling.Point = value
		}
	case f.Type.Kind.String() + "_format":
		if f.Format, err = schema.NewTimeFormat(value, f.Type.Kind); err != nil {
			return p.refuse(": " + err.Error())
		}
	case "width":
		if f.Spelling.Width = count(value); !s.Fixed || f.Spelling.Width < 1 || f.Spelling.Width > schema.MaxLength {
			return p.refuse(" unless it is a length, and the record has delim=none")
		}
	case "max_width":
		if s.Fixed || f.Type.Kind != schema.String || count(value) < 1 || count(value) > schema.MaxLength {
			return p.refuse(" except as the length of a delimited string")
		}
		f.Type.Length = min(count(value), cmp.Or(f.Type.Length, schema.MaxLength))
	default:
		return checkInert(p)
	}
	return nil
}

func (s *settling) takeQuote(f *field, p property) error {
	quote := map[string]string{"double": `"`, "single": "'"}[strings.ToLower(p.value.text)]
	if p.value.isString && len(p.value.text) == 1 {
		quote = p.value.text
	}
	switch {
	case p.value.is(none):
	case quote == "":
		return p.refuse("")
	case s.Fixed:
		return p.refuse(" where fields have no delimiter")
	case s.Quote != "" && s.Quote != quote:
		return p.refuse(" where another field has another quote")
	default:
		s.Quote, f.Spelling.Bare = quote, false
	}
	return nil
}

func (s *settling) takePad(f *field, p property) error {
	pad, err := p.mark()
	switch {
	case p.value.is("space") || pad == " " || !f.Type.IsString() || !s.Fixed && f.Type.Kind != schema.Char:
	case err != nil || len(pad) != 1 || pad[0] >= utf8.RuneSelf:
		return p.refuse("")
	case !s.Fixed:
		return p.refuse(" for a delimited string of fixed length, which is padded with spaces")
	default:
		f.Spelling.Pad = new(pad[0])
	}
	return nil
}

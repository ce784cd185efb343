package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
	"github.com/partita-etl/partita/schema/orchestrate"
)

var (
	specifications = lazy.Regexp(`(?:'[^']*'|"[^"]*"|[^;])+`)
	keepOrDrop     = lazy.Regexp(`(?is)^(keep|drop)\s+(.*)$`)
	modification   = lazy.Regexp(`(?s)^([\w$#]+)\s*(?::\s*((?:[^=\[]|\[[^\]]*\])+?))?\s*=\s*(?:(\w+)\s*(?:\[(.*)\])?\s*\(\s*([\w$#]+)\s*(?:,\s*(.*?))?\s*\)|([\w$#]+))$`)
	typeFromType   = lazy.Regexp(`^(\w+?)_from_(\w+)$`)
)

// modify translates each specification into a derivation.
func (f *flow) modify() {
	if len(f.outputs) != 1 {
		f.gap("it must have one output link", "")
		return
	}
	rows, arrange := f.rowWise()
	b, lines := arrange(f.over("transformer", rows)), rows.passing()
	var kept, made, consumed []string
	for _, text := range specifications().FindAllString(strings.Join(f.all("modifyspec").Values(), ";"), -1) {
		text = strings.TrimSpace(text)
		listing, parts := keepOrDrop().FindStringSubmatch(text), modification().FindStringSubmatch(text)
		switch {
		case text == "" || strings.EqualFold(text, "nowarn"):
		case reference().MatchString(text) || listing == nil && parts == nil:
			f.gap("the specification "+oneLine(text)+" has a parameter, or cannot be parsed", text)
		case listing != nil && strings.EqualFold(listing[1], "keep"):
			kept = append(kept, f.resolve(rows, strings.Split(listing[2], ","))...)
		case listing != nil:
			consumed = append(consumed, f.resolve(rows, strings.Split(listing[2], ","))...)
		default:
			source := cmp.Or(parts[5], parts[7])
			own := computed(identifier(parts[1]), f.modified(rows.get(source), parts[1], parts[2], strings.ToLower(parts[3]), parts[4], parts[6]))
			own.original = text
			lines, made, consumed = withLine(lines, own), append(made, own.name), append(consumed, identifier(source))
		}
	}
	result := rows.from("", nil)
	lines = slices.DeleteFunc(lines, func(l line) bool {
		return !slices.Contains(made, l.name) && !slices.Contains(kept, l.name) && (kept != nil || slices.Contains(consumed, l.name))
	})
	result.columns = slices.DeleteFunc(result.columns, func(c column) bool {
		return !slices.ContainsFunc(lines, func(l line) bool { return l.name == c.name && rows.passes(l) })
	})
	link := f.outputs[0]
	given := f.lines(link, result, func(c datastage.Column) value {
		if i := slices.IndexFunc(lines, func(l line) bool { return strings.EqualFold(l.name, identifier(c.Name)) }); i >= 0 {
			return lines[i].value
		}
		return spoilt("no specification gives it")
	})
	for _, l := range lines {
		if (len(link.Columns) == 0 || link.In.On("RTColumnProp")) && !slices.ContainsFunc(given, func(own line) bool { return own.name == l.name }) {
			given = append(given, l)
		}
	}
	f.transform(b, rows, given)
}

// modified applies a conversion, with the options in its brackets and any second argument.
func (f *flow) modified(v value, name, typeName, conversion, options, second string) value {
	to := schema.Type{}
	if declared := f.outputColumns([]string{name}); typeName != "" {
		var err error
		if to, err = orchestrate.ParseType(typeName); err != nil {
			return spoilt("%v", err)
		}
	} else if declared != nil {
		to = declared[0].Type
	}
	ev, args := evaluation{site: f.site, target: to}, []value{v}
	if options = strings.TrimSpace(options); options != "" {
		args = append(args, textOf(strings.Trim(options, `'"`)))
	}
	switch types := append(typeFromType().FindStringSubmatch(strings.ReplaceAll(conversion, "ustring", "string")), "", "", ""); {
	case conversion == "":
	case conversion == "handle_null" || conversion == "make_null":
		v = ev.apply(strings.ReplaceAll(conversion, "_", ""), []value{v, f.expression(second)})
	case conversion == "substring" || conversion == "u_substring":
		start, length, _ := strings.Cut(options, ",")
		v = call("substring", f.text(v), call("+", numberOf(strings.TrimSpace(start)), whole(1)), numberOf(strings.TrimSpace(length)))
	case conversion == "string_trim":
		v = f.trimmed(v, options)
	case modifyFunctions[conversion] != "":
		v = ev.apply(modifyFunctions[conversion], args)
	case types[1] == "decimal" && types[2] != "date" && !strings.HasPrefix(types[2], "time"):
		v = ev.toDecimal(v, options)
	case strings.Contains(types[1], "int") && types[2] == "decimal":
		v = cut(v, 0, cmp.Or(strings.Trim(strings.ReplaceAll(options, "fix_zero", ""), ", "), "trunc_zero"))
	case rules()[signature{types[2] + "to" + types[1], len(args)}].is != "" || types[2]+types[1] == "decimalstring":
		v = ev.apply(types[2]+"to"+types[1], args)
	case types[1] == "" || to.Kind == schema.Null || options != "":
		return spoilt("the conversion %s is not translated", conversion)
	}
	if to.Kind == schema.Null {
		return v
	}
	return f.convert(v, to)
}

// modifyFunctions gives the transformer's function for each conversion that is named otherwise.
var modifyFunctions = map[string]string{
	"string_length": "Len", "ustring_length": "Len", "uppercase_string": "UpCase", "lowercase_string": "DownCase", "null": "IsNull", "notnull": "IsNotNull",
	"year_from_date": "YearFromDate", "month_from_date": "MonthFromDate", "month_day_from_date": "MonthDayFromDate", "year_day_from_date": "YeardayFromDate",
	"weekday_from_date": "WeekdayFromDate", "year_week_from_date": "YearweekFromDate", "julian_day_from_date": "JulianDayFromDate", "date_from_julian_day": "DateFromJulianDay",
	"days_since_from_date": "DaysSinceFromDate", "date_from_days_since": "DateFromDaysSince", "hours_from_time": "HoursFromTime", "minutes_from_time": "MinutesFromTime",
	"seconds_from_time": "SecondsFromTime", "timet_from_timestamp": "TimetFromTimestamp", "timestamp_from_timet": "TimestampFromTimet",
}

// trimmed is string_trim, which takes zero bytes off the end unless it is told another character, or the beginning.
func (f *flow) trimmed(v value, options string) value {
	parts := append(strings.Split(options, ","), "")
	character, function := strings.Trim(strings.TrimSpace(parts[0]), `'"`), "trim_right"
	if strings.Contains(parts[1], "begin") {
		function = "trim_left"
	}
	if character == "" || strings.EqualFold(character, "null") {
		character = "\x00"
		if v.kind().Kind == schema.Char || parts[0] != "" && strings.Contains(parts[0], " ") { // our fixed strings are padded with spaces
			character = " "
		}
	}
	return call(function, f.text(v), textOf(character))
}

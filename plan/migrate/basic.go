package migrate

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// BASIC counts days and seconds. Here those are dates and times, so that any other use of them is a gap.

func (s *site) dateArithmetic(operator string, date, other value) value {
	switch {
	case operator == "+":
		return call("add_days", date, s.integer(other))
	case other.kind().Kind == schema.Date:
		return call("days_between", other, date)
	}
	return call("add_days", date, negative(s.integer(other)))
}

var (
	dateCode  = lazy.Regexp(`^D([24])?([^\w\[]?)([YMD]{3}|[YMD]{2}|E|J|[YMD])?(?:\[([^\]]*)\])?$`)
	formatTag = lazy.Regexp(`%\([^)]*\)|%\w+`)
	timeCode  = lazy.Regexp(`^MT(S?)([^\w]?)$`)
)

// maskRules has the conversions of text, which are the same in both directions.
var maskRules = map[string]string{
	"MCU": "upper(a)", "MCL": "lower(a)", "MCT": "title_case(a)",
	"MCN": "regex_replace(a, '[^0-9]', '')", "MC/N": "regex_replace(a, '[0-9]', '')", "MCA": "regex_replace(a, '[^A-Za-z]', '')", "MC/A": "regex_replace(a, '[A-Za-z]', '')",
}

// formatOf returns the format that a date's or a time's conversion code stands for, or "".
func formatOf(code string) (format string, _ schema.Kind) {
	if parts := timeCode().FindStringSubmatch(code); parts != nil {
		return strings.Join([]string{"%hh", "%nn", "%ss"}[:2+len(parts[1])], cmp.Or(parts[2], ":")), schema.Time
	}
	parts := dateCode().FindStringSubmatch(code)
	if parts == nil || parts[2] == "" && parts[4] == "" && len(parts[3]) != 1 {
		return "", schema.Date
	}
	order, widths := cmp.Or(map[string]string{"": "MDY", "E": "DMY"}[parts[3]], parts[3]), strings.Split(parts[4], ",")
	var tags []string
	for i, part := range order {
		width := append(widths, "", "")[min(i, len(widths))]
		if part == 'Y' {
			width = cmp.Or(width, parts[1], "4")
		}
		tag := map[string]string{"Y4": "%yyyy", "Y2": "%yy", "M": "%mm", "M2": "%mm", "MA3": "%(mmm,u)", "D": "%dd", "D2": "%dd", "J": "%(ddd,v)"}[string(part)+width]
		if tags = append(tags, tag); tag == "" {
			return "", schema.Date
		}
	}
	return strings.Join(tags, cmp.Or(parts[2], " ")), schema.Date
}

func (ev evaluation) oconv(v value, code string) value {
	if rule := maskRules[strings.ToUpper(code)]; rule != "" {
		return ev.follow(rule, []value{ev.text(v)}, ev.target)
	}
	if format, kind := formatOf(code); format != "" && v.kind().Kind == kind {
		return call("format", v, textOf(format))
	}
	return spoilt("the conversion code %s is not translated for %s", code, v.kind())
}

func (ev evaluation) iconv(v value, code string) value {
	format, kind := formatOf(code)
	switch {
	case maskRules[strings.ToUpper(code)] != "":
		return ev.oconv(v, code)
	case format == "" || strings.Contains(format, "%yy") && !strings.Contains(format, "%yyyy"):
		return spoilt("the conversion code %s is not translated", code)
	}
	// BASIC takes any separator, or none.
	digits := call("regex_replace", ev.text(v), textOf("[^0-9A-Za-z]"), textOf(""))
	ev.assume("The parts of a date that Iconv reads have all their digits")
	return call(kind.String(), digits, textOf(strings.Join(formatTag().FindAllString(format, -1), "")))
}

var justification = lazy.Regexp(`^(?:(\d+)(?:['"](.)['"])?([LR])|([LR])([#%])(\d+))$`)

// justify is Fmt, for the codes that only pad.
func (s *site) justify(v value, code string) value {
	parts := justification().FindStringSubmatch(code)
	if parts == nil {
		return spoilt("the format %s of Fmt is not translated", code)
	}
	width, _ := strconv.Atoi(parts[1] + parts[6])
	pad := cmp.Or(parts[2], map[string]string{"%": "0"}[parts[5]], " ")
	padded := call(map[string]string{"L": "pad_right", "R": "pad_left"}[parts[3]+parts[4]], s.text(v), whole(width), textOf(pad))
	return cast(padded, schema.Type{Kind: schema.String, Length: max(width, 1)}) // BASIC would cut or fold a longer one
}

var patternCode = lazy.Regexp(`^(?:(\d+)(?:-(\d+))?([NAX])|\.\.\.|'([^']*)'|"([^"]*)"|([^\w'"]))`)

// matches is BASIC's operator, for a pattern such as 3N-2A.
func (s *site) matches(v, pattern value) value {
	if !pattern.fixed() || !pattern.kind().IsString() {
		return spoilt("the pattern of Matches is no constant")
	}
	translated := "^"
	for rest := pattern.e.Value.Text; rest != ""; {
		parts := patternCode().FindStringSubmatch(rest)
		if parts == nil {
			return spoilt("the pattern %s is not translated", pattern.text)
		}
		switch class := map[string]string{"N": "[0-9]", "A": "[A-Za-z]", "X": "."}[parts[3]]; {
		case parts[0] == "..." || parts[1] == "0" && parts[2] == "":
			translated += cmp.Or(class, ".") + "*"
		case class != "":
			translated += class + "{" + strings.TrimSuffix(parts[1]+","+parts[2], ",") + "}"
		default:
			translated += regexp.QuoteMeta(parts[4] + parts[5] + parts[6])
		}
		rest = rest[len(parts[0]):]
	}
	return call("matches", s.text(v), textOf(translated+"$"))
}

var (
	assignment    = lazy.Regexp(`^([A-Za-z][\w.]*)\s*=\s*(.+)$`)
	oneLineChoice = lazy.Regexp(`(?i)^if\s+(.+?)\s+then\s+([A-Za-z][\w.]*)\s*=\s*(.+?)(?:\s+else\s+([A-Za-z][\w.]*)\s*=\s*(.+))?$`)
	remark        = lazy.Regexp(`(?i)^(\*|!|rem\b|\$include|$)`)
	remarkAfter   = lazy.Regexp(`;\s*[*!][^'"]*$`)
)

// routine puts a routine or a transform in the place of its call, if it only assigns, perhaps under a condition on the same line.
func (ev evaluation) routine(name string, args []value) value {
	const deepest, longest = 8, 20_000
	r := ev.project.routines[strings.ToLower(name)]
	if r == nil {
		return spoilt("%s with %d arguments is neither a function that is translated nor a routine of the export", name, len(args))
	}
	basic := *ev.site
	basic.basic, basic.names = true, nil
	inner, result := evaluation{site: &basic, locals: map[string]value{}, depth: ev.depth + 1}, value{}
	for i := range min(len(args), len(r.Arguments)) {
		inner.locals[r.Arguments[i]] = args[i]
	}
	for line := range strings.SplitSeq(plainLines(r.Code), "\n") {
		line = strings.TrimSpace(remarkAfter().ReplaceAllString(line, ""))
		if parts := oneLineChoice().FindStringSubmatch(line); parts != nil && cmp.Or(parts[4], parts[2]) == parts[2] {
			line = parts[2] + " = If " + parts[1] + " Then " + parts[3] + " Else " + cmp.Or(parts[5], parts[2])
		}
		if remark().MatchString(line) {
			continue
		}
		parts := append(assignment().FindStringSubmatch(line), "", "", "")
		e, _ := parse(parts[2])
		if e == nil || ev.depth > deepest || len(result.text) > longest {
			clear(inner.locals)
			break
		}
		result = inner.of(e)
		inner.locals[parts[1]] = result
	}
	if v, answered := inner.locals["Ans"]; answered && v.problem == "" && len(args) == len(r.Arguments) {
		return v
	}
	return spoilt("the routine %s is not translated; %s", r.Name, ev.project.keep(r))
}

// keep has a routine's code written beside the jobs, and says where.
func (p *project) keep(r *datastage.Routine) string {
	if strings.TrimSpace(r.Code) == "" {
		return "the export lacks its code"
	}
	file := "routines/" + lang.NameFor(r.Name) + ".bas"
	p.usedRoutines[file] = r
	return "its code is in " + file
}

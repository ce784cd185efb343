package migrate

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

var (
	sqlToken = lazy.Regexp(`(?s)--[^\n]*|/\*.*?\*/|(?i:\b(?:date|timestamp)\s*)?'(?:''|[^'])*'|(?:[\pL\pN_$."]|#[\pL_$][\pL\pN_$. ]*#)+|[<>!=]+|\S`)
	sqlText  = lazy.Regexp(`(?s)^(\w*)\s*'(.*)'$`)
)

// sql translates statements. DataStage pasted parameters into them; here each becomes a bound value or a quoted name, or else a gap.
func (s *site) sql(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	var before [2]string // the last two tokens
	return passage(sqlToken().ReplaceAllStringFunc(text, func(token string) (translated string) {
		lower := strings.ToLower(token)
		if strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") {
			return token
		}
		defer func() { before = [2]string{lower, before[0]} }()
		switch quoted := sqlText().FindStringSubmatch(token); {
		case strings.HasPrefix(lower, "orchestrate.") || strings.Contains(text, datastage.Removed):
			s.gap("its SQL reads each row's columns, as a sparse lookup's does, or has a password", text)
		case !reference().MatchString(token):
		case quoted != nil && quoted[1] != "":
			return "cast(" + s.sqlValue(s.template(strings.ReplaceAll(quoted[2], "''", "'"))) + " as " + quoted[1] + ")"
		case quoted != nil:
			return s.sqlValue(s.template(strings.ReplaceAll(quoted[2], "''", "'")))
		case reference().FindString(token) != token || slices.Contains([]string{"from", "join", "into", "table", "update"}, before[0]):
			return s.derived(s.template(strings.ReplaceAll(token, `"`, "")).need(), "", true)
		default:
			return s.unquoted(token, before, text)
		}
		return token
	}))
}

// sqlValue returns the parameter that has a string's text.
func (s *site) sqlValue(t template) string {
	if text, isConstant := t.constant(); isConstant {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	} else if len(t) == 1 && t[0].value.kind().IsString() {
		return t.String()
	}
	return s.derived(t, "", false)
}

// unquoted translates a parameter that stands by itself. A string is taken for one value only where it is compared.
func (s *site) unquoted(token string, before [2]string, whole string) string {
	t := s.template(token).need()
	if len(t) != 1 || t[0].isText() {
		return token
	} else if t[0].value.kind().IsNumber() {
		return t.String()
	}
	if !strings.ContainsAny(before[0], "<>=") && !slices.Contains([]string{"like", "between"}, before[0]) && (before[0] != "and" || !strings.HasSuffix(before[1], "#")) {
		s.gap("the parameter "+token+" may hold SQL, and a value never becomes code", whole)
		return token
	}
	s.assume("A parameter that SQL compares with, outside quotes, holds one number or one string in quotes")
	return s.derived(t, "replace("+t.String()+`, "'", "")`, false)
}

// derived returns a parameter that is made of others, by a formula or else as a template has them.
func (s *site) derived(t template, formula string, isName bool) string {
	var name string
	for _, p := range t {
		if name += p.text; !p.isText() {
			name += p.value.bare[strings.LastIndexByte(p.value.bare, '.')+1:]
		}
	}
	if formula == "" {
		formula = t.String()
	}
	if isName && s.Kind == datastage.Container {
		s.gap("a container cannot put a parameter into a name in SQL", formula)
	}
	key := formula + lo.Ternary(isName, " as a name", "")
	p := findParameter(s.parameters, key)
	if p == nil {
		name = strings.Trim(identifier(name), "_") + lo.Ternary(isName, "_name", "_value")
		p = &parameter{Parameter: datastage.Parameter{Name: key}, name: s.parameterNames.fresh(identifier(name)), formula: formula, identifier: isName}
		s.parameters = append(s.parameters, p)
	}
	return s.use(p).bare
}

// writing is what a connector writes.
type writing struct {
	table   string
	columns [][2]string // each as the link names it, and as the table does
	keys    []string
}

var (
	insertStatement = lazy.Regexp(`(?is)^insert\s+into\s+([^\s(]+)\s*\(([^)]*)\)\s*values\s*\(([^)]*)\)\s*;?$`)
	updateStatement = lazy.Regexp(`(?is)^update\s+(\S+)\s+set\s+(.*?)\s+where\s+(.*?)\s*;?$`)
	deleteStatement = lazy.Regexp(`(?is)^delete\s+from\s+(\S+)()\s+where\s+(.*?)\s*;?$`)
	boundColumn     = lazy.Regexp(`(?i)^\(?\s*"?([\w$#]+)"?\s*=\s*(?:ORCHESTRATE\.|:)"?([\w$#]+)"?\s*\)?$`)
	listSeparator   = lazy.Regexp(`(?i),|\s+and\s+`)
)

// ownStatements reads those that an author wrote, if they do no more than generated ones would.
func (f *flow) ownStatements(mode string) (w writing) {
	sound := true
	pairs := func(terms []string) (found [][2]string) {
		for _, term := range terms {
			parts := append(boundColumn().FindStringSubmatch(strings.TrimSpace(term)), "", "", "")
			found, sound = append(found, [2]string{parts[2], parts[1]}), sound && parts[0] != ""
		}
		return found
	}
	var inserted [][2]string
	if parts := insertStatement().FindStringSubmatch(f.get("SQL/InsertStatement")); parts != nil && mode != "update" && mode != "delete" {
		names, values := strings.Split(parts[2], ","), strings.Split(parts[3], ",")
		for i := range names {
			names[i] += "=" + append(values, make([]string, len(names))...)[i]
		}
		w.table, inserted = parts[1], pairs(names)
	}
	keyed := updateStatement().FindStringSubmatch(f.get("SQL/UpdateStatement"))
	if mode == "delete" || keyed == nil {
		keyed = deleteStatement().FindStringSubmatch(f.get("SQL/DeleteStatement"))
	}
	if w.columns = inserted; keyed != nil && mode != "append" && mode != "replace" {
		for _, key := range pairs(listSeparator().Split(keyed[3], -1)) {
			w.keys, w.columns = append(w.keys, key[0]), append(w.columns, key)
		}
		if keyed[2] != "" {
			set := pairs(listSeparator().Split(keyed[2], -1))
			w.columns, sound = append(w.columns, set...), sound && (inserted == nil || len(inserted) <= len(set)+len(w.keys))
		}
		sound, w.table = sound && (mode != "upsert" || strings.EqualFold(w.table, keyed[1])), keyed[1]
	}
	var unique [][2]string
	for _, pair := range w.columns {
		if !slices.ContainsFunc(unique, func(other [2]string) bool { return strings.EqualFold(other[1], pair[1]) }) {
			unique = append(unique, pair)
		}
	}
	if w.columns = unique; !sound || w.table == "" {
		f.gap("its own SQL does more than write the link's columns", f.original())
	}
	return w
}

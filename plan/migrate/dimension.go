package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// dimension translates the Slowly Changing Dimension stage. The source's rows are first given the dimension's columns.
func (f *flow) dimension() {
	f.heed("retrievekeys", "keysourcetype", "keyfile", "dbtype", "seedvalue", "blocksize", "sourcename", "sequencename")
	source, reference := f.stage.Inputs[0], f.stage.Inputs[1]
	at := slices.IndexFunc(f.outputs, func(l *datastage.Link) bool {
		return l.Out.Get("outputlink") == "D" || slices.ContainsFunc(l.Columns, func(c datastage.Column) bool { return c.Purpose != 0 })
	})
	if at < 0 || len(f.outputs) != 2 {
		f.gap("it must have a link for its rows, and one for the dimension's", f.original())
		return
	}
	updates, output := f.outputs[at], f.outputs[1-at]
	for i, c := range reference.Columns { // Cloud Pak states the purposes only on the link for changes
		if k := slices.IndexFunc(updates.Columns, func(u datastage.Column) bool { return u.Name == c.Name }); k >= 0 {
			reference.Columns[i].Purpose = cmp.Or(c.Purpose, updates.Columns[k].Purpose)
		}
	}
	with := func(purpose datastage.Purpose) (found []datastage.Column) {
		for _, c := range reference.Columns {
			if i := slices.IndexFunc(updates.Columns, func(u datastage.Column) bool { return u.Name == c.Name }); c.Purpose == purpose && i >= 0 {
				c.Derivation, c.Expiry = updates.Columns[i].Derivation, updates.Columns[i].Expiry
				found = append(found, c)
			}
		}
		return found
	}
	key, from, to, current := with(datastage.SurrogateKey), with(datastage.EffectiveDate), with(datastage.ExpirationDate), with(datastage.CurrentIndicator)
	history := len(from)+len(to)+len(current)+len(with(datastage.Type2)) > 0
	if len(key) != 1 || with(datastage.KeyChain) != nil || history && (len(from) != 1 || len(to) != 1 || strings.TrimSpace(to[0].Expiry) != strings.TrimSpace(from[0].Derivation)) {
		f.gap("only a dimension with a surrogate key, whose versions end at the moment that the next begin, is translated", f.original())
		return
	}
	f.site.names = func(name string) (value, bool) {
		column, ofSource := strings.CutPrefix(name, source.Name+".")
		return f.inputs[0].get(column), ofSource
	}
	rows, versions := f.inputs[0].passing(), []line{}
	for _, c := range reference.Columns {
		own := line{column: columnOf(c), value: f.inputs[1].get(c.Name)}
		switch i := slices.IndexFunc(updates.Columns, func(u datastage.Column) bool { return u.Name == c.Name }); {
		case c.Purpose == datastage.CurrentIndicator || i < 0:
			continue
		case c.Purpose == datastage.SurrogateKey:
			own.value = f.store(own.value, datastage.Column{Type: cmp.Or(map[bool]schema.Type{true: c.Type.Required()}[c.Type.IsInteger()], schema.Of(schema.Int64))})
		case c.Purpose != datastage.EffectiveDate && c.Purpose != datastage.ExpirationDate:
			derivation := cmp.Or(c.Lookup, updates.Columns[i].Derivation)
			rows = withLine(rows, line{own.column, f.store(f.derivation(derivation, c), c), derivation})
		}
		versions = append(versions, own)
	}
	if history {
		from[0].Type.Nullable = false
		rows = append(rows, line{column{name: temporary + "as_of", Type: from[0].Type}, f.store(f.derivation(from[0].Derivation, from[0]), from[0]), from[0].Derivation})
	}
	input, stored := f.reshape(source.Name, f.inputs[0], rows), f.reshape(reference.Name, f.inputs[1].unowned(), versions)
	names := func(columns []datastage.Column) []string { return declaredStream("", columns).names() }
	b := f.over("scd", input).set("dimension", stored.link).set("partition", hashOf(names(with(datastage.BusinessKey)))).names("keys", names(with(datastage.BusinessKey)))
	b.text("surrogate_key", names(key)[0]).names("type1", names(with(datastage.Type1))).names("type2", names(with(datastage.Type2))).text("code_column", temporary+"code")
	var open value
	if history {
		open = f.store(f.derivation(to[0].Derivation, to[0]), to[0])
		b.text("effective_from", names(from)[0]).text("effective_to", names(to)[0]).text("as_of", temporary+"as_of").set("open_end", f.written(open, to[0].Name, to[0].Derivation))
	}
	f.find("new keys follow the dimension's highest, and not a state file; a row that has ended is given with all its columns")
	f.saveRejects(f.address()+".rejects", "DataStage took the changes that are older than their key's present version as new")
	changes := stored.from(f.address()+".changes", nil)
	changes.order, changes.columns = nil, append(changes.columns, column{name: temporary + "code"})
	for i, c := range changes.columns {
		if common, ok := schema.Common(c.Type, input.get(c.name).kind()); ok && c.name != names(key)[0] {
			changes.columns[i].Type = common
		}
	}
	f.hand(updates, changes, func(c datastage.Column) value {
		if len(current) == 0 || c.Name != current[0].Name {
			return changes.get(c.Name)
		}
		holds := call("is_null", changes.get(to[0].Name))
		if !open.kind().Nullable {
			holds = call("==", changes.get(to[0].Name), open)
		}
		return choose(holds, f.convert(f.derivation(current[0].Derivation, c), c.Type), f.convert(f.derivation(current[0].Expiry, c), c.Type))
	})
	keyed := input.from(f.address(), b)
	keyed.order, keyed.columns = nil, append(keyed.columns, stored.columns[stored.index(key[0].Name)])
	f.site.names = func(name string) (value, bool) {
		link, column, _ := strings.Cut(name, ".")
		return keyed.get(column), link == source.Name || link == reference.Name && (column == key[0].Name || f.inputs[0].index(column) < 0)
	}
	f.hand(output, keyed, func(c datastage.Column) value { return f.derivation(cmp.Or(c.Derivation, source.Name+"."+c.Name), c) })
}

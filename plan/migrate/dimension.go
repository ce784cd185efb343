package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// dimension is the Slowly Changing Dimension stage as it is translated.
type dimension struct {
	*flow
	source, reference, updates, output *datastage.Link
	columns                            map[datastage.Purpose][]datastage.Column // with their derivations
}

func (f *flow) dimension() {
	f.heed("retrievekeys", "keysourcetype", "keyfile", "dbtype", "seedvalue", "blocksize", "sourcename", "sequencename")
	at := slices.IndexFunc(f.outputs, func(l *datastage.Link) bool {
		return l.Out.Get("outputlink") == "D" || slices.ContainsFunc(l.Columns, func(c datastage.Column) bool { return c.Purpose != 0 })
	})
	if at < 0 || len(f.outputs) != 2 {
		f.gap("it must have a link for its rows, and one for the dimension's", f.original())
		return
	}
	d := &dimension{f, f.stage.Inputs[0], f.stage.Inputs[1], f.outputs[at], f.outputs[1-at], map[datastage.Purpose][]datastage.Column{}}
	for _, c := range d.changeable() {
		d.columns[c.Purpose] = append(d.columns[c.Purpose], c)
	}
	from, to := d.columns[datastage.EffectiveDate], d.columns[datastage.ExpirationDate]
	if len(d.columns[datastage.SurrogateKey]) != 1 || d.columns[datastage.KeyChain] != nil ||
		d.keepsHistory() && (len(from) != 1 || len(to) != 1 || strings.TrimSpace(to[0].Expiry) != strings.TrimSpace(from[0].Derivation)) {
		f.gap("only a dimension with a surrogate key, whose versions end at the moment that the next begin, is translated", f.original())
		return
	}
	d.translate()
}

// changeable returns the dimension's columns that the link for changes has. Cloud Pak states their purposes only there.
func (d *dimension) changeable() (columns []datastage.Column) {
	for _, c := range d.reference.Columns {
		if i := slices.IndexFunc(d.updates.Columns, func(u datastage.Column) bool { return u.Name == c.Name }); i >= 0 {
			u := d.updates.Columns[i]
			c.Derivation, c.Expiry, c.Purpose = u.Derivation, u.Expiry, cmp.Or(c.Purpose, u.Purpose)
			columns = append(columns, c)
		}
	}
	return columns
}

func (d *dimension) keepsHistory() bool {
	return slices.Concat(d.columns[datastage.Type2], d.columns[datastage.CurrentIndicator], d.columns[datastage.EffectiveDate], d.columns[datastage.ExpirationDate]) != nil
}

func (d *dimension) namesOf(purpose datastage.Purpose) []string {
	return declaredStream("", d.columns[purpose]).names()
}

func (d *dimension) stored(text string, c datastage.Column) value {
	return d.store(d.derivation(text, c), c)
}

// prepared returns the source's rows with the dimension's columns, and the dimension's versions.
func (d *dimension) prepared() (input, versions stream) {
	rows, kept := d.inputs[0].passing(), []line{}
	for _, c := range d.changeable() {
		own := line{column: columnOf(c), value: d.inputs[1].get(c.Name)}
		switch c.Purpose {
		case datastage.CurrentIndicator:
			continue
		case datastage.SurrogateKey:
			own.value = d.store(own.value, datastage.Column{Type: cmp.Or(lo.Ternary(c.Type.IsInteger(), c.Type.Required(), schema.Type{}), schema.Of(schema.Int64))})
		case datastage.EffectiveDate:
			c.Type.Nullable = false
			rows = append(rows, line{column{name: temporary + "as_of", Type: c.Type}, d.stored(c.Derivation, c), c.Derivation})
		case datastage.ExpirationDate:
		default:
			derivation := cmp.Or(c.Lookup, c.Derivation)
			rows = withLine(rows, line{own.column, d.stored(derivation, c), derivation})
		}
		kept = append(kept, own)
	}
	return d.reshape(d.source.Name, d.inputs[0], rows), d.reshape(d.reference.Name, d.inputs[1].unowned(), kept)
}

func (d *dimension) translate() {
	d.names = func(name string) (value, bool) {
		column, ofSource := strings.CutPrefix(name, d.source.Name+".")
		return d.inputs[0].get(column), ofSource
	}
	input, versions := d.prepared()
	keys, key := d.namesOf(datastage.BusinessKey), d.namesOf(datastage.SurrogateKey)[0]
	b := d.over("scd", input).set("dimension", versions.link).set("partition", hashOf(keys)).names("keys", keys)
	b.text("surrogate_key", key).names("type1", d.namesOf(datastage.Type1)).names("type2", d.namesOf(datastage.Type2)).text("code_column", temporary+"code")
	if d.keepsHistory() {
		to := d.columns[datastage.ExpirationDate][0]
		b.text("effective_from", d.namesOf(datastage.EffectiveDate)[0]).text("effective_to", identifier(to.Name)).text("as_of", temporary+"as_of")
		b.set("open_end", d.written(d.stored(to.Derivation, to), to.Name, to.Derivation))
	}
	d.find("new keys follow the dimension's highest, and not a state file; a row that has ended is given with all its columns")
	d.saveRejects(d.address()+".rejects", "DataStage took the changes that are older than their key's present version as new")
	d.handChanges(input, versions, key)
	keyed := input.from(d.address(), b)
	keyed.order, keyed.columns = nil, append(keyed.columns, versions.columns[versions.index(key)])
	d.names = func(name string) (value, bool) {
		link, column, _ := strings.Cut(name, ".")
		return keyed.get(column), link == d.source.Name || link == d.reference.Name && (identifier(column) == key || d.inputs[0].index(column) < 0)
	}
	d.hand(d.output, keyed, func(c datastage.Column) value { return d.derivation(cmp.Or(c.Derivation, d.source.Name+"."+c.Name), c) })
}

func (d *dimension) handChanges(input, versions stream, key string) {
	changes := versions.from(d.address()+".changes", nil)
	changes.order, changes.columns = nil, append(changes.columns, column{name: temporary + "code"})
	for i, c := range changes.columns {
		if common, ok := schema.Common(c.Type, input.get(c.name).kind()); ok && c.name != key {
			changes.columns[i].Type = common
		}
	}
	d.hand(d.updates, changes, func(c datastage.Column) value {
		current := d.columns[datastage.CurrentIndicator]
		if current == nil || c.Name != current[0].Name {
			return changes.get(c.Name)
		}
		to := d.columns[datastage.ExpirationDate][0]
		holds := call("is_null", changes.get(to.Name))
		if open := d.stored(to.Derivation, to); !open.kind().Nullable {
			holds = call("==", changes.get(to.Name), open)
		}
		return choose(holds, d.convert(d.derivation(current[0].Derivation, c), c.Type), d.convert(d.derivation(current[0].Expiry, c), c.Type))
	})
}

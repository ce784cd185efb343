package stage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Matching is embedded by the specs that match rows on keys.
type Matching struct {
	Keys     lang.KeyPairs `hcl:"keys,required" doc:"Names that both sides have, or a map from the first side's names to the other's."`
	NullKeys lang.Choice   `hcl:"null_keys" choices:"miss match" doc:"Whether a null key matches nothing (the default) or other nulls."`

	caseless    bool
	pair        link.Pair
	left, right comparedKeys
}

// comparedKeys is one side's keys, converted so that equal values are stored alike.
type comparedKeys struct {
	program
	columns link.Columns
}

// rename gives the other side's name for one of the first side's keys.
func (m *Matching) rename(name lang.Label) lang.Label {
	if i := slices.IndexFunc(m.Keys.First, func(key lang.Label) bool { return key.Name == name.Name }); i >= 0 {
		name.Name = m.Keys.Other[i].Name
	}
	return name
}

// deriveKeys resolves the keys, on leftRows for the left. With widen, both sides take the type that holds both.
func (m *Matching) deriveKeys(s *Stage, left, right *link.Input, leftRows link.Shape, widen bool) bool {
	m.left.stage, m.right.stage = s, s
	m.pair = link.Pair{Left: left, Right: right}
	if !m.Keys.OK() {
		return false
	}
	var leftSound, rightSound bool
	m.pair.LeftKeys, leftSound = leftRows.Resolve(m.Keys.First, s.diags())
	m.pair.RightKeys, rightSound = right.Resolve(m.Keys.Other, s.diags())
	sound := leftSound && rightSound
	s.origins.steer(slices.Concat(m.pair.LeftKeys, m.pair.RightKeys).IDs()...)
	for i, a := range m.pair.LeftKeys {
		b := m.pair.RightKeys[i]
		common := s.comparedAs(a, b, m.Keys.First[i].At, right)
		if common.Kind == schema.Null {
			sound = false
			continue
		}
		m.left.add(a, common, widen, m.caseless)
		m.right.add(b, common, widen, m.caseless)
	}
	return sound
}

// comparedAs returns the type in which two columns are compared exactly, or the kind Null if it reports that there is none.
func (s *Stage) comparedAs(a, b link.Column, at hcl.Range, other *link.Input) schema.Type {
	if !a.Sound() || !b.Sound() {
		return schema.Type{}
	}
	common, lossless := holdingBoth(a.Type, b.Type)
	padded := (a.Type.Kind == schema.Char || b.Type.Kind == schema.Char) && a.Type.Required() != b.Type.Required()
	if lossless && !padded {
		return common
	}
	fix := fmt.Sprintf("Convert one upstream, as with %s.", rowexpr.ConversionTo(a.Type))
	if _, related := schema.Common(a.Type, b.Type); related && padded {
		fix = "A char is padded with spaces; trim it upstream, or give both the same type."
	}
	s.diags().Error(diag.KeyTypeMismatch, at, "%s is %s, but %s of %s is %s, so they cannot be compared exactly",
		a.Name, a.Type.Required(), b.Name, other.From.Address, b.Type.Required()).Fix = fix
	return schema.Type{}
}

func (k *comparedKeys) add(key link.Column, common schema.Type, widen, caseless bool) {
	if key = k.converted(key, common, widen); caseless && common.IsString() {
		key = k.define("key", lang.Label{Name: key.Name}, sureCall("lower", key.Expr()), 0)
	}
	k.columns = append(k.columns, key)
}

func (k *comparedKeys) converted(key link.Column, common schema.Type, widen bool) link.Column {
	if !widen && key.Type.Scale == common.Scale {
		return key
	}
	a, _ := expr.Assign(key.Expr(), common.OrNull(true))
	return k.define("key", lang.Label{Name: key.Name}, a.Expr, 0)
}

func (m *Matching) nullsMatch() bool { return m.NullKeys.Value == "match" }

// condition describes the match, with the rule for nulls where a key can be one.
func (m *Matching) condition() string {
	terms := make([]string, len(m.pair.LeftKeys))
	nullable := false
	for i, a := range m.pair.LeftKeys {
		b := m.pair.RightKeys[i]
		if terms[i], nullable = a.Name, nullable || a.Type.Nullable || b.Type.Nullable; a.Name != b.Name {
			terms[i] += " = " + b.Name
		}
	}
	text := strings.Join(terms, ", ")
	if m.caseless {
		text += " (caseless)"
	}
	switch {
	case nullable && m.nullsMatch():
		return text + nullsMatchNote
	case nullable:
		return text + " (null matches nothing)"
	default:
		return text
	}
}

const (
	keysDetail     = "the keys in a common type"
	nullsMatchNote = " (null matches null)"
)

// equalKeys returns the conditions under which rows match. left gives the first side's value for one of its keys.
func (m *Matching) equalKeys(left func(link.Column) sql.Operand, right *sql.Rows) (on []string) {
	operator := "="
	if m.nullsMatch() {
		operator = sql.Same
	}
	for i, key := range m.pair.LeftKeys {
		on = append(on, right.Compare(m.folded(right, left(key)), operator, m.folded(right, right.Of(m.pair.RightKeys[i]))))
	}
	return on
}

// folded returns a key as it is compared.
func (m *Matching) folded(rows *sql.Rows, key sql.Operand) sql.Operand {
	if m.caseless && key.Type.IsString() {
		key.SQL = rows.Collated(key.SQL, keys.Caseless)
	}
	return key
}

package text

import (
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// ParseColumn is Parse that refuses each row whose text is no value, and each null where one is required.
func (p *Parser) ParseColumn(dst, src *vector.Vector, refuse func(row int, problem *schema.Problem)) {
	if !slices.Contains(src.Nulls, true) {
		src.Nulls = src.Nulls[:0]
	}
	for _, fault := range p.Parse(dst, src) {
		refuse(int(fault.Row), fault.Problem)
	}
	p.Require(dst, refuse)
}

// Require refuses each null of a column that has been parsed, unless its type allows them.
func (p *Parser) Require(dst *vector.Vector, refuse func(row int, problem *schema.Problem)) {
	if p.Type.Nullable {
		return
	}
	for row, null := range dst.Nulls {
		if null {
			refuse(row, schema.MissingValue)
		}
	}
	dst.Nulls = dst.Nulls[:0]
}

package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Stepped implements sql.Dialect.
func (d Dialect) Stepped(t schema.Type, start, step schema.Int128, n string) string {
	units := fmt.Sprintf("('%s'::HUGEINT + %s::HUGEINT * '%s'::HUGEINT)", start.Big(), n, step.Big())
	switch {
	case t.Kind == schema.Date:
		units = "DATE '1970-01-01' + " + units + "::INTEGER"
	case t.IsTemporal():
		units = "make_timestamp(" + units + "::BIGINT)"
	case t.Scale > 0:
		units = fmt.Sprintf("%s::DECIMAL(38, 0) * '0.%0*d'::DECIMAL(38, %[2]d)", units, t.Scale, 1)
	}
	// A row past the type's end fails the job by a check of its own.
	return "try(CAST(" + units + " AS " + d.Type(t) + "))"
}

// Draw implements sql.Dialect.
func (Dialect) Draw(s *sql.Scope, seed uint64, n string, limit uint64) string {
	const word = " % '18446744073709551616'::UHUGEINT"
	z := s.Let(fmt.Sprintf("(%d::UHUGEINT + %s::UHUGEINT * 11400714819323198485::UHUGEINT)%s", seed, n, word))
	mixed := func(shift int) string { return fmt.Sprintf("xor(%s, %[1]s >> %d::UHUGEINT)", z, shift) }
	z = s.Let(mixed(30) + " * 13787848793156543929::UHUGEINT" + word)
	z = s.Let(mixed(27) + " * 10723151780598845931::UHUGEINT" + word)
	return fmt.Sprintf("((%s * %d::UHUGEINT) >> 64::UHUGEINT)::UBIGINT", mixed(31), limit)
}

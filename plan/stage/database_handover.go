package stage

import (
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/lang/diag"
)

// deriveHandover makes a delivery of a load that no transaction can hold: one into Hive, or by Db2's LOAD.
func (d *databaseTarget) deriveHandover(s *Stage) {
	table, byLoad := s.Table, d.Load.Value
	dialect := table.Endpoint.Dialect()
	if dialect == nil || !byLoad && !dialect.NoTransactions {
		return
	}
	switch {
	case byLoad && !dialect.HasLoad:
		s.diags().Error(diag.InvalidValue, d.Load.At, "%s has no LOAD utility", dialect.Name).WithFix("Remove load.")
	case byLoad && table.Mode.Keyed():
		s.diags().Error(diag.InvalidValue, d.Load.At, "LOAD cannot %s", table.Mode).WithFix(`Remove load, or write mode = "append" or "replace".`)
	case byLoad && d.Where.Set:
		s.diags().Error(diag.InvalidValue, d.Where.At, "LOAD replaces only a whole table").WithFix("Remove load, or where.")
	case table.Mode.Keyed():
		s.diags().Error(diag.InvalidValue, d.Mode.At, "%s cannot be done in %s", table.Mode, dialect.Name).
			WithFix(`Write mode = "append" or "replace". To merge, replace the rows of another table, and write MERGE in after.`)
	}
	table.HandedOver = true
	s.Delivery = &Delivery{
		To: Recipient{Table: &table.Endpoint}, Act: "load", Promise: AtLeastOnce,
		Failure:   "If it fails before it has begun to write its table, no target changes. After that, the next apply tries it again.",
		Guarantee: "An append outside a transaction that is cut short is made again, so its rows may be there twice.",
	}
	if table.Mode == database.Replace {
		s.Delivery.Promise = Idempotent
		s.Delivery.Guarantee = "A replace outside a transaction that is cut short is made again, to the same end. Until then its table may lack rows."
	}
}

package plan

import (
	"cmp"

	"github.com/partita-etl/partita/plan/sql"
)

// Translate returns the job as SQL.
func (p *Plan) Translate(dialect sql.Dialect, run sql.Run) (*sql.Script, error) {
	run.Job, run.Environment = p.Job, p.Environment
	script := sql.NewScript(dialect, run)
	for _, s := range p.Stages {
		script.Begin(s.Address(), min(cmp.Or(s.MaxPartitions(), p.Partitions), p.Partitions))
		s.Spec.Translate(script)
	}
	return script, script.Err()
}

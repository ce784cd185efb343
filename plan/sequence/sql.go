package sequence

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/stage"
)

func sqlKind() Kind {
	return Kind{
		Name: "sql", New: func() Spec { return &SQL{} },
		Doc: "Runs statements in one transaction, with a receipt, so that they take effect once. " +
			"Its `written` is the rows that they changed, and its `output` the first column of the query, a line for each row.",
		Example: `step "sql" "close_day" {
  connection = connection.warehouse
  run        = "update calendar set closed = true where day = param.day"
  query      = "select count(*) from calendar where not closed"
}`,
	}
}

// SQL is a step that runs statements.
type SQL struct {
	stage.Connected
	Run         lang.SQL  `hcl:"run" doc:"Statements, in one string or a list. They take param.NAME and step.NAME.VALUE as bound values."`
	Query       lang.SQL  `hcl:"query" doc:"A query to run after them. Alone, it runs in a transaction that cannot write."`
	Transaction lang.Flag `hcl:"transaction" doc:"With false, each statement commits by itself, as VACUUM must. After a crash they are run again."`
	Common

	Database   database.Endpoint
	Statements []database.Statement
	Question   database.Statement
	Appends    bool // running it again may add the same rows again
}

func (s *SQL) derive(d *deriving) {
	s.gives, s.Database = []Value{writtenValue, outputValue}, s.Endpoint(d.diags)
	s.Database.MayCreate, s.Secrets = s.Run.Set, append(s.Secrets, s.Database.Password)
	s.Statements, s.Question = stage.Statements(s.Database, &s.Run, d.diags), stage.Statement(s.Database, &s.Query, d.diags)
	if s.Transacts() {
		stage.KeepWhole(s.Database, slices.Concat(s.Run.Statements, s.Query.Statements), d.diags, "Write transaction = false.")
	}
	if !s.Query.Set {
		d.eitherOf(s.Run.Attr, s.Query.Attr, "run or query", true)
	}
	if dialect := s.Database.Dialect(); dialect != nil && dialect.NoTransactions && s.Run.Set && s.Transacts() {
		d.diags.Error(diag.InvalidValue, s.Run.At, "%s has no transactions", dialect.Name).WithFix("Write transaction = false. After a crash, the statements are then run again.")
	}
	s.Writes, s.Appends = plan.WrittenBy(s.Database, s.Run.Statements), plan.Appends(s.Run.Statements)
}

// Transacts reports whether the statements commit together.
func (s *SQL) Transacts() bool { return s.Transaction.Value || !s.Transaction.Set }

// Describe implements Spec.
func (s *SQL) Describe() string {
	var heads []string
	for _, statement := range slices.Concat(s.Run.Statements, s.Query.Statements) {
		heads = append(heads, strings.Join(statement.Words[:min(len(statement.Words), 3)], " ")+" ...")
	}
	return strings.Join(heads, "; ") + " on " + s.Database.Name
}

package stage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// Connected is embedded by the spec of whatever uses a database.
type Connected struct {
	Connection lang.ConnectionRef `hcl:"connection,required" doc:"The database, as connection.NAME."`
}

// Endpoint checks that the connection is to a database.
func (c *Connected) Endpoint(diags *diag.List) database.Endpoint {
	if !c.Connection.OK() {
		return database.Endpoint{}
	}
	return EndpointOf(c.Connection.Server, c.Connection.At, diags)
}

// EndpointOf checks that a server, which is used somewhere, is a database.
func EndpointOf(server *lang.Server, used hcl.Range, diags *diag.List) database.Endpoint {
	e := database.Endpoint{
		Name: server.Name, URL: server.URL.Value, User: server.User.Value, Password: secret.Ref(server.Password.Value),
		LockTimeout: cmp.Or(server.LockTimeout.Value, 10*time.Minute),
	}
	e.Receipts = e.ParseName(cmp.Or(server.Receipts.Value, "partita_receipts"))
	if e.Dialect() == nil && !server.URL.Unknown || e.URL == database.InMemory {
		var forms []string
		for _, dialect := range database.Dialects {
			forms = append(forms, dialect.Form)
		}
		diags.Error(diag.InvalidValue, server.URL.At, "this is not the URL of a database that is supported").
			WithFix("Write one of %s.", strings.Join(forms, ", ")).WithNote(used, "it is used as one here")
	} else if err := e.CheckURL(); err != nil && !server.URL.Unknown {
		diags.Error(diag.InvalidValue, server.URL.At, "this is not a URL for %s: %s", e.Dialect().Name, err).WithFix("Write %s.", e.Dialect().Form)
	}
	return e
}

// tableName checks a table's name, which may have its schema's before it.
func (s *Stage) tableName(e database.Endpoint, written *lang.Text) (_ database.Name, exact bool) {
	name := e.ParseName(written.Value)
	if written.OK() && !written.Unknown && (len(name) > 3 || slices.Contains(name, "") || strings.ContainsRune(written.Value, 0)) {
		s.diags().Error(diag.InvalidValue, written.At, "%q does not name a table", written.Value).WithFix("Write TABLE or SCHEMA.TABLE. Put a name that has a dot in double quotes.")
	}
	return name, strings.Contains(written.Value, `"`)
}

var transactionWords = []string{"begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release"}

// Statements returns some SQL as the engine takes it. None may end the transaction that holds a job's rows and its receipt.
func Statements(e database.Endpoint, sql *lang.SQL, diags *diag.List) (statements []database.Statement) {
	for _, written := range sql.Statements {
		if words := append(slices.Clip(written.Words), "", ""); slices.Contains(transactionWords, words[0]) || words[0] == "prepare" && words[1] == "transaction" {
			diags.Error(diag.InvalidValue, written.At, "%s would break up the transaction that Partita commits", strings.ToUpper(words[0])).WithFix("Remove it.")
		}
		var statement database.Statement
		for _, part := range written.Parts {
			switch b := part.Value; {
			case b == nil:
				statement = append(statement, database.Part{Text: part.Text})
			case b.Parameter.Type.Identifier:
				statement = append(statement, database.Part{Name: e.ParseName(b.Value.Text), Bare: !strings.Contains(b.Value.Text, `"`)})
			default:
				statement = append(statement, database.Part{Arg: new(database.ArgOf(b.Type(), b.Value))})
			}
		}
		statements = append(statements, statement)
	}
	return statements
}

// These go by a statement's first word. MySQL's temporary tables, and Oracle's ALTER SESSION, commit nothing.
var (
	committingWords = []string{"alter", "analyze", "comment", "create", "drop", "flush", "grant", "lock", "optimize", "purge", "rename", "repair", "revoke", "truncate", "unlock"}
	harmlessWords   = []string{"temporary", "session"}
)

// KeepWhole refuses the statements that would, in some databases, commit the transaction that they stand in.
func KeepWhole(e database.Endpoint, statements []lang.Statement, diags *diag.List, fix string) {
	dialect := e.Dialect()
	for _, s := range statements {
		if words := append(slices.Clip(s.Words), "", ""); dialect != nil && dialect.DDLCommits && slices.Contains(committingWords, words[0]) && !slices.Contains(harmlessWords, words[1]) {
			diags.Error(diag.InvalidValue, s.At, "in %s, %s commits the transaction, so a run that failed would not be undone", dialect.Name, strings.ToUpper(words[0])).WithFix("%s", fix)
		}
	}
}

// Statement is Statements where there may be no more than one.
func Statement(e database.Endpoint, sql *lang.SQL, diags *diag.List) database.Statement {
	statements := append(Statements(e, sql, diags), nil)
	if len(sql.Statements) > 1 {
		diags.Error(diag.InvalidValue, sql.Statements[1].At, "only one statement can stand here").WithFix("Move the others to an sql step of a sequence.")
	}
	return statements[0]
}

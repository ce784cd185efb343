package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/lazy"
)

// Connection is a server or a database file. Its body is decoded where it is used, once parameters have values.
type Connection struct {
	Definition
	body *hclsyntax.Body
	own  bool // of a job, a sequence or a container, whose parameters it can read
}

// ownConnections takes those of a job, a sequence or a container out of its body.
func ownConnections(body *hclsyntax.Body, diags *diag.List) (found Definitions[*Connection], rest *hclsyntax.Body) {
	blocks, rest := splitBody(body, "connection")
	for _, block := range blocks {
		if head, ok := headOf(block, diags, "NAME"); ok {
			found.add(&Connection{Definition{Block: head, Whole: block.Range()}, block.Body, true}, block.Type)
		}
	}
	return found, rest
}

// Server is a connection, or a ledger block, in one environment.
type Server struct {
	Name        string   // as it is referred to
	URL         Text     `hcl:"url,required" doc:"Such as sqlite:warehouse.db, postgres://etl@db.example.com/warehouse or smtp://mail.example.com. The scheme picks the driver."`
	User        Text     `hcl:"user" doc:"In place of one in the URL."`
	Password    Secret   `hcl:"password" doc:"As secret(\"env:NAME\") or secret(\"file:PATH\")."`
	PrivateKey  Secret   `hcl:"private_key" doc:"For SFTP, as secret(\"file:PATH\") or secret(\"env:NAME\"). If it has a passphrase, that is the password."`
	Receipts    Text     `hcl:"receipts" doc:"The table in which each commit leaves a row; partita_receipts by default. It is created if it is missing."`
	LockTimeout Duration `hcl:"lock_timeout" doc:"How long a statement waits for another's lock; \"10m\" by default."`
	Web
	Description Text `hcl:"description" doc:"Free text."`
}

var passwordParameter = lazy.Regexp(`(?i)[?&;](\w*password|\w*pwd|token)=`)

// onlySets returns a scope that sees the project's parameter sets, and nothing else.
func (s *Scope) onlySets() *Scope {
	shared := s.outermost().With(nil)
	shared.inSet = true
	return shared
}

func (s *Scope) server(name string, body *hclsyntax.Body, head hcl.Range, diags *diag.List) (*Server, bool) {
	server, before := &Server{Name: name}, len(*diags)
	(&Decoder{Scope: s, Diags: diags}).Decode(body, head, server)
	refusePassword(server.URL, "password", diags)
	return server, len(*diags) == before
}

// refusePassword takes the setting that is the place for one.
func refusePassword(url Text, setting string, diags *diag.List) {
	if url.OK() && (passwordInURL().MatchString(url.Value) || passwordParameter().MatchString(url.Value)) {
		diags.Error(diag.LiteralSecret, url.At, "the URL holds a password, and URLs are shown and stored").WithFix(`Take it out, and write %s = secret("env:NAME").`, setting)
	}
}

// outermost returns the scope of the job that a container is used in.
func (s *Scope) outermost() *Scope {
	for s.use != nil {
		s = s.use.caller
	}
	return s
}

// Server decodes a connection, and reports whether it is sound.
func (s *Scope) Server(c *Connection, diags *diag.List) (*Server, bool) {
	if !c.own {
		s = s.onlySets()
	}
	return s.With(nil).server("connection."+c.Name, c.body, c.Head, diags)
}

// OwnConnections returns those that stand in the job or the sequence.
func (j *Job) OwnConnections() []*Connection { return j.connections.All }

// HasLedger reports whether an environment has a ledger block.
func (e *Environment) HasLedger() bool { return e.ledger != nil }

// Ledger returns the environment's ledger block, or nil if it has none or that is wrong.
func (s *Scope) Ledger(diags *diag.List) *Server {
	if block := s.inputs.Environment.ledger; block != nil {
		if server, ok := s.onlySets().server("the ledger", block.Body, block.DefRange(), diags); ok {
			return server
		}
	}
	return nil
}

// ConnectionRef names a connection of the job, the sequence or the container, or else of the project.
type ConnectionRef struct {
	Attr
	Server *Server
}

func (*ConnectionRef) typeName() string { return "connection" }

func (r *ConnectionRef) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	if hcl.ExprAsKeyword(e) == diag.Cursor {
		d.Diags.AtCursor(e.Range(), d.Scope.connectionOptions()...)
	}
	c, ok := d.Scope.ownConnection(reference(e))
	if ok {
		d.Diags.Add(c.Diagnostics)
	} else if c, ok = resolveOwn(d, "connection", func(m *Module) *Definitions[*Connection] { return &m.Connections }, e); !ok {
		return false
	}
	before := d.Scope.outermost().UsedBindings()
	if r.Server, ok = d.Scope.Server(c, d.Diags); d.Offline {
		for _, b := range d.Scope.outermost().bound {
			b.used = slices.Contains(before, b)
		}
	}
	return ok
}

func (s *Scope) ownConnection(reference []string) (*Connection, bool) {
	switch {
	case len(reference) != 2 || reference[0] != "connection":
	case s.use != nil:
		return s.use.connections.Find(reference[1])
	case s.job != nil:
		return s.job.connections.Find(reference[1])
	}
	return nil, false
}

// resolveOwn is resolve for what only the project itself can define.
func resolveOwn[T defined](d *Decoder, noun string, of func(*Module) *Definitions[T], e hcl.Expression) (none T, _ bool) {
	parts := reference(e)
	if len(parts) != 2 || parts[0] != noun {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must name a %s", noun).WithFix("Write %s.NAME, without quotes.", noun).
			Offer(definitionOptions(noun+".", of(d.Scope.outermost().module))...)
		return none, false
	}
	return resolve(d.Scope.outermost().module, noun, of, parts, e.Range(), d.Diags)
}

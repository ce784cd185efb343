package stage

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/samber/lo"

	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema/lazy"
)

// Served is embedded by the spec of whatever makes requests of a REST service.
type Served struct {
	Connection lang.ConnectionRef `hcl:"connection,required" doc:"The service, as connection.NAME."`
	Path       lang.Template      `hcl:"path" doc:"What follows the connection's URL. A value that is put in is escaped, so it stays one part. Except in a source, {COLUMN} is each row's value."`
	Query      lang.Templates     `hcl:"query" doc:"The parameters of the URL's query, whose values are put in likewise."`
	Headers    lang.Templates     `hcl:"headers" doc:"Headers to add."`
}

const (
	usualRequestTimeout = 2 * time.Minute
	usualRetries        = 5
	mostRetries         = 100
)

var headerName = lazy.Regexp("^[\\w!#$%&'*+.^`|~-]+$")

// ServiceEndpoint checks that a server, which is used somewhere, is a REST service.
func ServiceEndpoint(server *lang.Server, used hcl.Range, diags *diag.List) rest.Endpoint {
	e := rest.Endpoint{
		Name: server.Name, URL: server.URL.Value, User: server.User.Value, Password: secret.Ref(server.Password.Value),
		Key: secret.Ref(server.APIKey.Value), KeyHeader: server.APIKeyHeader.Value, KeyParameter: server.APIKeyParameter.Value,
		TokenURL: server.TokenURL.Value, Scopes: server.Scopes.Items, CAFile: server.CAFile.Value,
		Timeout: cmp.Or(server.Timeout.Value, usualRequestTimeout), Retries: inRange(&server.Retries, usualRetries, 0, mostRetries, diags),
	}
	for _, address := range []*lang.Text{&server.URL, &server.TokenURL} {
		if !address.OK() || address.Unknown {
			continue
		} else if u, err := rest.ParseURL(address.Value); err != nil {
			diags.Error(diag.InvalidValue, address.At, "%s", err).WithFix("Write https://HOST/PATH, with any user beside it.").WithNote(used, "it is used as a REST service here")
		} else {
			for name := range u.Query() {
				refuseSecretInURL(name, address.At, diags)
			}
		}
	}
	if limit := &server.RateLimit; limit.OK() && !limit.Unknown {
		var err error
		if e.Interval, err = rest.ParseRate(limit.Value); err != nil {
			diags.Error(diag.InvalidValue, limit.At, "%s", err).WithFix(`Write one such as "10/s" or "900/15m".`)
		}
	}
	checkCredentials(server, diags)
	return e
}

func refuseSecretInURL(parameter string, at hcl.Range, diags *diag.List) {
	// A page's token is none.
	if name := strings.ToLower(strings.ReplaceAll(parameter, "-", "_")); lang.NamedLikeSecret(name) && (!strings.HasSuffix(name, "token") || slices.Contains([]string{"token", "access_token", "api_token"}, name)) {
		diags.Error(diag.LiteralSecret, at, "%s looks like a secret, and URLs are shown and stored", parameter).
			WithFix(`Give the connection api_key = secret("env:NAME") and api_key_parameter = %q.`, parameter)
	}
}

func checkCredentials(server *lang.Server, diags *diag.List) {
	needs := func(stated lang.Attr, name string, needed lang.Attr, other string) {
		if stated.Set && !needed.Set {
			diags.Error(diag.MissingAttribute, stated.At, "%s needs %s", name, other).WithFix("Add that, or remove this.")
		}
	}
	needs(server.APIKeyHeader.Attr, "api_key_header", server.APIKey.Attr, "api_key")
	needs(server.APIKeyParameter.Attr, "api_key_parameter", server.APIKey.Attr, "api_key")
	needs(server.Scopes.Attr, "scopes", server.TokenURL.Attr, "token_url")
	needs(server.TokenURL.Attr, "token_url", server.User.Attr, "the client's ID as user")
	needs(server.TokenURL.Attr, "token_url", server.Password.Attr, "the client's secret as password")
	lang.EitherOf(diags, server.URL.At, "connection", server.APIKeyHeader.Attr, server.APIKeyParameter.Attr, "api_key_header or api_key_parameter", false)
	if server.APIKey.Set && (server.User.Set || server.Password.Set) && !server.APIKeyParameter.Set && (!server.APIKeyHeader.Set || strings.EqualFold(server.APIKeyHeader.Value, "Authorization")) {
		diags.Error(diag.InvalidValue, server.APIKey.At, "the key and the user would both go in the Authorization header").WithFix("Remove one, or add api_key_header.")
	}
	checkHeaderName(server.APIKeyHeader.Value, &server.APIKeyHeader, diags)
}

func checkHeaderName(name string, written *lang.Text, diags *diag.List) {
	if written.OK() && !written.Unknown && !headerName().MatchString(name) {
		diags.Error(diag.InvalidValue, written.At, "%q cannot name a header", name).WithFix("Use letters, digits and hyphens.")
	}
}

// inRange returns a number that lies between two others, or the usual one if none is stated.
func inRange(n *lang.Count, usual, least, most int, diags *diag.List) int {
	if !n.OK() {
		return usual
	} else if n.Value < least || n.Value > most {
		diags.Error(diag.InvalidValue, n.At, "%d is out of range here", n.Value).WithFix("Write a number from %d to %d.", least, most)
	}
	return n.Value
}

func (r *Served) service(s *Stage, method string) rest.Service {
	service := rest.Service{Method: method}
	if r.Connection.OK() {
		service.Endpoint = ServiceEndpoint(r.Connection.Server, r.Connection.At, s.diags())
	}
	for i, name := range r.Headers.Names {
		header := rest.Header{Name: name.Name}
		checkHeaderName(name.Name, &lang.Text{Attr: lang.Attr{Set: true, At: name.At}}, s.diags())
		for _, part := range r.Headers.Values[i].Parts {
			if part.Secret {
				header.Parts = append(header.Parts, rest.Part{Secret: secret.Ref(part.Value)})
			} else {
				header.Parts = append(header.Parts, rest.Part{Text: part.Value})
			}
		}
		service.Headers = append(service.Headers, header)
	}
	s.Secrets = append(s.Secrets, service.Secrets()...)
	return service
}

var placeholder = lazy.Regexp(`\{([\pL_][\pL\pN_]*)\}`)

// addressing makes the pieces of a path and a query.
type addressing struct {
	stage  *Stage
	input  *link.Input // nil where there are no rows to put in
	pieces []rest.Piece
	used   link.Columns
}

func (r *Served) address(s *Stage, input *link.Input) *addressing {
	a := &addressing{stage: s, input: input}
	a.add(&r.Path, r.Path.At, true)
	for i, name := range r.Query.Names {
		a.text(lo.Ternary(i == 0, "?", "&") + rest.Escape(name.Name) + "=")
		refuseSecretInURL(name.Name, name.At, s.diags())
		a.add(&r.Query.Values[i], name.At, false)
	}
	return a
}

func (a *addressing) text(escaped string) { a.pieces = append(a.pieces, rest.Piece{Text: escaped}) }

func (a *addressing) add(t *lang.Template, at hcl.Range, inPath bool) {
	for _, part := range t.Parts {
		switch {
		case part.Secret:
			a.stage.diags().Error(diag.InvalidValue, at, "URLs are shown and stored, so no secret can stand in one").WithFix("Use the connection's api_key, or a header.")
		case part.Unknown:
			a.text("${" + part.Value + "}")
		case part.Literal:
			a.addLiteral(part.Value, at, inPath)
		case inPath && strings.Trim(part.Value, ".") == "" && len(part.Value) <= 2:
			a.stage.diags().Error(diag.InvalidValue, at, "the value %q would make this another path", part.Value).WithFix("Give it another.")
		default:
			a.text(rest.Escape(part.Value))
		}
	}
}

func (a *addressing) addLiteral(text string, at hcl.Range, inPath bool) {
	escape := rest.Escape
	if inPath {
		if escape = escapePath; strings.ContainsAny(text, "?#") || strings.Contains(text, "://") {
			a.stage.diags().Error(diag.InvalidValue, at, "a path has no host, query or fragment").WithFix("Put the host in the connection's url, and parameters in query.")
		}
	}
	done := 0
	for _, found := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		if a.input == nil {
			break
		}
		a.text(escape(text[done:found[0]]))
		column := a.input.Column(lang.Label{Name: text[found[2]:found[3]], At: at}, a.stage.diags())
		a.pieces, done = append(a.pieces, rest.Piece{Column: &fieldsOf(link.Columns{column})[0], InPath: inPath}), found[1]
		a.used = a.used.With(column)
	}
	a.text(escape(text[done:]))
}

// escapePath leaves alone what the author has escaped.
func escapePath(path string) string {
	if plain, err := url.PathUnescape(path); err == nil {
		return (&url.URL{Path: plain, RawPath: path}).EscapedPath()
	}
	return (&url.URL{Path: path}).EscapedPath()
}

// String shows each column by its name.
func (a *addressing) String() (text string) {
	for _, piece := range a.pieces {
		if text += piece.Text; piece.Column != nil {
			text += "{" + piece.Column.Name + "}"
		}
	}
	return text
}

// place returns a key or a JSON Pointer as a pointer.
func (s *Stage) place(written *lang.Text) string {
	pointer, err := rest.ParsePlace(known(written))
	if err != nil {
		s.diags().Error(diag.InvalidValue, written.At, "%s", err).WithFix(`Write a key, or a pointer such as "/data/items".`)
	}
	return pointer
}

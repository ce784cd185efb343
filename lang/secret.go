package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

const secretCall = "secret"

// Secret says where a secret is, as env:NAME or file:PATH. Only apply reads it.
type Secret struct{ Text }

func (*Secret) typeName() string { return "secret" }

func secretArgument(e hcl.Expression) hcl.Expression {
	if call, problems := hcl.ExprCall(e); !problems.HasErrors() && call.Name == secretCall && len(call.Arguments) == 1 {
		return call.Arguments[0]
	}
	return nil
}

// IsSecretPlace reports whether a text says where a secret is.
func IsSecretPlace(text string) bool {
	kind, name, _ := strings.Cut(text, ":")
	return (kind == "env" || kind == "file") && name != ""
}

func (s *Secret) decode(d *Decoder, e hcl.Expression, setting Setting) bool {
	const fix = `Write secret("env:NAME") or secret("file:PATH").`
	argument := secretArgument(e)
	switch _, isText := e.(*hclsyntax.TemplateExpr); {
	case isText:
		d.Diags.Error(diag.LiteralSecret, e.Range(), "a password or token stands in the source").WithFix("Replace it, since it has been exposed. " + fix)
	case argument == nil:
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must be a secret").WithFix(fix).Offer(diag.Words(secretCall)...)
	case !s.Text.decode(d, argument, setting):
	case !s.Unknown && !IsSecretPlace(s.Value):
		d.Diags.Error(diag.InvalidValue, argument.Range(), "this does not say where the secret is").WithFix(fix)
	default:
		return true
	}
	return false
}

// Template is a string in its parts, any of which may be a secret.
type Template struct {
	Attr
	Parts []TemplatePart
}

// TemplatePart is some text, or where a secret is.
type TemplatePart struct {
	Text
	Literal, Secret bool
}

func (*Template) typeName() string { return "string, with any secrets" }

func (t *Template) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	parts := []hclsyntax.Expression{e.(hclsyntax.Expression)}
	switch template := e.(type) {
	case *hclsyntax.TemplateExpr:
		parts = template.Parts
	case *hclsyntax.TemplateWrapExpr:
		parts[0] = template.Wrapped
	}
	ok := true
	for _, written := range parts {
		_, literal := written.(*hclsyntax.LiteralValueExpr)
		var part Secret
		if secretArgument(written) != nil {
			ok = part.decode(d, written, s) && ok
		} else {
			ok = part.Text.decode(d, written, s) && ok
		}
		t.Parts = append(t.Parts, TemplatePart{part.Text, literal, secretArgument(written) != nil})
	}
	return ok
}

// String shows the template without its secrets.
func (t *Template) String() (text string) {
	for _, part := range t.Parts {
		switch {
		case part.Secret:
			text += "${secret(" + part.Value + ")}"
		case part.Unknown:
			text += "${" + part.Value + "}"
		default:
			text += part.Value
		}
	}
	return text
}

// Templates is a map from names to templates, in written order.
type Templates struct {
	Attr
	Names  []Label
	Values []Template
}

func (*Templates) typeName() string { return "map of strings, with any secrets" }

func (t *Templates) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	sound := true
	return d.entries(e, `{ DAY = param.day, TOKEN = secret("env:TOKEN") }`, func(name Label, written hcl.Expression) {
		var value Template
		sound = value.decode(d, written, s) && sound
		named := secretName().MatchString(strings.ReplaceAll(name.Name, "-", "_")) || strings.EqualFold(name.Name, "authorization")
		if named && value.String() != "" && !slices.ContainsFunc(value.Parts, func(p TemplatePart) bool { return !p.Literal }) {
			d.Diags.Error(diag.LiteralSecret, written.Range(), "a password or token stands in the source").
				WithFix(`Replace it, since it has been exposed, and write secret("env:NAME").`)
		}
		t.Names, t.Values = append(t.Names, name), append(t.Values, value)
	}) && sound
}

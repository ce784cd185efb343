package lang

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/orchestrate"
)

const schemaFileAttribute = "schema_file"

// schemaFileOf returns what names a schema's file, if anything does. A column may have the same name, but its type is no string.
func schemaFileOf(body *hclsyntax.Body) hcl.Expression {
	if written := body.Attributes[schemaFileAttribute]; written != nil {
		if _, isString := written.Expr.(*hclsyntax.TemplateExpr); isString {
			return written.Expr
		}
	}
	return nil
}

// readFile takes the columns and the record's format from an Orchestrate schema file.
func (s *Schema) readFile(d *Decoder, body *hclsyntax.Body, written hcl.Expression) {
	var file SourceFile
	if !file.decode(d, written, Setting{Name: schemaFileAttribute}) {
		return
	}
	if len(body.Attributes)+len(body.Blocks) > 1 {
		d.Diags.Error(diag.InvalidValue, written.Range(), "a schema with a file has no columns of its own").WithFix("Remove %s, or all else.", schemaFileAttribute)
	}
	var err error
	if s.Fields, s.Record, err = orchestrate.Parse(string(file.Content)); err != nil {
		d.Diags.Error(diag.InvalidValue, written.Range(), "%s %s", file.Name, err).WithFix("Correct the file, or declare the columns here.")
	}
	for i, f := range s.Fields {
		if strings.Contains(f.Name, "-") || !hclsyntax.ValidIdentifier(f.Name) {
			d.Diags.Error(diag.InvalidValue, written.Range(), "the name of field %d of %s, %s, cannot be a column's", i+1, file.Name, f.Name).
				WithFix("Start it with a letter, and use only letters, digits and underscores.")
		}
	}
}

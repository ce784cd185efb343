package lang

import (
	"io/fs"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/orchestrate"
)

// schemaFileOf returns the attribute that names a schema's file. A column may be called file too, but its type is no string.
func schemaFileOf(body *hclsyntax.Body) *hclsyntax.Attribute {
	if written := body.Attributes["file"]; written != nil {
		if _, isString := written.Expr.(*hclsyntax.TemplateExpr); isString {
			return written
		}
	}
	return nil
}

// readFile takes the columns and the record's format from an Orchestrate schema file.
func (s *Schema) readFile(m *Module, d *Decoder, body *hclsyntax.Body, written hcl.Expression) {
	var name Text
	if !name.decode(d, written, Setting{}) {
		return
	}
	if len(body.Attributes)+len(body.Blocks) > 1 {
		d.Diags.Error(diag.InvalidValue, written.Range(), "a schema with a file has no columns of its own").WithFix("Remove the file, or all else.")
	}
	source, err := fs.ReadFile(m.folderFiles, path.Clean(name.Value))
	if err != nil {
		d.Diags.Error(diag.InvalidValue, written.Range(), "cannot read %s", name.Value).WithFix("Name a file within the module, from the module's folder.")
		return
	}
	s.file = source
	if s.Fields, s.Record, err = orchestrate.Parse(string(source)); err != nil {
		d.Diags.Error(diag.InvalidValue, written.Range(), "%s: %s", name.Value, err).WithFix("Correct the file, or declare the columns here.")
	}
	for i, f := range s.Fields {
		if strings.ContainsAny(f.Name, "$#.-") || !hclsyntax.ValidIdentifier(f.Name) {
			d.Diags.Error(diag.InvalidValue, written.Range(), "%s: the name of field %d, %s, cannot be a column's", name.Value, i+1, f.Name).
				WithFix("Start it with a letter, and use only letters, digits and underscores.")
		}
	}
}

// schemaFile returns the text of the file that a block names, if it is a schema with one.
func (m *Module) schemaFile(block hcl.Range) []byte {
	for _, in := range m.Loaded {
		for _, s := range in.Schemas.All {
			if s.Whole == block {
				return s.file
			}
		}
	}
	return nil
}

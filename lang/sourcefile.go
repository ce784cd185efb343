package lang

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// fileAttributes are those that name a file which is part of the source.
var fileAttributes = []string{"copybook", schemaFileAttribute}

const maxSourceFileBytes = 4 << 20

// namedFile is a file that an attribute names. Its content is among the module's sources, unless it could not be read.
type namedFile struct {
	at   hcl.Range
	name string
	err  error
}

// addNamedFiles reads the files that an .hcl file names, so that every job of a run sees them as they were at its start.
func (m *Module) addNamedFiles(root fs.FS, folder string, body *hclsyntax.Body) {
	for _, a := range attributesOf(body) {
		template, quoted := a.Expr.(*hclsyntax.TemplateExpr)
		if !slices.Contains(fileAttributes, a.Name) || !quoted || !template.IsStringLiteral() {
			continue
		}
		written, _ := template.Value(nil)
		f := namedFile{at: a.Expr.Range(), name: path.Join(folder, written.AsString())}
		if path.IsAbs(written.AsString()) {
			f.err = errors.New("its path must start at the module's root")
		} else if _, read := m.Sources[f.name]; !read {
			f.err = m.addSource(root, f.name)
		}
		m.namedFiles = append(m.namedFiles, f)
	}
	for _, block := range body.Blocks {
		m.addNamedFiles(root, folder, block.Body)
	}
}

func (m *Module) addSource(root fs.FS, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxSourceFileBytes+1))
	if len(content) > maxSourceFileBytes {
		return errors.New("it is over 4 MiB, the limit")
	} else if err == nil {
		m.Sources[name] = content
	}
	return err
}

// namedIn returns the files that a stretch of source names.
func (m *Module) namedIn(stretch hcl.Range) (found []namedFile) {
	for _, in := range m.Loaded {
		for _, f := range in.namedFiles {
			if stretch.Overlaps(f.at) {
				found = append(found, f)
			}
		}
	}
	return found
}

// SourceFile is a file of the project that is not HCL. Its attribute must be among fileAttributes.
type SourceFile struct {
	Attr
	Name    string // from the project's root
	Content []byte
}

func (*SourceFile) typeName() string { return "path" }

func (f *SourceFile) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	m := d.Scope.module
	i := slices.IndexFunc(m.namedFiles, func(named namedFile) bool { return named.at == e.Range() })
	if i < 0 {
		d.Diags.Error(diag.InvalidValue, e.Range(), "a %s is part of the source, so its path must be a plain string", s.Name).WithFix("Write the path itself, in quotes.")
		return false
	}
	named := m.namedFiles[i]
	if failed, ok := errors.AsType[*fs.PathError](named.err); ok {
		named.err = failed.Err
	}
	if named.err != nil {
		d.Diags.Error(diag.UnknownReference, e.Range(), "cannot read %s: %s", named.name, named.err).
			WithFix("Keep it in the project, and give its path from the root of the module. A module from git has only its .hcl files.")
		return false
	}
	f.Name, f.Content = named.name, m.Sources[named.name]
	return true
}

// Range returns the place of some characters of a line. Lines and columns count from 1.
func (f *SourceFile) Range(line, column, length int) hcl.Range {
	at := 0
	for range line - 1 {
		at += bytes.IndexByte(f.Content[at:], '\n') + 1
	}
	skip := func(characters int) int {
		for range characters {
			_, size := utf8.DecodeRune(f.Content[at:])
			at += size
		}
		return at
	}
	start := hcl.Pos{Line: line, Column: column, Byte: skip(column - 1)}
	return hcl.Range{Filename: f.Name, Start: start, End: hcl.Pos{Line: line, Column: column + length, Byte: skip(length)}}
}

package lang

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/partita-etl/partita/lang/diag"
)

// Formatting is the .hcl files under a folder, those of tests and inner modules included.
type Formatting struct {
	Sources   map[string][]byte // as they are
	Formatted map[string][]byte // those that would differ
}

// Format lays out each file that has no syntax error. It writes nothing.
func Format(root fs.FS, diags *diag.List) (*Formatting, error) {
	f := &Formatting{map[string][]byte{}, map[string][]byte{}}
	return f, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir() || path.Ext(name) != ".hcl":
			return err
		}
		source, err := fs.ReadFile(root, name)
		f.Sources[name] = source
		if formatted := FormatFile(name, source, diags); !bytes.Equal(formatted, source) {
			f.Formatted[name] = formatted
		}
		return err
	})
}

// FormatFile lays out one file, unless it has a syntax error.
func FormatFile(name string, source []byte, diags *diag.List) []byte {
	if _, problems := Parse(name, source); addSyntax(diags, problems, source) {
		return source
	}
	return hclwrite.Format(source)
}

// Addition is an attribute to be written into the innermost block around a place.
type Addition struct {
	Within      hcl.Range
	Name, Value string
}

// Amend returns a file of the module, formatted, with some attributes added. Each goes below the block's links.
func (m *Module) Amend(name string, additions []Addition) []byte {
	source, ending := m.Sources[name], "\n"
	if bytes.Contains(source, []byte("\r\n")) {
		ending = "\r\n"
	}
	type insertion struct {
		at   int
		text string
	}
	var insertions []insertion
	var opened []*hclsyntax.Block
	file, _ := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
	for _, a := range additions {
		block := innermostBlock(file.Body.(*hclsyntax.Body), a.Within.Start)
		line := fmt.Sprintf("%s = %s%s", a.Name, a.Value, ending)
		if block.OpenBraceRange.Start.Line != block.CloseBraceRange.Start.Line {
			end := belowLinks(block)
			insertions = append(insertions, insertion{end + bytes.IndexByte(source[end:], '\n') + 1, line})
			continue
		}
		if !slices.Contains(opened, block) {
			opened, insertions = append(opened, block), append(insertions, insertion{block.OpenBraceRange.End.Byte, ending}, insertion{block.CloseBraceRange.Start.Byte, ending})
		}
		insertions = append(insertions, insertion{block.CloseBraceRange.Start.Byte, line})
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	amended := slices.Clone(source)
	for _, i := range slices.Backward(insertions) {
		amended = slices.Insert(amended, i.at, []byte(i.text)...)
	}
	return hclwrite.Format(amended)
}

func innermostBlock(body *hclsyntax.Body, at hcl.Pos) *hclsyntax.Block {
	for _, block := range body.Blocks {
		if block.Range().ContainsPos(at) {
			return cmp.Or(innermostBlock(block.Body, at), block)
		}
	}
	return nil
}

// belowLinks returns the end of a block's last attribute that names a link or a partitioner.
func belowLinks(block *hclsyntax.Block) int {
	end := block.OpenBraceRange.End.Byte
	for _, a := range block.Body.Attributes {
		if a.Name == "partition" || slices.ContainsFunc(a.Expr.Variables(), func(t hcl.Traversal) bool {
			return t.RootName() == "input" || slices.Contains(roles, t.RootName())
		}) {
			end = max(end, a.SrcRange.End.Byte)
		}
	}
	return end
}

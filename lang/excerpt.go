package lang

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/remote"
)

// Excerpt returns a project that has only some of this one's jobs and sequences, what they use, and the environments with their values.
// Each block is on its own lines, without its comments.
func (m *Module) Excerpt(kept []*Job) Files {
	var blocks []hcl.Range
	for _, j := range kept {
		blocks = append(blocks, j.Whole)
	}
	files := Files{}
	var fetched []string
	for _, in := range m.Loaded {
		blocks = append(blocks, in.settings...)
		if in != m && in.Editable() {
			files[path.Join(in.folder, ModuleMarker)] = nil
		} else if in.root != "" {
			fetched = append(fetched, in.root)
		}
	}
	byFile := map[string][]hcl.Range{}
	for _, block := range m.dependenceOf(blocks...).blocks {
		byFile[block.Filename] = append(byFile[block.Filename], block)
		for _, named := range m.namedIn(block) {
			if named.err == nil {
				files[named.name] = m.Sources[named.name]
			}
		}
	}
	for name, blocks := range byFile {
		if m.Owns(blocks[0]) {
			files[strings.TrimPrefix(name, m.reading.Prefix)] = m.only(blocks)
		}
	}
	pinned, _ := remote.PinnedFiles(m.tree, fetched) // loading has read and checked them
	maps.Copy(files, pinned)                         // whole, since their hashes are checked
	return files
}

// only returns the text of some blocks of one file.
func (m *Module) only(blocks []hcl.Range) (text []byte) {
	slices.SortFunc(blocks, func(a, b hcl.Range) int { return cmp.Compare(a.Start.Byte, b.Start.Byte) })
	reached := hcl.InitialPos
	for _, block := range blocks {
		if block.Start.Byte < reached.Byte {
			continue
		}
		text = append(text, bytes.Repeat([]byte("\n"), block.Start.Line-reached.Line)...)
		source, copied := m.source(block), 0
		tokens, _ := hclsyntax.LexConfig(source, "", hcl.InitialPos)
		for _, token := range tokens {
			if token.Type != hclsyntax.TokenComment {
				continue
			}
			blank := strings.Repeat("\n", bytes.Count(token.Bytes, []byte("\n")))
			if token.Bytes[0] == '/' && token.Bytes[1] == '*' { // its line ends end no attribute
				blank = "/*" + blank + "*/"
			}
			text, copied = append(append(text, source[copied:token.Range.Start.Byte]...), blank...), token.Range.End.Byte
		}
		text, reached = append(text, source[copied:]...), block.End
	}
	return append(withPlainEndings(text), '\n')
}

package lang

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// mention matches whatever may name a definition: KIND.NAME, module.MODULE.NAME, or a call.
var mention = regexp.MustCompile(`\b(?:schema|container|connection|job|sequence|module\.[\w-]+)\.([\w-]+)|(\w+)\s*\(`)

// Digest stands for a block's text and that of every definition and file which it mentions, however indirectly. Comments and layout in HCL do not count.
func (m *Module) Digest(block hcl.Range) string {
	hash, blocks := sha256.New(), []hcl.Range{block}
	for i := 0; i < len(blocks); i++ {
		tokens, _ := hclsyntax.LexConfig(m.source(blocks[i]), "", hcl.InitialPos)
		for _, token := range tokens {
			if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
				hash.Write(append(slices.Clip(token.Bytes), 0))
			}
		}
		for _, file := range m.namedIn(blocks[i]) {
			hash.Write(m.Sources[file.name])
		}
		for _, match := range mention.FindAllSubmatch(m.source(blocks[i]), -1) {
			for _, named := range m.named(string(match[1]), string(match[2])) {
				if !slices.Contains(blocks, named) {
					blocks = append(blocks, named)
				}
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// named returns the definitions of a name, and of a function's, in every module.
func (m *Module) named(name, function string) (found []hcl.Range) {
	for _, in := range m.Loaded {
		found = slices.Concat(found, in.Schemas.whole(name), in.Containers.whole(name), in.Connections.whole(name),
			in.Jobs.whole(name), in.Sequences.whole(name), in.Functions.whole(name), in.Functions.whole(function))
	}
	return found
}

func (d *Definitions[T]) whole(name string) []hcl.Range {
	if found, ok := d.Find(name); ok {
		return []hcl.Range{found.definition().Whole}
	}
	return nil
}

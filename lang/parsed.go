package lang

import (
	"bytes"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Parsed keeps what has been made of some source, for a project that is loaded again or in several versions. Loads may share it.
type Parsed struct {
	byName   sync.Map // the last parsedFile of each
	bySource sync.Map // the spelling of each block
}

type parsedFile struct {
	name     string
	source   []byte
	body     *hclsyntax.Body
	problems hcl.Diagnostics
}

// Parse is the package's Parse.
func (p *Parsed) Parse(name string, source []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	if kept, ok := p.byName.Load(name); ok {
		if f := kept.(parsedFile); bytes.Equal(f.source, source) {
			return f.body, f.problems
		}
	}
	body, problems := Parse(name, source)
	p.byName.Store(name, parsedFile{name, source, body, problems})
	return body, problems
}

func (p *Parsed) spelling(block []byte) *spelling {
	kept, ok := p.bySource.Load(string(block))
	if !ok {
		kept, _ = p.bySource.LoadOrStore(string(block), spell(block))
	}
	return kept.(*spelling)
}

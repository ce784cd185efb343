package lang

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/samber/lo/parallel"

	"github.com/partita-etl/partita/schema/lazy"
)

var (
	// mention matches whatever may name a definition: KIND.NAME, module.MODULE.NAME, param.SET.NAME, or a call.
	mention = lazy.Regexp(`\b(schema|container|connection|job|sequence|module|param)\.([\w-]+)(?:\.([\w-]+))?|(\w+)\s*\(`)
	indexed = lazy.Regexp(`\[["']([\w-]+)["']\]`)
)

// spelling is some source without its comments and layout.
type spelling struct {
	text     []byte
	mentions []mentioned
}

func (m *Module) spelling(at hcl.Range) *spelling { return m.reading.Parsed.spelling(m.source(at)) }

func spell(source []byte) *spelling {
	var spelled []byte
	tokens, _ := hclsyntax.LexConfig(append(slices.Clip(source), '\n'), "", hcl.InitialPos)
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenComment, hclsyntax.TokenNewline:
			continue
		case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit:
			if i > 0 && tokens[i-1].Type != hclsyntax.TokenDot {
				spelled = append(spelled, ' ')
			}
		}
		spelled = append(spelled, token.Bytes...)
	}
	spelled = withPlainEndings(spelled)
	return &spelling{spelled, mentionsIn(spelled)}
}

// withPlainEndings undoes what a checkout on Windows does.
func withPlainEndings(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// mentioned is a name that some source may refer to.
type mentioned struct{ kind, name, member string }

func mentionsIn(spelled []byte) (all []mentioned) {
	for _, match := range mention().FindAllStringSubmatch(indexed().ReplaceAllString(string(spelled), ".$1"), -1) {
		if match[4] != "" {
			match[1], match[2] = "function", match[4]
		}
		all = append(all, mentioned{match[1], match[2], match[3]})
		// In a row expression, a hyphen is a minus.
		if member, _, hyphen := strings.Cut(match[3], "-"); hyphen {
			all = append(all, mentioned{match[1], match[2], member})
		}
	}
	return all
}

// named returns the blocks that a name may stand for, in any module.
func (m *Module) named(n mentioned) (found []hcl.Range) {
	for _, in := range m.Loaded {
		switch n.kind {
		case "schema":
			found = append(found, in.Schemas.whole(n.name)...)
		case "container":
			found = append(found, in.Containers.whole(n.name)...)
		case "connection":
			found = append(found, in.Connections.whole(n.name)...)
		case "function":
			found = append(found, in.Functions.whole(n.name)...)
		case "module":
			found = append(found, in.Imports.whole(n.name)...)
			if in != m {
				found = slices.Concat(found, in.Schemas.whole(n.member), in.Containers.whole(n.member), in.Functions.whole(n.member))
			}
		}
	}
	if set, ok := m.ParameterSets.Find(n.name); ok && n.kind == "param" {
		if declared, ok := set.declared[n.member]; ok {
			found = append(found, declared)
		}
	}
	return found
}

func (d *Definitions[T]) whole(name string) []hcl.Range {
	if found, ok := d.Find(name); ok {
		return []hcl.Range{found.definition().Whole}
	}
	return nil
}

// dependence is some blocks, and all that they mention, however indirectly.
type dependence struct {
	blocks []hcl.Range
	runs   []string // the addresses of the jobs and sequences that are mentioned, which are not followed
	digest string
}

func (m *Module) dependenceOf(blocks ...hcl.Range) dependence {
	d, hash, seen := dependence{blocks: blocks}, sha256.New(), map[hcl.Range]bool{}
	for i := 0; i < len(d.blocks); i++ {
		spelled := m.spelling(d.blocks[i])
		hash.Write(spelled.text)
		hash.Write([]byte{0})
		for _, file := range m.namedIn(d.blocks[i]) {
			hash.Write(withPlainEndings(m.Sources[file.name]))
		}
		for _, n := range spelled.mentions {
			if n.kind == "job" || n.kind == "sequence" {
				d.runs = append(d.runs, n.kind+"."+n.name)
			}
			for _, named := range m.named(n) {
				// The standard library is part of the program, and changes with that.
				if !seen[named] && !strings.HasPrefix(named.Filename, StdFolder) {
					seen[named], d.blocks = true, append(d.blocks, named)
				}
			}
		}
	}
	d.digest = hex.EncodeToString(hash.Sum(nil))
	return d
}

// Runnable returns the job or the sequence at an address, or nil.
func (m *Module) Runnable(address string) (found *Job) {
	if name, isJob := strings.CutPrefix(address, "job."); isJob {
		found, _ = m.Jobs.Find(name)
	} else if name, isSequence := strings.CutPrefix(address, "sequence."); isSequence {
		found, _ = m.Sequences.Find(name)
	}
	return found
}

func (m *Module) runnablesAt(addresses []string) (found []*Job) {
	for _, address := range addresses {
		if j := m.Runnable(address); j != nil && !slices.Contains(found, j) {
			found = append(found, j)
		}
	}
	return found
}

// Runnables returns the jobs, and then the sequences.
func (m *Module) Runnables() []*Job { return slices.Concat(m.Jobs.All, m.Sequences.All) }

// Logic is a digest of a job's or a sequence's block, and of the definitions and files that it uses.
// It leaves out comments, layout, the environments' values, and the jobs that a sequence runs.
func (j *Job) Logic() string { return j.dependence().digest }

// WithCalled returns a job or a sequence, and then all that it may run, however indirectly.
func (j *Job) WithCalled() []*Job { return withCalled([]*Job{j}) }

func withCalled(all []*Job) []*Job {
	for i := 0; i < len(all); i++ {
		if all[i].Kind == "job" {
			continue
		}
		for _, run := range all[i].Module.runnablesAt(all[i].dependence().runs) {
			if !slices.Contains(all, run) {
				all = append(all, run)
			}
		}
	}
	return all
}

// Digest is Logic for any block, with that of all that it may run.
func (m *Module) Digest(block hcl.Range) string { return m.digestOf(m.dependenceOf(block)) }

// Digest is the module's, of the whole block.
func (j *Job) Digest() string { return j.Module.digestOf(j.dependence()) }

func (m *Module) digestOf(d dependence) string {
	for _, run := range withCalled(m.runnablesAt(d.runs)) {
		d.digest += run.Logic()
	}
	sum := sha256.Sum256([]byte(d.digest))
	return hex.EncodeToString(sum[:16])
}

// Release is a digest that stands for the logic of some jobs and sequences.
func Release(all []*Job) string {
	lines := parallel.Map(all, func(j *Job, _ int) string { return j.Address() + " " + j.Logic() })
	slices.Sort(lines)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q", lines)))
}

// ShortRelease returns as much of one as people need.
func ShortRelease(digest string) string {
	return fmt.Sprintf("%.12s", digest[min(len(digest), len("sha256:")):])
}

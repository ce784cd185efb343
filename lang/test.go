package lang

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// TestSuffix ends the names of the files that only tests read.
const TestSuffix = ".test.hcl"

// Test is one case: some rows or stubbed steps, and what must come of them.
type Test struct {
	Block
	Job        JobRef     `hcl:"job" doc:"The job to test, as job.NAME."`
	Sequence   JobRef     `hcl:"sequence" doc:"Or the sequence, as sequence.NAME."`
	Parameters NamedTexts `hcl:"parameters" doc:"Values, as --set gives them."`
	Started    Text       `hcl:"started" doc:"The run's start, as a timestamp; 2000-01-01 00:00:00 by default."`
	Error      Text       `hcl:"error" doc:"The run must fail, with this in its message."`
	Codes      Names      `hcl:"diagnostics" doc:"The plan must give exactly these codes."`

	Given    []Given
	Expected []Expected
	Stubs    []Stub
}

// Subject returns the job or the sequence.
func (t *Test) Subject() *Job { return cmp.Or(t.Job.Job, t.Sequence.Job) }

// Fixture is delimited text with a header, written out or in a file.
type Fixture struct {
	Rows Verbatim `hcl:"rows" doc:"Comma-separated rows, under a header that names some of the columns."`
	File Text     `hcl:"file" doc:"A file of such rows, from the project's root. For a source, it is in the source's own format."`
}

// Given is the rows of a link, in place of those that the job would make.
type Given struct {
	Block
	Fixture
	Text Verbatim `hcl:"text" doc:"For a source: the content of its file, bad records included."`
}

// Expected is what must be found on a link, at a target, or of a step.
type Expected struct {
	Block
	Fixture
	Ordered Flag   `hcl:"ordered" doc:"The rows must come in this order too."`
	Count   Count  `hcl:"count" doc:"How many rows there are, or how often the step runs."`
	Status  Choice `hcl:"status" choices:"ok warning failed skipped" doc:"How the step ends, each time."`
	Detail  Text   `hcl:"detail" doc:"A text in what the step is to do, as the score shows it, with its values."`
}

// Stub is how a step ends. One with no stub succeeds.
type Stub struct {
	Block
	Status     Choice `hcl:"status" choices:"ok warning failed" doc:"ok by default."`
	Code       Count  `hcl:"code" doc:"Its exit code, or its HTTP status."`
	Message    Text   `hcl:"message" doc:"Why it failed."`
	Output     Text   `hcl:"output" doc:"What it printed or returned."`
	UserStatus Text   `hcl:"user_status" doc:"A job's user status."`
	Written    Count  `hcl:"written" doc:"The rows that it wrote."`
	Rejected   Count  `hcl:"rejected" doc:"The rows that it rejected."`
}

// Verbatim is a text that keeps its bytes.
type Verbatim struct{ RowText }

func (*Verbatim) typeName() string { return "string" }

func (v *Verbatim) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	return v.decodeAs(d, e, s.Name, "Write the rows out; $${ stands for ${.")
}

// NamedTexts is a map from names to strings.
type NamedTexts struct {
	Attr
	Items map[string]string
}

func (*NamedTexts) typeName() string { return "map of values" }

func (n *NamedTexts) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	n.Items = map[string]string{}
	return d.entries(e, `{ day = "2026-03-31", "paths.landing" = "fixtures" }`, func(name Label, value hcl.Expression) {
		if text := new(Text); text.decode(d, value, s) {
			n.Items[name.Name] = text.Value
		}
	})
}

// Tests decodes the project's cases, if it was read with them.
func (m *Module) Tests(diags *diag.List) (tests []*Test) {
	d := m.constantDecoder(diags)
	for _, block := range m.tests {
		t, rest := &Test{}, block.Body
		t.Given, rest = freelyNamed[Given](d, rest, "given")
		t.Expected, rest = freelyNamed[Expected](d, rest, "expect")
		t.Stubs, rest = freelyNamed[Stub](d, rest, "stub")
		refuseBlocks(diags, rest, "given", "expect", "stub")
		t.Block = freeHead(block, diags)
		d.Decode(&hclsyntax.Body{Attributes: rest.Attributes}, t.Head, t)
		if t.Job.Set == t.Sequence.Set {
			diags.Error(diag.MissingAttribute, t.Head, "a test is of either a job or a sequence").WithFix("Write job = job.NAME, or sequence = sequence.NAME.")
		}
		if t.Expected == nil && !t.Error.Set && !t.Codes.Set {
			diags.Error(diag.MissingAttribute, t.Head, "the test expects nothing").WithFix("Add an expect block, error or diagnostics.")
		}
		tests = append(tests, t)
	}
	return tests
}

// freelyNamed decodes and takes out the blocks of a type whose label is any text.
func freelyNamed[T any, P interface {
	*T
	block() *Block
}](d *Decoder, body *hclsyntax.Body, kind string) (all []T, _ *hclsyntax.Body) {
	blocks, rest := splitBody(body, kind)
	seen := map[string]Label{}
	for _, block := range blocks {
		item, head := P(new(T)), freeHead(block, d.Diags)
		if first, repeated := seen[head.Name]; repeated {
			Duplicate(d.Diags, kind, head.Label, first)
		}
		*item.block(), seen[head.Name] = head, head.Label
		d.Decode(block.Body, head.Head, item)
		all = append(all, *item)
	}
	return all, rest
}

func freeHead(block *hclsyntax.Block, diags *diag.List) Block {
	if len(block.Labels) == 1 {
		return Block{Label{block.Labels[0], block.LabelRanges[0]}, block.DefRange()}
	}
	head, _ := headOf(block, diags, "NAME")
	return head
}

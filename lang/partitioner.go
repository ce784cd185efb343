package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
)

// Method is a way to share rows among partitions, or to collect them.
type Method string

// The partitioners, then the collectors. RoundRobin is both.
const (
	Hash       Method = "hash"
	Modulus    Method = "modulus"
	Range      Method = "range"
	RoundRobin Method = "round_robin"
	Random     Method = "random"
	Same       Method = "same"
	Entire     Method = "entire"
	Single     Method = "single"

	Gather    Method = "gather"
	Ordered   Method = "ordered"
	SortMerge Method = "sort_merge"
)

// Keyed reports whether the method is written with columns.
func (m Method) Keyed() bool { return m == Hash || m == Modulus || m == Range || m == SortMerge }

// method decodes a bare word, or a call with columns.
func (d *Decoder) method(e hcl.Expression, noun string, methods ...Method) (Method, []hcl.Expression, bool) {
	method, at := Method(hcl.ExprAsKeyword(e)), e.Range()
	var args []hcl.Expression
	if call, problems := hcl.ExprCall(e); !problems.HasErrors() {
		method, at, args = Method(call.Name), call.NameRange, d.spliced(call.Arguments)
	}
	names := diag.Words(methods...)
	switch {
	case method == "":
		d.Diags.Error(diag.InvalidValue, at, "a %s is written without quotes", noun).SuggestAmong("", names).Offer()
	case !slices.Contains(methods, method):
		d.Diags.Error(diag.InvalidValue, at, "%s is not a %s", method, noun).SuggestAmong(string(method), names)
	case method.Keyed() && len(args) == 0, method == Modulus && len(args) > 1:
		d.Diags.Error(diag.InvalidValue, e.Range(), "%s has the wrong number of columns", method).WithFix(`Write %s("COLUMN").`, method)
	case !method.Keyed() && len(args) > 0:
		d.Diags.Error(diag.InvalidValue, e.Range(), "%s takes no columns", method).WithFix("Write %s alone.", method)
	default:
		return method, args, true
	}
	return "", nil, false
}

// Partitioner is how a stage's input is partitioned.
type Partitioner struct {
	Attr
	Method Method
	Keys   []Label
}

func (*Partitioner) typeName() string { return "partitioner" }

func (p *Partitioner) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	method, args, ok := d.method(e, "partitioner", Hash, Modulus, Range, RoundRobin, Random, Same, Entire, Single)
	if p.Method = method; ok {
		p.Keys, ok = d.distinct(args, d.name)
	}
	return ok
}

// Collector is how partitions become one stream.
type Collector struct {
	SortKeys
	Method Method
}

func (*Collector) typeName() string { return "collector" }

func (c *Collector) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	method, args, ok := d.method(e, "collector", Gather, Ordered, RoundRobin, SortMerge)
	c.Method = method
	return ok && c.decodeItems(d, args)
}

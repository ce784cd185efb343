package oracle

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/tests/harness"
)

// partitioner is as often wrong for some keys as right; it is for the planner to tell.
func (j *job) partitioner(columns, keys link.Columns) string {
	if !j.oneIn(2) {
		return ""
	}
	if len(keys) == 0 || j.oneIn(6) {
		keys = columns
	}
	names := list(link.Columns(some(j.dice, 2, keys)).Names())
	names = "(" + names[1:len(names)-1] + ")"
	if whole := only(keys, func(c link.Column) bool { return c.Type.IsInteger() }); len(whole) > 0 && j.oneIn(6) {
		return "partition = modulus(" + quote(pick(j.dice, whole...).Name) + ")"
	}
	return "partition = " + pick(j.dice, "hash"+names, "hash"+names, "hash"+names, "range"+names, "range"+names, "single", "single", pick(j.dice, "round_robin", "random", "same", "entire"))
}

// order leads with some keys as a rule, and goes on with other columns.
func (j *job) order(columns, keys link.Columns) string {
	if j.oneIn(10) {
		keys = nil
	}
	keys = slices.Clone(keys)
	if j.oneIn(3) {
		slices.Reverse(keys)
	}
	if len(keys) == 0 || j.oneIn(2) {
		keys = append(keys, some(j.dice, 2, except(columns, keys))...)
	}
	var written []string
	for _, key := range keys {
		text := quote(key.Name)
		for _, modifier := range []string{j.maybe(4, pick(j.dice, "ebcdic", "caseless")), j.maybe(3, "desc"), j.maybe(4, "nulls_last")} {
			if modifier != "" && (key.Type.IsString() || modifier == "desc" || modifier == "nulls_last") {
				text = modifier + "(" + text + ")"
			}
		}
		written = append(written, text)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

func (j *job) sorter(columns, keys link.Columns) string {
	if j.oneIn(2) {
		return "sort = " + j.order(columns, keys)
	}
	return ""
}

// arranged returns the settings of a stage's one input.
func (j *job) arranged(in known, keys link.Columns, settings ...string) []string {
	return append([]string{"input = " + in.Address, j.partitioner(in.Columns, keys), j.sorter(in.Columns, keys)}, settings...)
}

// keys favours those that the link is partitioned or sorted by already, so that those properties are relied on.
func (j *job) keys(in known) link.Columns {
	held := only(in.Columns, func(c link.Column) bool {
		return slices.Contains(in.Partitioning.Keys.IDs(), c.ID) || len(in.Sort) > 0 && in.Sort[0].Column == c.ID
	})
	if len(held) > 0 && !j.oneIn(3) {
		return held
	}
	return some(j.dice, pick(j.dice, 1, 2), in.Columns)
}

func except(columns, others link.Columns) link.Columns {
	return only(columns, func(c link.Column) bool { return !others.Has(c.Name) })
}

func (j *job) selecting(columns link.Columns) string {
	if len(columns) > 7 || j.oneIn(5) {
		return "select = " + list(link.Columns(some(j.dice, 5, columns)).Names())
	}
	return ""
}

// drawSettings returns the ways in which a job runs. Only the last runs as apply would, with no link watched.
func (j *job) drawSettings() []harness.Setting {
	settings := []harness.Setting{{Partitions: 1}}
	for i, unoptimized := range []bool{true, false, false, j.oneIn(4)} {
		partitions := pick(j.dice, 2, 3, 7, 16)
		spill := 0
		if i == 2 || j.oneIn(4) {
			spill = pick(j.dice, 4000, 400, 100)
		}
		settings = append(settings, harness.Setting{Partitions: partitions, Unoptimized: unoptimized, Tuning: flow.Tuning{
			Workers: min(partitions, 3), BatchRows: pick(j.dice, 64, 1, 2, 3, 7), ChunkBytes: pick(j.dice, 4096, 17, 40, 64, 150), ConstantHash: j.oneIn(5),
			TakeTurns: true, SpillBytes: spill,
		}})
	}
	return settings
}

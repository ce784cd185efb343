package diff

import (
	"slices"

	"github.com/partita-etl/partita/plan/lineage"
)

// checkContracts finds each source that no longer gets what it needs from the project's targets.
func (c *comparison) checkContracts() {
	earlier := map[[2]string]*lineage.Store{}
	for _, reader := range c.before.graph.Readers {
		earlier[[2]string{reader.Job, reader.Stage.Address()}] = reader
	}
	for _, reader := range c.concernedReaders() {
		was, breaches := earlier[[2]string{reader.Job, reader.Stage.Address()}], c.after.graph.Breaches(reader)
		if was != nil {
			known := c.before.graph.Breaches(was)
			breaches = append(slices.DeleteFunc(breaches, func(breach string) bool { return slices.Contains(known, breach) }), c.lost(was, reader)...)
		}
		for _, breach := range breaches {
			c.unit("job."+reader.Job, Affected, Change{Class: Breaking, Where: reader.Stage.Address(), What: breach, At: reader.Stage.Head})
		}
	}
}

// lost says what a source uses that is no longer written at all: its file or table, or a column that its query names.
func (c *comparison) lost(was, is *lineage.Store) (losses []string) {
	writers := c.after.graph.Across(is)
	for _, w := range c.before.graph.Across(was) {
		if c.hasErrors(w.Job) || !w.Meets(is) {
			continue
		} else if !slices.ContainsFunc(writers, w.Meets) {
			losses = append(losses, "it reads "+w.Shown+", which the job "+w.Job+" no longer writes")
			continue
		}
		for _, column := range w.Columns() {
			if is.Query && (is.Stage.Source.Mentions(column.Name) || is.Columns().Has(column.Name)) && !w.Offered(writers, column.Name) {
				losses = append(losses, "its query uses "+column.Name+" of "+w.Shown+", which the job "+w.Job+" no longer writes")
			}
		}
	}
	return losses
}

func (c *comparison) hasErrors(job string) bool {
	return c.after.Runnable("job."+job) != nil && c.after.graph.Plan(job) == nil
}

// concernedReaders returns the sources of the changed jobs, and those of what these write or wrote.
func (c *comparison) concernedReaders() (readers []*lineage.Store) {
	concerned := map[*lineage.Store]bool{}
	for _, writer := range slices.Concat(c.before.graph.Writers, c.after.graph.Writers) {
		for i := 0; c.units["job."+writer.Job] != nil && i < len(c.after.graph.Readers); i++ {
			if reader := c.after.graph.Readers[i]; writer.Meets(reader) {
				concerned[reader] = true
			}
		}
	}
	for _, reader := range c.after.graph.Readers {
		if concerned[reader] || c.units["job."+reader.Job] != nil {
			readers = append(readers, reader)
		}
	}
	return readers
}

// follow finds the targets, in any job, that each changed job's changes can reach.
func (c *comparison) follow() {
	for _, u := range c.Units {
		var touched []lineage.Column
		for _, change := range u.Changes {
			for _, column := range change.touches {
				column.Job = u.Plan.Job
				touched = append(touched, column)
			}
		}
		reached := map[*lineage.Store][]string{}
		var order []*lineage.Store
		for _, column := range c.after.graph.Reach(touched) {
			if w := c.after.graph.StoreOf(column); w != nil && w.Stage.Role == "target" && !slices.Contains(reached[w], column.Name) {
				if reached[w] == nil {
					order = append(order, w)
				}
				reached[w] = append(reached[w], column.Name)
			}
		}
		for _, w := range order {
			effect := Effect{w.Job, w.Stage.Address(), w.Shown, reached[w]}
			if slices.Contains(effect.Columns, lineage.Rows) {
				effect.Columns = []string{}
			}
			u.Reaches = append(u.Reaches, effect)
		}
	}
}

package diff

import (
	"slices"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
)

// ToRun returns the jobs and sequences that are new or changed, less those that one of these runs itself.
// A job comes after those that write what it reads, and the sequences come last.
func ToRun(before, after *lang.Module, options plan.Options) (chosen []*lang.Job, _ error) {
	options.Set = nil
	c, err := compare(before, after, options, false)
	if err != nil {
		return nil, err
	}
	changed := slices.DeleteFunc(after.Runnables(), func(j *lang.Job) bool {
		u := c.units[j.Address()]
		return u == nil || u.Kind == Affected
	})
	passed := map[*lang.Job]bool{}
	for _, j := range changed {
		for _, called := range j.WithCalled()[1:] {
			passed[called] = true
		}
	}
	var visit func(*lang.Job)
	visit = func(j *lang.Job) {
		if passed[j] || !slices.Contains(changed, j) {
			return
		}
		passed[j] = true
		for _, reader := range c.after.graph.Readers {
			for i := 0; "job."+reader.Job == j.Address() && i < len(c.after.graph.Across(reader)); i++ {
				visit(after.Runnable("job." + c.after.graph.Across(reader)[i].Job))
			}
		}
		chosen = append(chosen, j)
	}
	for _, j := range changed {
		visit(j)
	}
	return chosen, nil
}

package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/sql/spark"
	"github.com/partita-etl/partita/plan/stage"
)

// statement is a view or, with no name, a check.
type statement struct {
	name, query, comment string
	stage                *stage.Stage // nil for a parameter's
	work                 bool         // it is a step within its stage, and takes some
	kept                 bool         // the driver may read it
	runs                 int          // how often a run evaluates it
	readers              []*statement // one for each mention
	cached               bool
}

// statements returns the SQL that checks the job's parameters and reads its sources, and then the rest.
func (j *job) statements() (sources, stages string) {
	var all []*statement
	for _, p := range j.used {
		if table := p.check(j.script); table != "" {
			p.view = j.script.NewView(p.marker)
			all = append(all, &statement{name: p.view, query: spark.Query(table), kept: true, comment: fmt.Sprintf("Checks the text that is given for %s, which is %s.", p.Address(), p.Type())})
		}
	}
	for i, s := range j.plan.Stages {
		all = append(all, j.statementsOf(s, j.script.Stages[i])...)
	}
	var files [2]strings.Builder
	const made = "-- Made by partita export spark from the job %s. %s runs it, with the settings that it needs.\n-- %s\n"
	fmt.Fprintf(&files[0], made, j.unit.Name, j.driverName(), "This part turns the text of parameters and sources into typed values, by Partita's rules.")
	fmt.Fprintf(&files[1], made, j.unit.Name, j.driverName(), "A row's fate is null while it is in play, and else why it is not. _position increases in the rows' order.")
	var last *statement
	var names *spark.Names
	for _, st := range arrange(all) {
		file := &files[1]
		if st.stage == nil || st.stage.Source != nil && st.stage.Source.Files != nil {
			file = &files[0]
		}
		if last == nil || st.stage != last.stage || st.stage == nil {
			names = spark.NewNames(j.script)
			j.writeHeading(file, st.stage)
		}
		last = st
		st.write(file, names)
	}
	return files[0].String(), files[1].String()
}

func (j *job) statementsOf(s *stage.Stage, translated *sql.Stage) (all []*statement) {
	for _, table := range translated.Tables {
		st := &statement{name: table.Name, query: spark.Query(table.Query), stage: s}
		switch {
		case table.Link != nil:
			st.kept, st.comment = table.Link.Read, "The link "+table.Link.Address+"."
			if slices.Contains(j.rejectViews(s), table.Name) {
				st.kept, st.runs = true, 1
			}
		case table.Name == j.guards[s]:
			st.kept, st.comment = true, "The job fails if this has a row, and the file would lose all of its own."
		default:
			st.work = true
		}
		all = append(all, st)
	}
	for _, check := range translated.Checks {
		shown := []sql.Named{{Value: j.script.Text(s.Address() + ": " + check.Cause).SQL, Name: "cause"}, {Value: "left(to_json(struct(*)), 2000)", Name: "example"}}
		all = append(all, &statement{query: spark.Query(j.script.Selected(check.Table, shown)), stage: s, kept: true, runs: 1, comment: "The job fails if this gives a row."})
	}
	if w := translated.Writes; w != nil {
		all = append(all, &statement{name: w.View, query: spark.Query(w.Table), stage: s, kept: true, runs: 1, comment: "The file's rows, in order."})
	}
	return all
}

// arrange drops the views that nothing reads, caches work that would be done twice, and puts a step with one reader into that.
func arrange(all []*statement) []*statement {
	views := map[string]*statement{}
	for _, st := range all {
		views[st.name] = st
	}
	for _, st := range slices.Backward(all) {
		if st.kept = st.kept || st.readers != nil; !st.kept {
			continue
		}
		if st.cached = st.work && st.runs > 1; st.cached {
			st.runs = 1
		}
		for _, name := range spark.Tables(st.query) {
			if read := views[name]; read != nil {
				read.runs, read.readers = read.runs+st.runs, append(read.readers, st)
			}
		}
	}
	return slices.DeleteFunc(all, func(st *statement) bool { return !st.kept || st.work && !st.cached && st.inline() })
}

// inline puts a view's query at the start of its only reader's, if that is where it is read.
func (st *statement) inline() bool {
	rest, leads := strings.CutPrefix(st.readers[0].query, spark.Query(st.name)+"\n")
	if leads = leads && len(st.readers) == 1; leads {
		st.readers[0].query = st.query + "\n" + rest
	}
	return leads
}

func (st *statement) write(file *strings.Builder, names *spark.Names) {
	if file.WriteString("\n"); st.comment != "" {
		file.WriteString(comment(st.comment))
	}
	if st.name != "" {
		fmt.Fprintf(file, "CREATE TEMPORARY VIEW %s AS\n", st.name)
	}
	if file.WriteString(names.Readable(st.query) + ";\n"); st.cached {
		fmt.Fprintf(file, "CACHE LAZY TABLE %s;\n", st.name)
	}
}

// writeHeading starts a stage's statements with its block, as it is written.
func (j *job) writeHeading(file *strings.Builder, s *stage.Stage) {
	if s == nil {
		return
	}
	block := s.Head
	block.End = s.Body.SrcRange.End
	fmt.Fprintf(file, "\n-- %s\n%s", strings.Repeat("-", 100), comment(fmt.Sprintf("%s, from %s:%d", s.Address(), block.Filename, block.Start.Line)))
	if source := block.SliceBytes(j.plan.Module.Sources[block.Filename]); source != nil {
		file.WriteString(comment(strings.Repeat(" ", block.Start.Column-1) + string(source)))
	}
}

// comment keeps any text from ending its comment, or from continuing it as a backslash before a line end does.
func comment(text string) string {
	var lines strings.Builder
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		lines.WriteString("-- " + strings.TrimRight(line, " \t\\") + "\n")
	}
	return lines.String()
}

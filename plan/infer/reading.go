package infer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/schema"
)

// plan returns the reader that a job would have, given the settings so far. So the file is read by the very rules that will load it.
func (i *inference) plan(columns []Column) (*tabular.Source, flow.Operator, error) {
	p, err := i.planJob(columns, "drop")
	if err != nil {
		return nil, nil, err
	}
	return p.Stages[0].Source.Files, p.Stages[0].Source.Node.Operator, nil
}

const trialCopybook = "the copybook"

func (i *inference) planJob(columns []Column, onReject string) (*plan.Plan, error) {
	trial := Result{Name: "row", Kind: i.Kind, Settings: i.Settings, Columns: columns, ownColumns: i.ownColumns}
	job := fmt.Sprintf("job \"it\" {\n%s\ntarget \"file\" \"out\" {\ninput = source.row\npath = \"unwritten.csv\"\n}\n}\n", trial.sourceBlock(fmt.Sprintf("on_reject = %q\n", onReject)))
	module, err := lang.Load(fstest.MapFS{"main.hcl": {Data: []byte(trial.schemaBlock() + job)}, trialCopybook: {Data: i.copybookText}})
	if err != nil {
		return nil, err
	}
	var diags diag.List
	var p *plan.Plan
	options := plan.Options{Inputs: lang.Inputs{Environment: module.ChooseEnvironment(&diags, "")}, Partitions: 1}
	if found := plan.FindJob(module, "it", &diags); found != nil {
		p, diags, err = plan.Build(module, found, options)
	}
	if n := slices.IndexFunc(diags, func(d *diag.Diagnostic) bool { return !d.Warning }); n >= 0 {
		err = errors.New(strings.TrimSpace(diags[n].Message + ". " + diags[n].Fix))
	}
	return p, err
}

// planTexts is plan with every column as text.
func (i *inference) planTexts(columns []Column) (*tabular.Source, flow.Operator, error) {
	columns = slices.Clone(columns)
	for n := range columns {
		columns[n].Type = Type{schema.Of(schema.String).OrNull(true)}
	}
	return i.plan(columns)
}

// scan calls take for each row that has a value, and notes the rows that the reader rejects.
func (i *inference) scan(source *tabular.Source, reader flow.Operator, take func(fields []*vector.Vector, row int)) error {
	tally, err := source.Scan(i.ctx, i.options.Dir, reader, func(rows int, fields []*vector.Vector) error {
		for row := range rows {
			if i.format != "parquet" && !slices.ContainsFunc(fields, func(v *vector.Vector) bool { return !v.IsNull(row) }) {
				continue // it is skipped wherever it cannot be a row
			}
			if err := i.count(); err != nil {
				return err
			}
			take(fields, row)
		}
		return nil
	})
	switch {
	case errors.Is(err, errEnough):
		return nil
	case err != nil:
		return err
	case tally.Reasons[schema.NotUTF8.Reason] > 0 && i.format != "parquet":
		return i.notUTF8()
	}
	i.noteRejects(tally.Rejected, tally.FirstReject)
	return nil
}

func (i *inference) notUTF8() error {
	return fmt.Errorf("%s has bytes that are no characters in its encoding, which is UTF-8 by default; name it, as in --set encoding=windows-1252. For a mainframe file, give infer its copybook", i.file.Name)
}

// typeTexts gives the columns of delimited or fixed-width text their types.
func (i *inference) typeTexts() error {
	source, reader, err := i.planTexts(i.Columns)
	if err != nil {
		return err
	}
	found := make([]evidence, len(i.Columns))
	for n := range found {
		found[n].marks = schema.Marks{Point: i.mark("decimal_separator"), Thousands: i.mark("thousands_separator")}
	}
	err = i.scan(source, reader, func(fields []*vector.Vector, row int) {
		for n, v := range fields {
			if !v.IsNull(row) {
				found[n].add(v.Text(row), untyped)
			}
		}
	})
	for n := range found {
		found[n].conclude(&i.Columns[n], i.rows)
	}
	return err
}

// mark returns a stated character, or nothing for none.
func (i *inference) mark(name string) string {
	return strings.TrimPrefix(i.stated(name), schema.NoMark)
}

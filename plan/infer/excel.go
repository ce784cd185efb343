package infer

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/engine/excel"
	"github.com/partita-etl/partita/engine/flow"
)

var cellSpellings = [...]spelling{excel.Number: asNumber, excel.Moment: asMoment}

func (i *inference) sheet() error {
	var head [][]string
	err := i.eachSheetRow(func(row *excel.Row) error {
		names, _ := row.Names()
		if head = append(head, names); len(head) == headRows {
			return errEnough
		}
		return nil
	})
	if err != nil || len(head) == 0 {
		return err
	}
	titles, hasHeader := i.findHeader(head)
	var found []evidence // by column of the sheet
	var bad flow.Tally
	above := 0
	if hasHeader {
		above = titles + 1
	}
	err = i.eachSheetRow(func(row *excel.Row) error {
		if above--; above >= 0 {
			return nil
		}
		if err := i.count(); err != nil {
			return err
		}
		var refused *excel.Cell
		for n, c := range row.Cells {
			if found = append(found, make([]evidence, max(c.Column+1-len(found), 0))...); c.Problem == nil {
				found[c.Column].add(c.Text, cellSpellings[c.Kind])
			} else if found[c.Column].present++; !hasHeader || c.Column < len(head[titles]) && head[titles][c.Column] != "" {
				refused = &row.Cells[n]
			}
		}
		if refused == nil {
			return nil
		}
		if bad.Rejected++; bad.FirstReject == nil {
			bad.FirstReject = &flow.Rejection{Line: row.Number, Detail: shown(refused.Text) + " " + refused.Problem.Cause}
		}
		return nil
	})
	var places []int
	if hasHeader {
		places = i.addHeaded(head[titles])
	} else {
		places = i.addNumbered(len(found))
	}
	found = append(found, make([]evidence, len(head[titles]))...)
	i.unread = nil // a sheet's column counts only if it has values
	for n, column := range places {
		found[column].conclude(&i.Columns[n], i.rows)
		found[column].started = false
	}
	for column := range found {
		if !found[column].started {
			continue
		}
		if i.unread = append(i.unread, numbered(column)); column >= len(head[titles]) || head[titles][column] == "" {
			i.note("Column %s is left out, since it has no name.", excel.ColumnName(column))
		}
	}
	i.noteRejects(bad.Rejected, bad.FirstReject)
	return err
}

// eachSheetRow calls take with those that are not blank, until it has had enough.
func (i *inference) eachSheetRow(take func(*excel.Row) error) error {
	sheet, err := excel.OpenSheet(i.file, i.stated("sheet"), nil)
	if err != nil {
		return err
	}
	defer sheet.Close()
	i.setUnlessStated("sheet", cty.StringVal(sheet.Name))
	for more := true; more && err == nil; {
		if more, err = sheet.Next(); more {
			err = take(&sheet.Row)
		}
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

package stage

import (
	"github.com/partita-etl/partita/engine/excel"
	"github.com/partita-etl/partita/lang/diag"
)

var excelFormat = &fileFormat{
	name: "excel", noun: "an Excel workbook", extensions: []string{".xlsx", ".xlsm"}, settings: []string{"header", "sheet", "file_column", "line_column"},
	reader: readExcel,
}

func readExcel(f *fileSource) fileReader {
	if f.Sheet.OK() && !f.Sheet.Unknown && f.Sheet.Value == "" {
		f.stage.diags().Error(diag.InvalidValue, f.Sheet.At, "a sheet's name cannot be empty").WithFix("Write the name on its tab, or remove sheet if there is only one.")
	}
	return fileReader{operator: &excel.Source{Source: &f.files, Sheet: f.Sheet.Value, Header: f.hasHeader()}}
}

package excel

import (
	"archive/zip"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

func related(pairs ...string) string {
	list := "<Relationships>"
	for i := 0; i < len(pairs); i += 2 {
		list += fmt.Sprintf(`<Relationship Id="r%d" Type="http://x/%s" Target="%s"/>`, i/2, pairs[i], pairs[i+1])
	}
	return list + "</Relationships>"
}

func sheetOf(rows string) string {
	return `<?xml version="1.0"?><worksheet><sheetData>` + rows + "</sheetData></worksheet>"
}

// packed returns a workbook of one sheet, with some other parts in place of the usual.
func packed(t testing.TB, sheet string, others map[string]string) string {
	parts := map[string]string{
		"_rels/.rels":            related("officeDocument", "xl/book.xml"),
		"xl/book.xml":            `<workbook><sheets><sheet name="S" r:id="r0"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
		"xl/_rels/book.xml.rels": related("worksheet", "/xl/Sheet.xml", "sharedStrings", "../texts.xml", "styles", "styles.xml"),
		"texts.xml":              `<sst><si><r><t>ri</t></r><r><rPr><b/></rPr><t>ch</t></r><rPh><t>guide</t></rPh></si><si><t/></si></sst>`,
		"xl/styles.xml":          `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/sheet.xml":           sheet,
	}
	maps.Copy(parts, others)
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		w, err := archive.Create(name)
		harness.Must(t, err)
		_, err = w.Write([]byte(content))
		harness.Must(t, err)
	}
	harness.Must(t, archive.Close())
	return file.String()
}

// cells has each as a file may spell it, and then its row or its reject.
var cells = [][2]string{
	{`<c><v>1.1000000000000001</v></c>`, "1.1"},
	{`<c><v>0.30000000000000004</v></c>`, "0.3"},
	{`<c><v>-7.0000000000000007E-2</v></c>`, "-0.07"},
	{`<c><v>12345678901234.56</v></c>`, "12345678901234.56"},
	{`<c><v>1234567890123456789</v></c>`, "1234567890123456789"},
	{`<c><v>1.2345678901234501E+18</v></c>`, "1234567890123450000"},
	{`<c><v>3.0</v></c>`, "3"},
	{`<c s="1"><v>45000</v></c>`, "2023-03-15"},
	{`<c t="d"><v>2026-03-04</v></c>`, "2026-03-04"},
	{`<c t="b"><v>0</v></c>`, "false"},
	{`<c t="s"><v>0</v></c>`, "rich"},
	{`<x:c  t = 'inlineStr' ><x:is><x:t>a<!-- > -->&#233;&#x1F600;&amp;<![CDATA[<&]]></x:t></x:is></x:c>`, "aé😀&<&"},
	{`<c t="inlineStr"><is><t>a_x0009_b_x005F_x0009__xD83D__xDE00_</t></is></c>`, "a\tb_x0009_😀"},
	{`<c><f>1+1</f><v>2</v></c>`, "2"},
	{`<c t="str"><f>"a"</f><v>a</v></c>`, "a"},
	{`<c><f>1+1</f></c>`, "1,uncalculated_formula"},
	{`<c><f>1+1</f><v>0</v></c>`, "1,uncalculated_formula"},
	{`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`, "1,error_cell"},
	{`<c><v>NaN</v></c>`, "1,conversion_failed"},
}

func TestCells(t *testing.T) {
	for _, c := range cells {
		gives(reading(t, "v = string", packed(t, sheetOf("<row>"+c[0]+"</row>"), nil), "header = false"), c[1]+"\n")
	}
}

func TestWhatCannotBeReadIsRefusedByName(t *testing.T) {
	const row = `<row r="2"><c><v>1</v></c></row>`
	whole := packed(t, sheetOf(row), nil)
	for _, c := range [][2]string{
		{"a,b\n", "not an Excel workbook"},
		{whole[:len(whole)-30], "cut short"},
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Repeat("\x00", 600), "(.xls)"},
		{packed(t, "", map[string]string{"_rels/.rels": related("officeDocument", "xl/workbook.bin")}), "(.xlsb)"},
		{packed(t, "", map[string]string{"mimetype": "", "content.xml": ""}), "(.ods)"},
		{packed(t, sheetOf(strings.Repeat("<row/>", 3<<20)), nil), "over 200 times its size"},
		{packed(t, `<!DOCTYPE x [<!ENTITY a "b">]><worksheet/>`, nil), "has a DTD"},
		{packed(t, "<worksheet><sheetData>"+row, nil), "row 2: its XML is cut short"},
		{packed(t, `<worksheet><dimension ref="A1:ZZZZ9999999999"/></worksheet>`, nil), "at most 1,048,576 rows"},
		{packed(t, sheetOf(`<row r="99999999999999999999"/>`), nil), "at most 1,048,576 rows"},
		{packed(t, sheetOf(`<row><c r="XFE1"/></row>`), nil), "16,384 columns"},
		{packed(t, sheetOf(row+row), nil), "row is out of order"},
		{packed(t, sheetOf(`<row><c r="B1"/><c r="A1"/></row>`), nil), "cell is out of order"},
		{packed(t, sheetOf(`<row><c t="s"><v>2</v></c></row>`), nil), "not among the workbook's 2"},
		{packed(t, sheetOf(`<row><c s="2"><v>2</v></c></row>`), nil), "a style that does not exist"},
		{packed(t, sheetOf(`<row><c t="str"><v>`+strings.Repeat("x", 3<<20)+`</v></c></row>`), nil), "over 1 MiB"},
	} {
		reading(t, "v = string", c[0], "header = false").Fails(c[1], "copy")
	}
}

// The texts take up 24 MB.
func TestSharedTextsNeedNotFitInMemory(t *testing.T) {
	var texts, rows, want strings.Builder
	const count = 20_000
	textOf := func(i int) string { return strings.Repeat(fmt.Sprintf("%040d", uint64(i)*0x9e3779b97f4a7c15), 30) }
	for i := range count {
		fmt.Fprintf(&texts, "<si><t>%s</t></si>", textOf(i))
		if i < 500 {
			fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, i*7919%count)
			want.WriteString(textOf(i*7919%count) + "\n")
		}
	}
	p := reading(t, "v = string", packed(t, sheetOf(rows.String()), map[string]string{"texts.xml": "<sst>" + texts.String() + "</sst>"}), "header = false")
	p.Memory = 16 << 20
	gives(p, want.String())
}

func FuzzAnyPartGivesRowsOrAClearError(f *testing.F) {
	parts := []string{"xl/sheet.xml", "texts.xml", "xl/styles.xml", "xl/book.xml", "xl/_rels/book.xml.rels"}
	var rows string
	for _, c := range cells {
		rows += "<row>" + c[0] + "</row>"
	}
	f.Add(uint8(0), sheetOf(rows))
	f.Add(uint8(1), `<sst><si><t>a_x000D_</t></si></sst>`)
	f.Add(uint8(2), `<styleSheet><numFmts><numFmt numFmtId="9" formatCode="[h]:mm;@"/></numFmts><cellXfs><xf numFmtId="9"/><xf/></cellXfs></styleSheet>`)
	f.Add(uint8(3), `<workbook><workbookPr date1904="1"/><sheets><sheet name="S" id="r0"/></sheets></workbook>`)
	f.Add(uint8(4), related("worksheet", "sheet.xml"))
	p := reading(f, "v = nullable(string)\nw = nullable(timestamp)", "", "header = false")
	run := harness.Running(f, p.Dir, "copy")
	f.Fuzz(func(t *testing.T, part uint8, content string) {
		harness.Write(t, p.Dir, "in.xlsx", packed(t, sheetOf(rows), map[string]string{parts[int(part)%len(parts)]: content}))
		if err := run(t.Context()); errors.Is(err, flow.ErrBug) || err != nil && !strings.Contains(err.Error(), "in.xlsx") {
			t.Fatal(err)
		}
	})
}

func TestAFloatKeepsEveryDigit(t *testing.T) {
	gives(reading(t, "v = float64", packed(t, sheetOf("<row>"+cells[1][0]+"</row>"), nil), "header = false"), "0.30000000000000004\n")
}

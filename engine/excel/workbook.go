// Package excel reads the sheets of Office Open XML workbooks.
package excel

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
)

// A part that is larger than smallPart may unpack to at most maxRatio times its size. Sheets come to about 10, and repetitive ones to 50.
const (
	smallPart = 16 << 20
	maxRatio  = 200
	// maxEntries is the most sheets, relationships, number formats or styles. Excel allows 65,490 styles.
	maxEntries = 1 << 18
)

var errTooMany = fmt.Errorf("it lists over %d entries, the limit", maxEntries)

// workbook is what a file says of all its sheets.
type workbook struct {
	size   int64
	parts  map[string]*zip.File // by their names in lower case
	sheets []listedSheet
	styles []style

	stringsPart string
	from1904    bool
	uncomputed  bool // its writer asks for every formula to be calculated when it is opened
}

type listedSheet struct{ name, part string }

type relationship struct{ kind, part string }

func openWorkbook(f *tabular.File) (*workbook, error) {
	if err := refuseCompound(f); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(f.Handle, f.Size)
	if files.IsUnreadable(err) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("it is not an Excel workbook, or is cut short (%w); if it is text, set `format`", err)
	}
	w := &workbook{size: f.Size, parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		name := strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(part.Name, `\`, "/"), "/"))
		if w.parts[name] != nil && !strings.HasSuffix(name, "/") {
			return nil, fmt.Errorf("it has the part %s twice", text.AppendShown(nil, []byte(name)))
		}
		w.parts[name] = part
	}
	if w.parts["mimetype"] != nil && w.parts["content.xml"] != nil {
		return nil, errors.New("it is an OpenDocument (.ods) file, which is not supported; save it as .xlsx")
	}
	top, err := w.relationshipsOf("")
	if err != nil {
		return nil, err
	}
	main := partOfKind(top, "officeDocument")
	if strings.HasSuffix(main, ".bin") {
		return nil, errors.New("it is a binary (.xlsb) workbook, which is not supported; save it as .xlsx")
	}
	related, err := w.relationshipsOf(main)
	if err != nil {
		return nil, err
	}
	if err := w.read(main, "workbook", func(m *markup) error { return w.readSettings(m, related) }); err != nil {
		return nil, err
	}
	w.stringsPart = partOfKind(related, "sharedStrings")
	if styles := partOfKind(related, "styles"); styles != "" {
		err = w.read(styles, "styleSheet", w.readStyles)
	}
	return w, err
}

// refuseCompound names what an OLE compound file is: an encrypted workbook lists its package among the first entries.
func refuseCompound(f *tabular.File) error {
	head := make([]byte, 52)
	if err := f.Fill(head[:min(int64(len(head)), f.Size)], 0); err != nil {
		return err
	}
	if !bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")) {
		return nil
	}
	entries := make([]byte, 4096)
	n, _ := f.Handle.ReadAt(entries, (int64(binary.LittleEndian.Uint32(head[48:]))+1)<<(head[30]&15)) // it is refused either way
	if bytes.Contains(bytes.ReplaceAll(entries[:n], []byte{0}, nil), []byte("Encrypt")) {
		return errors.New("it is encrypted, which is not supported; save it without a password")
	}
	return errors.New("it is an Excel 97-2003 (.xls) workbook, which is not supported; save it as .xlsx")
}

// open returns a part, at the start of its root element.
func (w *workbook) open(name, root string) (*markup, error) {
	part := w.parts[strings.ToLower(name)]
	switch {
	case part == nil:
		return nil, errors.New("it is missing, so this is no Excel workbook")
	case part.Flags&1 != 0:
		return nil, errors.New("it is encrypted, which is not supported; save it without a password")
	case part.UncompressedSize64 > smallPart && part.UncompressedSize64/maxRatio > min(part.CompressedSize64, uint64(w.size)):
		// The library reads no more than the stated size.
		return nil, fmt.Errorf("it unpacks to %d bytes, over %d times its size, the limit", part.UncompressedSize64, maxRatio)
	}
	source, err := part.Open() // which holds only memory
	if err != nil {
		return nil, err
	}
	m := newMarkup(source)
	if !m.child(0) || !m.is(root) {
		return nil, cmp.Or(m.err, fmt.Errorf("it is no %s in UTF-8", root))
	}
	return m, nil
}

// finish reads a part to its end, where its checksum is checked.
func (m *markup) finish() error {
	for m.child(1) {
	}
	if m.err == nil {
		_, m.err = io.Copy(io.Discard, m.source)
	}
	return m.err
}

func (w *workbook) read(name, root string, read func(*markup) error) error {
	m, err := w.open(name, root)
	if err == nil {
		m.fail(read(m))
		err = m.finish()
	}
	if err != nil {
		return fmt.Errorf("the part %s: %w", text.AppendShown(nil, []byte(name)), err)
	}
	return nil
}

// relationshipsOf returns those of a part, or of the whole file, by their IDs.
func (w *workbook) relationshipsOf(part string) (map[string]relationship, error) {
	folder, name := path.Split(part)
	found := map[string]relationship{}
	return found, w.read(folder+"_rels/"+name+".rels", "Relationships", func(m *markup) error {
		m.each("Relationship", func() {
			target := m.attribute("Target")
			if !strings.HasPrefix(target, "/") {
				target = "/" + folder + target
			}
			if found[m.attribute("Id")] = (relationship{path.Base(m.attribute("Type")), path.Clean(target)[1:]}); len(found) > maxEntries {
				m.fail(errTooMany)
			}
		})
		return nil
	})
}

func partOfKind(related map[string]relationship, kind string) (part string) {
	for _, r := range related {
		if r.kind == kind {
			part = max(part, r.part)
		}
	}
	return part
}

func (w *workbook) readSettings(m *markup, related map[string]relationship) error {
	for m.child(1) {
		switch string(m.name) {
		case "workbookPr":
			w.from1904 = m.flag("date1904")
		case "calcPr":
			w.uncomputed = m.flag("fullCalcOnLoad")
		case "sheets":
			m.each("sheet", func() {
				if r := related[m.attribute("id")]; r.kind == "worksheet" {
					w.sheets = append(w.sheets, listedSheet{string(appendUnmasked(nil, []byte(m.attribute("name")))), r.part})
				}
				if len(w.sheets) > maxEntries {
					m.fail(errTooMany)
				}
			})
		}
	}
	return nil
}

// choose returns the sheet of a name, in any case, as Excel does. With no name there must be only one.
func (w *workbook) choose(name string) (listedSheet, error) {
	i := slices.IndexFunc(w.sheets, func(s listedSheet) bool { return strings.EqualFold(s.name, name) })
	switch {
	case len(w.sheets) == 0:
		return listedSheet{}, errors.New("it has no sheet of cells")
	case name == "" && len(w.sheets) == 1:
		return w.sheets[0], nil
	case name != "" && i >= 0:
		return w.sheets[i], nil
	}
	var names []string
	for _, s := range w.sheets[:min(len(w.sheets), 50)] {
		names = append(names, string(text.AppendShown(nil, []byte(s.name))))
	}
	if name == "" {
		return listedSheet{}, fmt.Errorf("it has the sheets %s; name one as `sheet`", strings.Join(names, ", "))
	}
	return listedSheet{}, fmt.Errorf("it has no sheet %q, only %s", name, strings.Join(names, ", "))
}

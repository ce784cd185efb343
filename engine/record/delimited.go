package record

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/schema"
)

type delimitedLayout struct {
	fields    []Field
	delimiter byte
}

// Delimited lays fields out in their order, quoted as in a file.
func Delimited(fields []Field, delimiter byte) Layout { return &delimitedLayout{fields, delimiter} }

// neverInValues are the usual delimiters, which no number, date or time has.
const neverInValues = ",;|\t"

func (l *delimitedLayout) template() (t template) {
	quoted := func(dst, value []byte) ([]byte, *schema.Problem) {
		return delimited.AppendField(dst, value, l.delimiter), nil
	}
	for i := range l.fields {
		if i > 0 {
			t.write(string(l.delimiter))
		}
		if f := &l.fields[i]; f.isFree() || f.Type.Kind == schema.Binary || !strings.Contains(neverInValues, string(l.delimiter)) {
			t.place(cell{field: i, escape: quoted})
		} else {
			t.place(cell{field: i})
		}
	}
	return t
}

func (l *delimitedLayout) newReader() reader {
	return copying((&delimitedReader{l.fields, delimited.Splitter{Delimiter: l.delimiter}}).read)
}

type delimitedReader struct {
	fields   []Field
	splitter delimited.Splitter
}

func (r *delimitedReader) read(record []byte, into *fieldTexts) *schema.Problem {
	n, problem := r.splitter.Split(record)
	if problem != nil {
		return problem
	}
	if n != len(r.fields) {
		return &schema.Problem{Reason: delimited.WrongFieldCount, Cause: fmt.Sprintf("has %d fields, but should have %d", n, len(r.fields))}
	}
	for i := range r.fields {
		if value, quoted := r.splitter.Field(i); len(value) > 0 || quoted || !r.fields[i].Type.Nullable {
			into.set(i, value)
		}
	}
	return nil
}

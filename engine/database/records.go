package database

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/partita-etl/partita/engine/delimited"
)

// Records is rows as comma-separated lines, in which a null is an unquoted empty field and a binary value is \x and its hex digits.
type Records struct {
	text    []byte
	ends    []int
	start   int     // of the first
	numbers []int64 // each one's place among the target's rows
	packed  bool    // they are not lines, but what a packer made
}

const binaryPrefix = `\x`

func (r Records) len() int { return len(r.ends) }

func (r Records) startOf(i int) int {
	if i == 0 {
		return r.start
	}
	return r.ends[i-1]
}

func (r Records) bytes() []byte { return r.text[r.start:r.startOf(r.len())] }

// record returns one, with its line end.
func (r Records) record(i int) []byte { return r.text[r.startOf(i):r.ends[i]] }

func (r Records) slice(low, high int) Records {
	return Records{r.text, r.ends[low:high], r.startOf(low), r.numbers[low:high], r.packed}
}

func (r Records) emptied() Records {
	return Records{r.text[:0], r.ends[:0], 0, r.numbers[:0], r.packed}
}

func (r Records) size() int { return cap(r.text) + 8*(cap(r.ends)+cap(r.numbers)) }

func (r *Records) add(number int64, record []byte) {
	r.text = append(r.text, record...)
	r.ends, r.numbers = append(r.ends, len(r.text)), append(r.numbers, number)
}

// addNumbered adds others, each with its number as a first field.
func (r *Records) addNumbered(others Records) {
	r.packed = others.packed
	for i, number := range others.numbers {
		if r.packed {
			r.text = appendNumberedPacked(r.text, number, others.record(i))
		} else {
			r.text = append(append(strconv.AppendInt(r.text, number, 10), ','), others.record(i)...)
		}
		r.add(number, nil)
	}
}

// recordEnd returns the length of the first record of a text, with its line end, or 0 if that is not there.
func recordEnd(text []byte) int {
	for at, quotes := 0, 0; ; {
		line := bytes.IndexByte(text[at:], '\n')
		if line < 0 {
			return 0
		}
		quotes, at = quotes+bytes.Count(text[at:at+line], []byte{'"'}), at+line+1
		if quotes%2 == 0 {
			return at
		}
	}
}

// appendRecord appends values, with nil for null, and no line end.
func appendRecord(dst []byte, values [][]byte) []byte {
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		if value != nil {
			dst = delimited.AppendField(dst, value, ',')
		}
	}
	return dst
}

var errDamaged = errors.New("a stored record is damaged")

// recordSplitter is the inverse of appendRecord.
type recordSplitter struct {
	splitter delimited.Splitter
	values   [][]byte
	text     []byte
}

// split takes a record with its line end. The values last until the next call.
func (s *recordSplitter) split(record []byte) ([][]byte, error) {
	s.splitter.Delimiter = ','
	fields, problem := s.splitter.Split(record[:len(record)-1])
	if problem != nil {
		return nil, errDamaged
	}
	s.values, s.text = s.values[:0], append(s.text[:0], 0)
	for i := range fields {
		var value []byte
		if field, quoted := s.splitter.Field(i); quoted || len(field) > 0 {
			s.text = append(s.text, field...)
			value = s.text[len(s.text)-len(field):]
		}
		s.values = append(s.values, value)
	}
	return s.values, nil
}

// scanRecords returns a scanner of records with their line ends.
func scanRecords(in io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(make([]byte, 1<<20), 1<<31-1)
	scanner.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if n := recordEnd(data); n > 0 {
			return n, data[:n], nil
		} else if atEnd && len(data) > 0 {
			return 0, nil, errDamaged
		}
		return 0, nil, nil
	})
	return scanner
}

// rowsOf calls f for each record's values, with nil for null. If f refuses one, the refusal says which.
func rowsOf(records Records, f func(values [][]byte) error) error {
	var splitter recordSplitter
	for i := range records.len() {
		values, err := splitter.split(records.record(i))
		if err == nil {
			err = f(values)
		}
		if refusal := refusalIn(err); refusal != nil && refusal.Near == 0 {
			refusal.Near = i + 1
		}
		if err != nil {
			return err
		}
	}
	return nil
}

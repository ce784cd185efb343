package verify

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/apply/verdict"
	dialect "github.com/partita-etl/partita/plan/sql/duckdb"
	"github.com/partita-etl/partita/schema/lazy"
)

// undecodable matches what the two sides have for bytes that are not UTF-8, which a rejected record may hold.
var undecodable = lazy.Regexp(`[\x{FFFD}` + dialect.Undecodable + `]+`)

// eachRow calls take with each record of a file that either side wrote.
func eachRow(path string, take func(row []byte)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	reader := bufio.NewReader(f)
	var row []byte
	for quotes := 0; ; {
		part, err := reader.ReadSlice('\n')
		row, quotes = append(row, part...), quotes+bytes.Count(part, []byte{'"'})
		atEnd := errors.Is(err, io.EOF)
		switch {
		case atEnd && len(row) == 0:
			return nil
		case atEnd || err == nil && quotes%2 == 0:
			if !utf8.Valid(row) || bytes.Contains(row, []byte(dialect.Undecodable)) {
				row = undecodable().ReplaceAllLiteral(row, []byte("\uFFFD"))
			}
			take(row)
			row = row[:0]
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

// digest sums up a file in a few words, so that files of any size can be compared.
type digest struct {
	rows       int64
	set, order xxh3.Uint128 // of the rows in any order, and in theirs
}

func digestOf(path string) (d digest, err error) {
	err = eachRow(path, func(row []byte) {
		hash := xxh3.Hash128(row)
		d.rows, d.set = d.rows+1, xxh3.Uint128{Hi: d.set.Hi + hash.Hi, Lo: d.set.Lo + hash.Lo}
		d.order = xxh3.Uint128{Hi: d.order.Hi*0x9e3779b97f4a7c15 + hash.Hi, Lo: d.order.Lo*0xbf58476d1ce4e5b9 + hash.Lo + d.order.Hi>>32}
	})
	return d, err
}

func (d digest) matches(other digest, ordered bool) bool {
	return d.rows == other.rows && d.set == other.set && (!ordered || d.order == other.order)
}

const (
	sampleRows  = 5
	sampleBytes = 2000
)

func sample(samples []string, row []byte) []string {
	if len(samples) == sampleRows {
		return samples
	}
	if row = bytes.TrimSuffix(row, []byte("\n")); len(row) > sampleBytes {
		return append(samples, strings.ToValidUTF8(string(row[:sampleBytes]), "")+"…")
	}
	return append(samples, string(row))
}

// explain finds rows that only one side has or, if there are none, the first place where their order differs.
func explain(d *verdict.Difference, enginePath, oraclePath string) error {
	var sides [2][]uint64
	surplus, paths, samples := map[uint64]int{}, [2]string{enginePath, oraclePath}, [2]*[]string{&d.Engine, &d.Oracle}
	for side, path := range paths {
		if err := eachRow(path, func(row []byte) {
			hash := xxh3.Hash(row)
			sides[side] = append(sides[side], hash)
			if surplus[hash] += 1 - 2*side; surplus[hash] == 0 {
				delete(surplus, hash)
			}
		}); err != nil {
			return err
		}
	}
	first, reordered := 0, len(surplus) == 0
	for reordered && first < len(sides[0]) && sides[0][first] == sides[1][first] {
		first++
	}
	var extra [2]int
	for side, path := range paths {
		n, sign := 0, 1-2*side
		if err := eachRow(path, func(row []byte) {
			if hash := sides[side][n]; reordered && n >= first {
				*samples[side] = sample(*samples[side], row)
			} else if surplus[hash]*sign > 0 {
				surplus[hash] -= sign
				extra[side], *samples[side] = extra[side]+1, sample(*samples[side], row)
			}
			n++
		}); err != nil {
			return err
		}
	}
	if d.Cause = fmt.Sprintf("rows that only the engine has: %d; only DuckDB: %d", extra[0], extra[1]); reordered {
		d.Cause = fmt.Sprintf("the rows are the same, but their order differs from row %d on", first+1)
	}
	return nil
}

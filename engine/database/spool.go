package database

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"github.com/partita-etl/partita/engine/delimited"
)

// A spool is what it takes to make some loads again, if their transaction is lost after the job has been decided.
// Each load is its records with their numbers first, and then its trailer as a record of one quoted field.

type spoolTrailer struct {
	Load    Load  `json:"load"`
	Rows    int64 `json:"rows"`
	Fates   Fates `json:"fates"`
	Spooled int64 `json:"spooled,omitempty"` // of a load that is handed over
}

type spoolWriter struct {
	out      io.Writer // nil if there is no spool
	numbered Records
}

func (w *spoolWriter) add(block Records) error {
	if w.out == nil {
		return nil
	}
	w.numbered = w.numbered.emptied()
	w.numbered.addNumbered(block)
	_, err := w.out.Write(w.numbered.bytes())
	return err
}

func (w *spoolWriter) finish(trailer spoolTrailer) error {
	if w.out == nil {
		return nil
	}
	encoded, err := json.Marshal(trailer)
	if err == nil {
		_, err = w.out.Write(append(delimited.AppendField(nil, encoded, ','), '\n'))
	}
	return err
}

func readTrailers(spool io.Reader) (trailers []spoolTrailer, _ error) {
	scanner := scanRecords(spool)
	for scanner.Scan() {
		if record := scanner.Bytes(); record[0] == '"' {
			var trailer spoolTrailer
			values, err := new(recordSplitter).split(record)
			if err != nil || json.Unmarshal(values[0], &trailer) != nil {
				return nil, errDamaged
			}
			trailers = append(trailers, trailer)
		}
	}
	return trailers, scanner.Err()
}

// Replay makes a spool's loads in the session's transaction. It fails unless each row has the fate that it had,
// since the job's rejects and counts stand already.
func (s *Session) Replay(ctx context.Context, spool io.ReadSeeker) error {
	trailers, err := readTrailers(spool)
	if err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	scanner := scanRecords(spool)
	for _, trailer := range trailers {
		var last *Refusal
		w, err := trailer.Load.begin(ctx, s, func(_ int64, why *Refusal) error {
			last = why
			return nil
		})
		if err == nil {
			err = eachBlock(scanner, func(block Records) error { return w.add(ctx, block) })
		}
		if err == nil {
			err = w.finish(ctx, trailer.Rows)
		}
		if err != nil {
			return err
		}
		if w.Replaced = 0; w.Fates != trailer.Fates {
			return errors.New(trailer.Load.Table.String() + " has changed, and no longer takes the same rows: " + cmp.Or(last, &Refusal{Message: "it refuses none"}).Message)
		}
	}
	return s.writer.CheckDeferred(ctx)
}

// eachBlock calls f with the records before the next trailer, some at a time.
func eachBlock(scanner *bufio.Scanner, f func(Records) error) (err error) {
	var block Records
	var cutter blocks
	for err == nil && scanner.Scan() && scanner.Bytes()[0] != '"' {
		digits, record, _ := bytes.Cut(scanner.Bytes(), []byte(","))
		var number int64
		number, err = strconv.ParseInt(string(digits), 10, 64)
		if block.add(number, record); err == nil && cutter.isFull(block) {
			err, block = f(block), block.emptied()
		}
	}
	if err = cmp.Or(err, scanner.Err()); err != nil {
		return err
	}
	return f(block)
}

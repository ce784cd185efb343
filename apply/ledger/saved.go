package ledger

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/schema"
)

// partBytes is how much of a saved copy one row holds, before compression.
const partBytes = 4 << 20

// Save keeps a copy of some bytes with the run, and returns its name. It counts only once an Input that names it is recorded.
func (a *Active) Save(from io.Reader) (name string, _ error) {
	name = rand.Text()
	for part, buffer := int64(0), make([]byte, partBytes); ; part++ {
		n, err := io.ReadFull(from, buffer)
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return "", err
		}
		data := database.ArgOf(schema.Of(schema.Binary), schema.Value{Text: string(s2.Encode(nil, buffer[:n]))})
		if err := a.recordAll(database.SQL("INSERT INTO partita_saved VALUES (?, ?, ?, ?)", database.Text(name), database.Int(part), a.number(), data)); err != nil || last {
			return name, err
		}
	}
}

// Restore writes out a saved copy.
func (l *Ledger) Restore(name string, to io.Writer) error {
	missing := errors.New("its saved copy has been pruned from the ledger")
	err := l.each(database.SQL("SELECT data FROM partita_saved WHERE copy = ? ORDER BY part", database.Text(name)), func(values [][]byte) error {
		data, err := hex.AppendDecode(nil, values[0])
		if missing = nil; err == nil {
			data, err = s2.Decode(nil, data)
		}
		if err == nil {
			_, err = to.Write(data)
		}
		return err
	})
	if err != nil {
		return err
	}
	return missing
}

func (in *Input) copies() (names []string) {
	if !in.Saved {
		return nil
	}
	for _, f := range in.Files {
		names = append(names, f.Copy)
	}
	if in.Query != nil {
		names = append(names, in.Query.Copy)
	}
	return names
}

func (a *Active) inputStatement(in *Input) database.Statement {
	return database.SQL("INSERT INTO partita_inputs VALUES (?, ?, ?, ?) ON CONFLICT (run, path, source) DO UPDATE SET record = excluded.record",
		a.number(), database.Text(string(in.Path)), database.Text(in.Source), encoded(in))
}

// RecordInputs writes what a step has read.
func (a *Active) RecordInputs(inputs ...*Input) error {
	if len(inputs) == 0 {
		return nil
	}
	return a.record(func(ctx context.Context) (err error) {
		for i := 0; i < len(inputs) && err == nil; i++ {
			err = a.run(ctx, a.inputStatement(inputs[i]))
		}
		return err
	})
}

package formats

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/tests/harness"
)

var (
	ledgerRefusers = [][]string{{"runs"}, {"apply", "nightly"}, {"runs", "prune"}}
	ledgerOutputs  = []string{"*.out", ".*.out*"}
	ledgerVersion  = regexp.MustCompile(`(INSERT INTO partita_ledger VALUES \()(\d+)`)
)

// The sample is the database's own file. Its version is noted beside it, as a statement.
var sqliteLedger = format{
	name: "ledger-sqlite", project: "ledger", mark: "version.sql", version: regexp.MustCompile(`(format = )(\d+)`), refusers: ledgerRefusers,
	write: func(d *folder) []string {
		db := d.sqlite()
		d.writeLedger()
		d.Write("version.sql", "UPDATE partita_ledger SET format = "+db.Rows("SELECT format FROM partita_ledger")[0]+"\n")
		return append([]string{"ledger.db", "version.sql"}, ledgerOutputs...)
	},
	restore: func(d *folder) { d.sqlite().Exec(d.Read("version.sql")) },
	open:    (*folder).openLedger,
}

// The sample is pg_dump's statements.
var postgresLedger = format{
	name: "ledger-postgres", project: "ledger", mark: "ledger.sql", version: ledgerVersion, refusers: ledgerRefusers,
	write: func(d *folder) []string {
		db := d.ledgerIn(harness.NewPostgres(d.t))
		d.writeLedger()
		if !*freeze { // only its version is wanted, and pg_dump may not be in the PATH
			d.Write("ledger.sql", "INSERT INTO partita_ledger VALUES ("+db.Rows("SELECT format FROM partita_ledger")[0])
			return nil
		}
		server, _, _ := strings.Cut(db.URL, "?")
		schema := db.Rows("SELECT current_schema()")[0]
		dump := d.run("sh", "-c", `PGPASSWORD=$PARTITA_TEST_PASSWORD pg_dump --inserts --no-owner --schema "$0" "$1"`, schema, server)
		statements := regexp.MustCompile(`(?ms)^(CREATE TABLE|CREATE INDEX|ALTER TABLE|INSERT) .*?;\n`).FindAllString(dump, -1)
		d.Write("ledger.sql", strings.ReplaceAll(strings.Join(statements, ""), schema+".", ""))
		return append([]string{"ledger.sql"}, ledgerOutputs...)
	},
	restore: func(d *folder) {
		d.ledgerIn(harness.NewPostgres(d.t)).Exec(strings.Split(strings.TrimSuffix(d.Read("ledger.sql"), ";\n"), ";\n")...)
	},
	open: (*folder).openLedger,
}

func (d *folder) sqlite() *harness.Database {
	return d.ledgerIn(&harness.Database{TB: d.t, Endpoint: database.Endpoint{URL: "sqlite:" + filepath.Join(d.Dir, "ledger.db"), LockTimeout: time.Minute}})
}

func (d *folder) ledgerIn(db *harness.Database) *harness.Database {
	d.Write("partita.hcl", "environment \"dev\" {\nledger "+db.Body()+"}\n")
	d.ledger = db
	return db
}

// writeLedger leaves a finished batch, a sequence that failed halfway, and a commit that was decided but not published.
func (d *folder) writeLedger() {
	d.Succeeds("load", "day=2026-03-01")
	d.Fails("step second failed", "nightly")
	d.Watch = func(a durable.Action, do func() error) error {
		if a.Kind == durable.Rename {
			return errors.New("the disk has gone")
		}
		return do()
	}
	d.Fails("the disk has gone", "load", "day=2026-03-02")
}

func (d *folder) openLedger() {
	keepsAll[ledger.Run](d, "partita_runs")
	keepsAll[ledger.Input](d, "partita_inputs")
	keepsAll[ledger.Delivery](d, "partita_outbox")
	keepsAll[ledger.Entry](d, "partita_log")
	for _, step := range keepsAll[ledger.Step](d, "partita_steps") {
		if step.Pending() { // git does not keep the time by which a staged file is known
			staged := step.Intent.Files[0]
			harness.Must(d.t, os.Chtimes(filepath.Join(d.Dir, staged.Hidden), time.Time{}, time.Unix(0, staged.Is.Modified)))
		}
	}
	proven, err := d.OpenLedger().Proven()
	harness.Must(d.t, err)
	module, _ := harness.Load(d.t, os.DirFS(d.Dir))
	harness.Equal(d.t, map[ledger.Logic]bool{{Name: "job.load", Digest: module.Runnable("job.load").Logic()}: true}, proven)
	d.says(`(?s)first .*second .*failed`, "runs", "show", "2")

	// The decided commit is finished from its staged file, and the next batch goes on from its keys.
	d.Succeeds("load", "day=2026-03-02")
	d.has("keyed-2026-03-02.out", "name,key\ncy,3\n")
	d.Succeeds("load", "day=2026-03-03")
	d.has("keyed-2026-03-03.out", "name,key\ndee,4\n")

	// The finished batch is not run again, and its saved input can be.
	harness.Equal(d.t, 1, d.Succeeds("load", "day=2026-03-01").Run)
	d.has("keyed-2026-03-01.out", "name,key\nada,1\nbob,2\n")
	d.Write("2026-03-01.csv", "name\nchanged\n")
	d.run("partita", "runs", "replay", "1", "--out", "replayed")
	replayed, _ := filepath.Glob(filepath.Join(d.Dir, "replayed", "*keyed*"))
	harness.Equal(d.t, 1, len(replayed))
	harness.Equal(d.t, "name,key\nada,1\nbob,2\n", harness.Read(d.t, "", replayed[0]))

	// The sequence resumes after its checkpoint, with that step's output.
	d.Write("mended", "")
	harness.Equal(d.t, 2, d.Succeeds("nightly").Run)
	d.has("first.out", "ran\n")
	d.has("second.out", "41\n")
}

// keepsAll reads a table's records, and fails if any value is lost on the way, as it would be after a field's renaming.
func keepsAll[T any](d *folder, table string) (records []*T) {
	for _, stored := range d.ledger.Rows("SELECT record FROM " + table) {
		var before, after any
		record := new(T)
		harness.Must(d.t, errors.Join(json.Unmarshal([]byte(stored), record), json.Unmarshal([]byte(stored), &before), json.Unmarshal(ledger.JSON(record), &after)))
		if records = append(records, record); !within(before, after) {
			d.Errorf("%s has\n%s\nwhich is read as\n%s", table, stored, ledger.JSON(record))
		}
	}
	if records == nil {
		d.Errorf("the sample has nothing in %s", table)
	}
	return records
}

// within reports whether some JSON has all that another has. It may have more fields.
func within(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !within(value, fields[name]) {
				return false
			}
		}
	case []any:
		items, _ := whole.([]any)
		for i, item := range part {
			if i >= len(items) || !within(item, items[i]) {
				return false
			}
		}
	default:
		return part == whole
	}
	return true
}

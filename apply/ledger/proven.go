package ledger

import "github.com/partita-etl/partita/engine/database"

// Logic is one version of a job or a sequence.
type Logic struct{ Name, Digest string }

// Prove notes that some logic has succeeded. It is written with the run's end, and outlasts the run's record.
func (a *Active) Prove(all []Logic) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, logic := range all {
		a.waiting = append(a.waiting, database.SQL("INSERT INTO partita_proven VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
			database.Text(a.Environment), database.Text(logic.Name), database.Text(logic.Digest)))
	}
}

// Proven returns all that has ever succeeded in the environment.
func (l *Ledger) Proven() (map[Logic]bool, error) {
	proven := map[Logic]bool{}
	return proven, l.each(database.SQL("SELECT name, logic FROM partita_proven WHERE environment = ?", database.Text(l.Environment)), func(values [][]byte) error {
		proven[Logic{string(values[0]), string(values[1])}] = true
		return nil
	})
}

// Latest returns the last run of each job and sequence, by its address.
func (l *Ledger) Latest() (map[string]*Run, error) {
	runs, err := l.runs(database.SQL("run IN (SELECT max(run) FROM partita_runs GROUP BY environment, name)"))
	latest := map[string]*Run{}
	for _, run := range runs {
		latest[run.Name] = run
	}
	return latest, err
}

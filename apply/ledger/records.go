package ledger

import (
	"strings"
	"time"

	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/plan/sequence"
)

// Claim is what one run at a time may hold.
type Claim struct {
	Name       string  `json:"name"` // job.NAME or sequence.NAME
	Invocation string  `json:"invocation,omitempty"`
	Batch      *string `json:"batch,omitempty"`
}

func (c Claim) String() string {
	text := c.Name
	if c.Invocation != "" {
		text += "." + c.Invocation
	}
	if c.Batch != nil {
		text += " [" + *c.Batch + "]"
	}
	return text
}

// Resumes reports whether an apply goes on with an unfinished run. Without a batch, each apply of a job is a new run.
func (c Claim) Resumes() bool { return c.Batch != nil || strings.HasPrefix(c.Name, "sequence.") }

// Status is how far a run has come.
type Status string

// The statuses. An interrupted run's process died, or lost its lock.
const (
	Running     Status = "running"
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Stopped     Status = "stopped"
	Interrupted Status = "interrupted"
	Reset       Status = "reset"
)

// Run is one run of a job or a sequence, over all its attempts.
type Run struct {
	Number int64  `json:"run"`
	ID     string `json:"id"` // unique among all ledgers
	Claim
	Environment string      `json:"environment,omitempty"`
	Status      Status      `json:"status"`
	Message     string      `json:"message,omitempty"`
	Attempts    int         `json:"attempts"`
	Started     time.Time   `json:"started"`
	Resumed     time.Time   `json:"resumed,omitzero"` // when its latest attempt began, if that is not its first
	Ended       time.Time   `json:"ended,omitzero"`
	By          string      `json:"by"` // user@host, process N
	Parameters  []Parameter `json:"parameters"`
	Definition  string      `json:"definition"` // a digest
	Release     string      `json:"release"`    // of its logic, and of all that it may run
	Correction  string      `json:"correction,omitempty"`
	Corrects    int64       `json:"corrects,omitempty"`
	Ticket      string      `json:"ticket,omitempty"` // of the submission to a cluster that made its latest attempt
}

// Parameter is a parameter's value. One from the environment is kept only as a digest, and a secret one not at all.
type Parameter struct {
	Name   string  `json:"name"`
	Value  *string `json:"value"`
	Hidden bool    `json:"hidden,omitempty"`
	Digest string  `json:"digest,omitempty"`
}

// State is how far a step has come.
type State string

// The states. A prepared step is decided if, and only if, its first delivery succeeds or keeps a bookmark or, with none, its database has its receipt. A done one is a checkpoint.
const (
	Started  State = "running"
	Prepared State = "prepared"
	Decided  State = "decided"
	Done     State = "done"
	Ended    State = "ended" // it holds other steps, which have the checkpoints
	Undone   State = "failed"
	Skipped  State = "skipped"
)

// Step is the latest running of a step. A job that is applied by itself is one step, with no path.
type Step struct {
	Run        int64             `json:"run"`
	Path       sequence.Path     `json:"path"`
	Kind       string            `json:"kind"`
	State      State             `json:"state"`
	Started    time.Time         `json:"started"`
	Ended      time.Time         `json:"ended,omitzero"`
	Definition string            `json:"definition,omitempty"`
	Runs       string            `json:"runs,omitempty"` // the claim of a job or a sequence that has no run of its own
	Outcome    *sequence.Outcome `json:"outcome,omitempty"`
	Job        *Job              `json:"job,omitempty"`
	Wrote      []Written         `json:"wrote,omitempty"`
	Intent     *Intent           `json:"intent,omitempty"`
}

// Pending reports whether the step's commit is under way.
func (s *Step) Pending() bool { return s.State == Prepared || s.State == Decided }

// Job is how a step's job was run.
type Job struct {
	Claim
	Parameters []Parameter       `json:"parameters"`
	Keys       map[string]string `json:"keys,omitempty"` // the highest stored ones before it
}

// Written is a file or a table that a step wrote.
type Written struct {
	Target   string `json:"target,omitempty"`
	File     string `json:"file,omitempty"`
	Database string `json:"database,omitempty"`
	Table    string `json:"table,omitempty"` // none where it may have been any
	Rows     int64  `json:"rows"`
	Appended bool   `json:"appended,omitempty"` // the step would add them again
}

// Intent is all that it takes to finish a commit, or to learn that it never was.
type Intent struct {
	ID        string              `json:"id"` // of its receipts
	Files     []publish.Staged    `json:"files,omitempty"`
	Databases []database.Endpoint `json:"databases,omitempty"` // unless one alone decides, each has a spool among the files, in the same order
	Keys      map[string]string   `json:"keys,omitempty"`      // the highest stored ones after it, and the position in each topic
	Fed       int                 `json:"fed,omitempty"`       // how many of its deliveries have been made
	Bookmark  string              `json:"bookmark,omitempty"`  // how far the next has come
	Consumed  []*Consumed         `json:"consumed,omitempty"`
}

// Input is what a source of a step read.
type Input struct {
	Path     sequence.Path   `json:"path"`
	Source   string          `json:"source"`
	Taken    time.Time       `json:"taken"`
	Pattern  string          `json:"pattern,omitempty"`
	Store    *store.Endpoint `json:"store,omitempty"` // if the pattern is in one
	Manifest string          `json:"manifest,omitempty"`
	Files    []InputFile     `json:"files,omitempty"`
	Query    *InputQuery     `json:"query,omitempty"`
	Saved    bool            `json:"saved,omitempty"`
}

// InputFile is a file that was read.
type InputFile struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	Copy   string `json:"copy,omitempty"` // its name among the saved ones
}

// InputQuery is a table or a query that was read.
type InputQuery struct {
	Endpoint  database.Endpoint  `json:"endpoint"`
	Selection database.Selection `json:"selection"`
	Digest    string             `json:"digest"`
	Copy      string             `json:"copy,omitempty"`
}

// Delivery is a record of the outbox: one command, mail or request, however often it was tried.
type Delivery struct {
	ID        string        `json:"id"`
	Path      sequence.Path `json:"path"`
	Kind      string        `json:"kind"`
	Tries     int           `json:"tries"`
	Started   time.Time     `json:"started"`             // its latest try
	CutShort  bool          `json:"cut_short,omitempty"` // the end of some try is not known
	Delivered bool          `json:"delivered"`
	Moved     []string      `json:"moved,omitempty"` // the batch's input files that changed while it ran
}

// Entry is a line of a run's log.
type Entry struct {
	Line int64         `json:"line"`
	At   time.Time     `json:"at"`
	Path sequence.Path `json:"step,omitempty"`
	Text string        `json:"text"`
}

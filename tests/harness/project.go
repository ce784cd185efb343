package harness

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// Project is a folder that is applied as the command would, with its own ledger.
type Project struct {
	testing.TB
	apply.Options
	Partitions int
	Bound      map[string]string // as --bind gives them
}

// NewProject returns one with a main.hcl, and further files as pairs of a name and its content.
func NewProject(t testing.TB, hcl string, files ...string) *Project {
	p := &Project{TB: t, Options: apply.Options{Dir: t.TempDir()}, Partitions: 2}
	p.Write("main.hcl", hcl)
	for i := 0; i < len(files); i += 2 {
		p.Write(files[i], files[i+1])
	}
	return p
}

// Write creates a file of the project.
func (p *Project) Write(name, content string) { Write(p.TB, p.Dir, name, content) }

// Read returns a file of the project.
func (p *Project) Read(name string) string { return Read(p.TB, p.Dir, name) }

// Edit replaces a text in main.hcl, which must have it.
func (p *Project) Edit(old, with string) {
	p.Helper()
	if !strings.Contains(p.Read("main.hcl"), old) {
		p.Fatalf("main.hcl lacks %q", old)
	}
	p.Write("main.hcl", strings.ReplaceAll(p.Read("main.hcl"), old, with))
}

// Applied is the report of a job or of a sequence.
type Applied struct {
	apply.Standing
	Job      *apply.Report
	Sequence *apply.SequenceReport
}

func (p *Project) load(set []string) (*lang.Module, plan.Options) {
	module, options := Load(p.TB, lang.Folder(p.Dir))
	options.Partitions, options.Dir, options.Set = p.Partitions, p.Dir, pairs(set)
	options.LookupEnv, options.Bound = os.LookupEnv, p.Bound
	return module, options
}

func pairs(set []string) map[string]string {
	values := map[string]string{}
	for _, pair := range set {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

// Apply plans and runs a job or a sequence, which must have no errors. set is NAME=VALUE.
func (p *Project) Apply(name string, set ...string) (a Applied, err error) {
	p.Helper()
	module, options := p.load(set)
	var diags diag.List
	var job *plan.Plan
	var steps *sequence.Plan
	if found := plan.FindJob(module, name, &diags); found != nil && found.Kind == "job" {
		job, diags, err = plan.Build(module, found, options)
	} else if found != nil {
		steps, diags, err = sequence.Build(module, found, options)
	}
	switch Must(p.TB, err); {
	case job != nil:
		if a.Job, err = apply.Run(p.Context(), job, p.Options); a.Job != nil {
			a.Standing = a.Job.Standing
		}
	case steps != nil:
		if a.Sequence, err = apply.RunSequence(p.Context(), steps, p.Options); a.Sequence != nil {
			a.Standing = a.Sequence.Standing
		}
	default:
		p.Fatal(Describe(diags))
	}
	return a, err
}

// Succeeds is Apply that ends the test on an error.
func (p *Project) Succeeds(name string, set ...string) Applied {
	p.Helper()
	a, err := p.Apply(name, set...)
	Must(p.TB, err)
	return a
}

// Fails is Apply that ends the test unless there is an error with a text in it.
func (p *Project) Fails(want, name string, set ...string) Applied {
	p.Helper()
	a, err := p.Apply(name, set...)
	if err == nil || !strings.Contains(err.Error(), want) {
		p.Fatalf("got the error %v, want %q", err, want)
	}
	return a
}

// OpenLedger returns the project's, until the test ends.
func (p *Project) OpenLedger() *ledger.Ledger {
	module, options := p.load(nil)
	var diags diag.List
	endpoint := plan.Ledger(module.NewScope(&lang.Job{}, options.Inputs, &diags), &diags)
	l, err := ledger.Open(p.Context(), ledger.Settings{Endpoint: endpoint, Environment: options.Environment.Name, Vault: &secret.Vault{Root: p.Dir}})
	Must(p.TB, err)
	p.Cleanup(l.Close)
	return l
}

// Equal fails the test unless two values are equal.
func Equal[T any](t testing.TB, want, got T) {
	t.Helper()
	if difference := cmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" {
		t.Errorf("(-want +got):\n%s", difference)
	}
}

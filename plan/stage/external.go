package stage

import (
	"cmp"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/command"
	"github.com/partita-etl/partita/plan/sql"
)

var (
	externalSourceKind = &Kind{
		Role: "source", Name: "external", New: func() Spec { return &externalSource{} },
		Doc: "Reads what a program prints, as a file source reads a file. The job fails if the program does. See [External programs](external.md).",
		Example: `source "external" "fetched" {
  run       = ["./fetch_orders", "--day", param.day]
  schema    = schema.order
  on_reject = "fail"
}`,
	}
	externalTargetKind = &Kind{
		Role: "target", Name: "external", New: func() Spec { return &externalTarget{} },
		Doc: "Gives a program, as its input, what a file target would write. The program starts only once the rest of the job has succeeded. See [External programs](external.md).",
		Example: `target "external" "sent" {
  input = source.orders
  shell = "gzip > \"archive/$DAY.csv.gz\""
  env   = { DAY = param.day }
}`,
	}
)

// absent hides a setting of an embedded spec.
type absent struct{}

type externalSource struct {
	command.Spec
	fileSource
	Path, Connection, Manifest absent
}

func (e *externalSource) Derive(s *Stage) {
	e.Check(s.Head, s.Role, s.diags())
	e.fileSource.Path = lang.Text{Attr: lang.Attr{At: e.Format.At}, Value: "stdout"}
	e.fileSource.Derive(s)
	s.Program = s.programOf(&e.Spec, &e.Formatted)
}

// programOf returns a stage's program, or nil if it is bound to a file.
func (s *Stage) programOf(spec *command.Spec, f *Formatted) *command.Call {
	if _, bound := s.bound(); bound {
		return nil
	}
	if !f.format.stream {
		s.diags().Error(diag.InvalidValue, f.Format.At, "%s cannot be a stream", f.format.noun).WithFix("Use a text format, or a file and a command step.")
	}
	call := spec.Call()
	for _, variable := range call.Env {
		s.Secrets = append(s.Secrets, command.Secrets(variable.Value)...)
	}
	return call
}

func (e *externalSource) Lower(l *Lowering) {
	if e.stage.Program == nil {
		e.fileSource.Lower(l)
		return
	}
	rows, rejects := l.Read(e.reader.operator, &e.files, e.raw, e.Describe()+": "+e.detail(&e.files))
	e.give(l, rows, rejects)
}

func (e *externalSource) Translate(q *sql.Script) {
	if e.stage.Program == nil {
		e.fileSource.Translate(q)
		return
	}
	q.TakeAsGiven("the rows that the program prints are taken from the engine", e.stage.Outputs...)
}

type externalTarget struct {
	command.Spec
	fileTarget
	Path, Connection, Mode absent
}

func (e *externalTarget) Derive(s *Stage) {
	e.Check(s.Head, s.Role, s.diags())
	e.fileTarget.Path = lang.Text{Attr: lang.Attr{At: cmp.Or(e.Format.At, s.Head)}, Value: "stdin"}
	e.fileTarget.Derive(s)
	if call := s.programOf(&e.Spec, &e.Formatted); call != nil {
		s.deliver("the program "+e.Describe(), &Delivery{
			To: Recipient{Program: call}, Act: "program",
			Failure:   "If it fails, no other target changes, but what it did itself is not undone.",
			Guarantee: "A program that is cut short by a kill gets the same rows and PARTITA_DELIVERY_ID from the next apply: at least once.",
		})
	}
}

// Translate is for a plan that verify has made, which binds the target to a file.
func (e *externalTarget) Translate(q *sql.Script) {
	q.Unverified("the program is not run; its rows are compared as they would be given")
	e.fileTarget.Translate(q)
}

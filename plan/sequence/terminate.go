package sequence

import (
	"cmp"
	"strings"

	"github.com/partita-etl/partita/lang"
)

func terminateKind() Kind {
	return Kind{
		Name: "terminate", New: func() Spec { return &Terminate{} },
		Doc: "Ends its sequence: no further step starts. As `failed` it also stops those that are running. As `ok` it lets them end, and earlier failures still count.",
		Example: `step "terminate" "too_late" {
  when    = "param.day < add_days(start_date(), -30)"
  message = "${param.day} is closed"
}`,
	}
}

// Terminate is a step that ends its sequence.
type Terminate struct {
	Status  lang.Choice `hcl:"status" choices:"failed ok" doc:"failed by default."`
	Message lang.Text   `hcl:"message" doc:"Why."`
	Common
}

func (*Terminate) derive(*deriving) {}

// Fails reports whether the sequence ends as failed.
func (t *Terminate) Fails() bool { return t.Status.Value != string(OK) }

// Describe implements Spec.
func (t *Terminate) Describe() string {
	return strings.TrimSuffix("as "+cmp.Or(t.Status.Value, string(Failed))+": "+t.Message.Value, ": ")
}

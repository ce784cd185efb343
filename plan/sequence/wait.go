package sequence

import (
	"cmp"

	"github.com/partita-etl/partita/lang"
)

func waitKind() Kind {
	return Kind{
		Name: "wait_for_file", New: func() Spec { return &Wait{} },
		Doc: "Waits until a file is there, or is gone. It fails at its `timeout`. Its `output` is the files that it found, a line for each.",
		Example: `step "wait_for_file" "arrived" {
  path    = "data/orders_${param.day}.manifest"
  timeout = "4h"
}`,
	}
}

// Wait is a step that waits for a file.
type Wait struct {
	Path  lang.Text   `hcl:"path,required" doc:"A file, or a pattern."`
	Until lang.Choice `hcl:"until" choices:"appear disappear" doc:"appear by default."`
	Common
}

func (w *Wait) derive(*deriving) { w.gives = []Value{outputValue} }

// Disappears reports whether it waits for the file to be gone.
func (w *Wait) Disappears() bool { return w.Until.Value == "disappear" }

// Describe implements Spec.
func (w *Wait) Describe() string { return w.Path.Value + " to " + cmp.Or(w.Until.Value, "appear") }

package sequence

import (
	"cmp"

	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/stage"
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
	Path lang.Text `hcl:"path,required" doc:"A file, or a pattern."`
	stage.InStore
	Until lang.Choice `hcl:"until" choices:"appear disappear" doc:"appear by default."`
	Common

	Store *store.Endpoint
}

func (w *Wait) derive(d *deriving) {
	if w.gives, w.Store = []Value{outputValue}, w.StoreOf(d.diags, &w.Path); w.Store != nil {
		w.Secrets = append(w.Secrets, w.Store.Secrets()...)
	}
}

// Disappears reports whether it waits for the file to be gone.
func (w *Wait) Disappears() bool { return w.Until.Value == "disappear" }

// Describe implements Spec.
func (w *Wait) Describe() string {
	return stage.Shown(w.Store, w.Path.Value) + " to " + cmp.Or(w.Until.Value, "appear")
}

package apply

import (
	"maps"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
)

// stored returns parameters as the ledger keeps them. Their digests are salted with the run's ID.
func stored(bindings []*lang.Binding, salt string) []ledger.Parameter {
	parameters := []ledger.Parameter{}
	for _, b := range bindings {
		parameters = append(parameters, storedOne(b, salt))
	}
	return parameters
}

func storedOne(b *lang.Binding, salt string) ledger.Parameter {
	p, value := ledger.Parameter{Name: b.Name, Hidden: b.Hidden()}, b.Passed()
	switch {
	case b.Secret():
	case p.Hidden:
		p.Digest = files.NameFor(salt + value.Text)
	case !value.Null:
		p.Value = &value.Text
	}
	return p
}

// differing returns the parameters that have a value, and another than a run had.
func differing(bindings []*lang.Binding, run *ledger.Run) (found []*lang.Binding) {
	for _, b := range bindings {
		for _, was := range run.Parameters {
			if was.Name == b.Name && b.Known() && !b.Secret() && !agrees(b.Passed(), was, run.ID) {
				found = append(found, b)
			}
		}
	}
	return found
}

func agrees(value lang.Passed, was ledger.Parameter, salt string) bool {
	if was.Hidden {
		return was.Digest == "" || was.Digest == files.NameFor(salt+value.Text)
	}
	return value.Null == (was.Value == nil) && (value.Null || value.Text == *was.Value)
}

// WithOriginal returns options that give each parameter the value that it had, where the ledger has that.
func WithOriginal(options plan.Options, parameters []ledger.Parameter) plan.Options {
	passed := map[string]lang.Passed{}
	maps.Copy(passed, options.Passed)
	for _, p := range parameters {
		if value := (lang.Passed{Null: p.Value == nil, From: "the first attempt"}); !p.Hidden {
			if p.Value != nil {
				value.Text = *p.Value
			}
			passed[p.Name] = value
		}
	}
	options.Passed = passed
	return options
}

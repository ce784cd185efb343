package flow

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// scripted is an operator that does as a test says.
type scripted struct {
	State
	push func(*Lane, *vector.Batch) error
}

func (s *scripted) Open(*Site) (Instance, error) { return s, nil }

const unitRows = 10

func (*scripted) Produce(l *Lane) error {
	return l.EachUnit(100, func(index int) error {
		l.Tally.Read += unitRows
		return l.RunUnit(index, 0, func() error { return l.Pass(0, &vector.Batch{Rows: unitRows}) })
	})
}

func (s *scripted) Consumer(l *Lane) Consumer { return scriptedLane{s, l} }

type scriptedLane struct {
	*scripted
	lane *Lane
}

func (s scriptedLane) Push(_ int, b *vector.Batch) error { return s.push(s.lane, b) }

func runWith(t *testing.T, push func(*Lane, *vector.Batch) error) error {
	source, stage := &Node{Stage: "source", Operator: &scripted{}}, &Node{Stage: "stage", Operator: &scripted{push: push}}
	source.Outputs = []*Port{{Node: source, Readers: []Reader{{Node: stage}}}}
	stage.Inputs, stage.Outputs = source.Outputs, []*Port{{Node: stage}}
	graph := &Graph{Nodes: []*Node{source, stage}, Phases: []Phase{{Root: source}}}
	_, err := Run(t.Context(), graph, Options{Partitions: 4, Tuning: Tuning{Workers: 4}, Budget: memory.NewBudget(0)})
	return err
}

func TestAVanishedRowFailsTheRun(t *testing.T) {
	if err := runWith(t, func(l *Lane, b *vector.Batch) error { return l.Pass(0, b) }); err != nil {
		t.Fatal(err)
	}
	for want, push := range map[string]func(*Lane, *vector.Batch) error{
		"1000 rows came in, but 900 are accounted for": func(l *Lane, b *vector.Batch) error { return l.Pass(0, &vector.Batch{Rows: b.Rows - 1}) },
		"1000 rows were due to leave, but 2000 did":    func(l *Lane, b *vector.Batch) error { return errors.Join(l.Pass(0, b), l.Emit(0, b)) },
		"index out of range":                           func(l *Lane, b *vector.Batch) error { return l.Pass(1, b) },
	} {
		if err := runWith(t, push); !errors.Is(err, ErrBug) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheEarliestFailureIsReported(t *testing.T) {
	laterFailed := make(chan struct{})
	err := runWith(t, func(l *Lane, b *vector.Batch) error {
		switch l.Unit().Index {
		case 20:
			<-laterFailed
		case 22:
			defer close(laterFailed)
		default:
			return l.Pass(0, b)
		}
		return fmt.Errorf("unit %d", l.Unit().Index)
	})
	if err == nil || err.Error() != "stage: unit 20" {
		t.Errorf("got %v", err)
	}
}

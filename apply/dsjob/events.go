package dsjob

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply/ledger"
)

// EventType is a kind of log entry.
type EventType string

// The types that runs have here.
const (
	Info       EventType = "INFO"
	Warning    EventType = "WARNING"
	Fatal      EventType = "FATAL"
	Control    EventType = "STARTED" // a wave's start, and also its end
	ResetEvent EventType = "RESET"
	AnyEvent   EventType = "ANY"
)

// EventTypes is all that a script can ask for.
var EventTypes = []EventType{Info, Warning, Fatal, "REJECT", Control, ResetEvent, "BATCH", "OTHER", AnyEvent}

// Event is an entry of a job's log.
type Event struct {
	ID      int
	At      time.Time
	Type    EventType
	Message string
	First   bool // of its wave
}

// Events returns the log of all the waves, numbered from 0.
func (h *History) Events() (events []Event, _ error) {
	add := func(at time.Time, t EventType, format string, args ...any) {
		events = append(events, Event{ID: len(events), At: at, Type: t, Message: fmt.Sprintf(format, args...)})
	}
	for _, w := range h.waves {
		if err := h.fill(w); err != nil {
			return nil, err
		}
		started := w.Started
		if w.step == nil {
			started = w.Run.Started
		}
		add(started, Control, "Starting Job %s.%s", h.Name, linesOf(w.Parameters()))
		events[len(events)-1].First = true
		entries, err := h.ledger.Log(w.Run.Number, 0)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if path := string(e.Path); w.step == nil || path == string(w.step.Path) || strings.HasPrefix(path, string(w.step.Path)+"/") {
				add(e.At, typeOf(e), "%s", strings.TrimPrefix(path+": ", ": ")+e.Text)
			}
		}
		w.end(h.Name, func(t EventType, format string, args ...any) {
			add(slices.MaxFunc([]time.Time{w.Ended, events[len(events)-1].At}, time.Time.Compare), t, format, args...)
		})
	}
	return events, nil
}

func linesOf(parameters []ledger.Parameter) (lines string) {
	for _, p := range parameters {
		if lines += "\n" + p.Name + " = "; p.Hidden {
			lines += "********"
		} else if p.Value != nil {
			lines += *p.Value
		}
	}
	return lines
}

func typeOf(e *ledger.Entry) EventType {
	if strings.HasPrefix(e.Text, "failed: ") || strings.HasPrefix(e.Text, "failed, as it is allowed to: ") {
		return Warning
	}
	return Info
}

// end adds the events of a wave that is over.
func (w *Wave) end(name string, add func(t EventType, format string, args ...any)) {
	for _, address := range slices.Sorted(maps.Keys(w.Rows)) {
		if strings.HasPrefix(address[strings.LastIndex(address, "/")+1:], "target.") && !strings.HasSuffix(address, ".rejects") {
			add(Info, "%s: %d rows written", nameAt(address), w.Rows[address])
		}
	}
	if w.Rejected > 0 {
		add(Warning, "%d rows rejected", w.Rejected)
	}
	switch {
	case w.Status == Running:
		return
	case w.Status == OK || w.Status == Warned:
		add(Control, "Finished Job %s.", name)
		return
	case w.Message == "":
		add(Fatal, "its process ended before the run did")
	default:
		add(Fatal, "%s", w.Message)
	}
	if add(Control, "Job %s aborted.", name); w.Status == Reset {
		add(ResetEvent, "Job %s has been reset.", name)
	}
}

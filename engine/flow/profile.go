package flow

import (
	"time"
)

// Profile is what a node cost.
type Profile struct {
	Time         time.Duration // if the run is timed: for how long the average worker was in it
	PeakMemory   int64
	SpilledBytes int64   // as they were written, compressed
	Skew         float64 // the busiest worker's rows over the average worker's; 0 for no rows
}

// timed runs a step that all workers wait for.
func (s *Site) timed(step func() error) error {
	start := time.Now()
	err := step()
	s.profile.Time += time.Since(start)
	return err
}

// timed counts a call's time as the lane's, but for what it spends in other lanes.
func (l *Lane) timed(call func() error) error {
	if l.Timed {
		defer l.worker.switchTo(l.worker.switchTo(l))
	}
	return call()
}

// switchTo returns the lane that was running.
func (w *worker) switchTo(lane *Lane) *Lane {
	was, now := w.running, time.Now()
	if was != nil {
		was.spent += now.Sub(w.mark) / time.Duration(len(w.phase.workers))
	}
	w.running, w.mark = lane, now
	return was
}

func (s *Site) profileOf(lanes []*Lane) Profile {
	p := s.profile
	p.PeakMemory, p.SpilledBytes = s.Memory.Peak(), s.spilled.Bytes()
	var workers, all, most int64
	for _, lane := range lanes {
		if lane == nil {
			continue
		}
		rows := lane.received
		if len(s.Node.Inputs) == 0 {
			rows = lane.Tally.Read
		}
		p.Time += lane.spent
		workers, all, most = workers+1, all+rows, max(most, rows)
	}
	if all > 0 {
		p.Skew = float64(most*workers) / float64(all)
	}
	return p
}

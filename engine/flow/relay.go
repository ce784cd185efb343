package flow

import "sync"

// Relay hands a baton from each unit to the next, across phases too. Every unit must take it and pass it on.
type Relay[T any] struct {
	mu      sync.Mutex
	turn    int // the serial after that of the last unit to pass
	baton   T
	waiting map[int]chan struct{} // by serial
}

func (r *Relay[T]) isTurnOf(unit Unit) bool { return unit.Index == 0 || unit.Serial == r.turn }

// Ready reports whether Take would return at once.
func (r *Relay[T]) Ready(lane *Lane) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.isTurnOf(lane.Unit())
}

// Take returns the baton once the lane's unit has its turn, and fails if an earlier unit has.
// The baton is the unit's own until it calls Pass.
func (r *Relay[T]) Take(lane *Lane) (*T, error) {
	r.mu.Lock()
	if r.isTurnOf(lane.Unit()) {
		r.mu.Unlock()
		return &r.baton, nil
	}
	if r.waiting == nil {
		r.waiting = map[int]chan struct{}{}
	}
	called := make(chan struct{})
	r.waiting[lane.Unit().Serial] = called
	r.mu.Unlock()
	select {
	case <-called:
		return &r.baton, nil
	case <-lane.Context().Done():
		return nil, lane.Context().Err()
	}
}

// Pass ends the turn of the lane's unit.
func (r *Relay[T]) Pass(lane *Lane) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn = lane.Unit().Serial + 1
	if called, ok := r.waiting[r.turn]; ok {
		close(called)
		delete(r.waiting, r.turn)
	}
}

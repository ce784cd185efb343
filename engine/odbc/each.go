package odbc

import (
	"cmp"
	"errors"
	"slices"
)

// ExecuteEach runs the statement for each row that next gives, until that is nil. It gathers an array while the driver sends the last.
// A nil value is a null. After an error, any of the rows may have been written.
func (s *Statement) ExecuteEach(parameters []Parameter, next func() ([][]byte, error)) (err error) {
	a, wanted := s.newArrays(parameters), mostParameterRows
	if s.conn.SingleBinaries && slices.ContainsFunc(a.columns, func(c parameterColumn) bool { return c.form == cBinary }) {
		wanted = 1
	}
	if a.limit, err = s.setArraySize(attrParamsetSize, wanted); err == nil && a.limit > 1 {
		a.statuses = make([]uint16, a.limit)
		err = cmp.Or(s.point(attrParamStatus, lend(s, &a.statuses[0])), s.point(attrParamsProcessed, lend(s, &a.processed)))
	}
	if err != nil {
		return err
	}
	r := &relay{Statement: s, filling: parameterArrays{columns: slices.Clone(a.columns), limit: a.limit}}
	defer func() { err = cmp.Or(r.wait(), err) }()
	for room := firstArrayBytes; ; {
		values, err := next()
		if err != nil {
			return err
		}
		if r.filling.rows > 0 && (values == nil || !r.filling.hasRoom(values, room)) {
			if err := r.handOver(); err != nil {
				return err
			}
			room = min(4*room, ArrayBytes)
		}
		if values == nil {
			return nil
		}
		if err := r.filling.add(values); err != nil {
			return err
		}
	}
}

// firstArrayBytes is small, so that the driver starts early.
const firstArrayBytes = ArrayBytes / 16

// relay fills one set of arrays while the statement's own are on their way.
type relay struct {
	*Statement
	filling parameterArrays
	sending chan error // nil unless they are
	before  int        // rows that have been sent
}

func (r *relay) handOver() error {
	r.filling.layOut()
	if err := r.wait(); err != nil {
		return err
	}
	r.arrays.columns, r.filling.columns, r.arrays.rows = r.filling.columns, r.arrays.columns, r.filling.rows
	r.filling.empty()
	r.sending = make(chan error, 1)
	if r.arrays.rows == 1 { // as for a driver that takes no arrays, where a change of thread for each would cost more than it saves
		r.sending <- r.executeArrays()
	} else {
		go func() { r.sending <- r.executeArrays() }()
	}
	return nil
}

func (r *relay) wait() error {
	if r.sending == nil {
		return nil
	}
	err := <-r.sending
	if failure, ok := errors.AsType[*Error](err); ok && failure.Row > 0 {
		failure.Row += r.before
	}
	r.sending, r.before = nil, r.before+r.arrays.rows
	return err
}

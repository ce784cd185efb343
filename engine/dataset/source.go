package dataset

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/arrow"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
)

// Source reads Arrow parts, a stripe to a unit. Its attachment is a Snapshot that serves its fields. It rejects no row.
type Source struct{ *tabular.Source }

// Open implements flow.Operator.
func (s Source) Open(site *flow.Site) (flow.Instance, error) {
	set := site.Attachments[site.Node].(*Snapshot)
	r := &reading{Source: s, set: set, origin: site.AddFile(set.Name), wanted: make([]bool, len(set.Columns))}
	for _, f := range s.Fields {
		f.Position = set.place(f.Name)
		if f.Type, r.wanted[f.Position] = set.Columns[f.Position].Type(), true; vector.IndexOf(site.Node.Outputs[0].Columns, f.ID) >= 0 {
			r.fields = append(r.fields, f)
		}
	}
	return r, site.Memory.Charge(2 * stripeBytes * len(set.stripes))
}

type reading struct {
	flow.State
	Source
	set    *Snapshot
	origin flow.Origin
	fields []tabular.Field // that something needs, as they are stored
	wanted []bool          // by stored column: those that are checked, needed or not
}

func (r *reading) Produce(lane *flow.Lane) error {
	columns := lane.Node.Outputs[0].Columns
	rows, window, gauge, stripes := lane.NewTable(columns), lane.NewWindow(columns), lane.NewGauge(), &stripeReader{Snapshot: r.set}
	return lane.EachUnit(len(r.set.stripes), func(index int) error {
		return lane.RunUnit(index, index%lane.Partitions, func() error {
			s := &r.set.stripes[index]
			if err := gauge.Set(max(cap(stripes.body), int(s.Body)) + rows.Size()); err != nil {
				return err
			} else if err := r.decode(rows, stripes, s); err != nil {
				return err
			}
			lane.Tally.Read += s.Rows
			return lane.InBatches(rows.Rows, func(low, high int) error { return lane.Pass(0, window.Of(&rows.Batch, low, high)) })
		})
	})
}

func (r *reading) decode(rows *vector.Table, stripes *stripeReader, s *placed) error {
	if err := stripes.read(s, r.wanted); err != nil {
		return err
	}
	rows.Rows = int(s.Rows)
	for _, f := range r.fields {
		extent := stripes.extents[f.Position]
		if err := arrow.Decode(rows.Vectors[f.ID], f.Type, stripes.body[extent.From:extent.To], rows.Rows); err != nil {
			return r.set.damagedAt(s, err)
		}
	}
	if origins := rows.Vectors[r.Rejects.Origin]; origins != nil {
		origins.Reset(rows.Rows)
		for i := range origins.Words {
			origins.Words[i] = int64(r.origin) + s.before + int64(i) + 1
		}
	}
	return nil
}

// stripeReader is one goroutine's buffers.
type stripeReader struct {
	*Snapshot
	head, body []byte
	extents    []arrow.Extent
}

func (s *Snapshot) damagedAt(p *placed, cause error) error {
	return s.damaged(p.file, fmt.Errorf("at byte %d, %w", p.offset, cause))
}

// read reads and checks a stripe's head, and some columns of its body.
func (r *stripeReader) read(s *placed, wanted []bool) (err error) {
	r.head = vector.Resize(r.head, int(s.Head))
	if err := r.fill(s.file, r.head, s.offset); err != nil {
		return err
	} else if xxh3.Hash(r.head) != s.Checksum {
		return r.damagedAt(s, errChecksum)
	} else if r.Kind == Files {
		return nil
	}
	if r.extents, err = arrow.Extents(r.extents, r.head, len(r.Columns), int(s.Body)); err != nil {
		return r.damagedAt(s, err)
	}
	r.body = vector.Resize(r.body, int(s.Body)+vector.Slack)
	for first, end := 0, 1; first < len(wanted); first, end = end, end+1 {
		if !wanted[first] {
			continue
		}
		for end < len(wanted) && wanted[end] {
			end++
		}
		if err := r.readColumns(s, r.extents[first:end]); err != nil {
			return err
		}
	}
	return nil
}

// readColumns takes neighbours in one call.
func (r *stripeReader) readColumns(s *placed, extents []arrow.Extent) error {
	from, to := extents[0].From, extents[len(extents)-1].To
	if err := r.fill(s.file, r.body[from:to], s.offset+s.Head+int64(from)); err != nil {
		return err
	}
	for _, e := range extents {
		if err := e.Check(r.body[e.From:e.To]); err != nil {
			return r.damagedAt(s, err)
		}
	}
	return nil
}

// Check reads every byte of the set, and fails if any is not as it was written.
func (s *Snapshot) Check(ctx context.Context) error {
	r, all := &stripeReader{Snapshot: s}, slices.Repeat([]bool{true}, len(s.Columns))
	for i := range s.stripes {
		if err := r.read(&s.stripes[i], all); err != nil {
			return err
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if s.Index == nil {
		return nil
	}
	hash := xxh3.New()
	if _, err := io.Copy(hash, s.Content(*s.Index)); err != nil {
		return s.unreadable(s.Index.Name, err)
	} else if hash.Sum64() != s.Index.Checksum {
		return s.damaged(s.Index.Name, errChecksum)
	}
	return nil
}

package database

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// refusal is why the row of some number is not written.
type refusal struct {
	number int64
	*Refusal
}

// refusalBytes is about what one takes in memory.
const refusalBytes = 200

// refusals keeps what a reject would need of every row, and joins the refusals to that once all are known. Both spill.
type refusals struct {
	policy reject.Policy
	tape   *spill.Tape
	sorter *spill.Sorter
	feeder *spill.Feeder
	batch  *vector.Batch
	number vector.ID
	count  int64
}

func newRefusals(site *flow.Site, policy reject.Policy) *refusals {
	kept := vector.Having(site.Node.Inputs[0].Columns, append(vector.IDs(site.Node.Outputs[0].Columns), policy.Origin))
	number, text := site.Spare(0), schema.Of(schema.String)
	columns := []vector.Column{number, {ID: policy.Reason, Type: text}, {ID: policy.Detail, Type: text}}
	r := &refusals{
		policy: policy, tape: spill.NewTape(site, kept, memory.Stored), number: number.ID,
		sorter: spill.NewSorter(site, columns, keys.Ascending(number.ID)), batch: site.NewBatch(columns),
	}
	r.feeder = r.sorter.NewFeeder()
	return r
}

func (r *refusals) newKeeper(lane *flow.Lane) func(*vector.Batch) error {
	recorder := r.tape.NewRecorder()
	return func(b *vector.Batch) error {
		_, err := recorder.Record(lane.Unit(), b)
		return err
	}
}

// add is for one goroutine at a time.
func (r *refusals) add(found []refusal) error {
	if r.batch.Rows = len(found); len(found) == 0 {
		return nil
	}
	numbers, reasons, details := r.batch.Vectors[r.number], r.batch.Vectors[r.policy.Reason], r.batch.Vectors[r.policy.Detail]
	for _, v := range []*vector.Vector{numbers, reasons, details} {
		v.Reset(len(found))
	}
	for i, f := range found {
		numbers.Words[i] = f.number
		reasons.SetString(i, f.Reason)
		details.SetString(i, f.Message[:min(len(f.Message), schema.MaxTextBytes)])
	}
	r.count += int64(len(found))
	return r.feeder.Add(r.batch)
}

func (r *refusals) finish() error {
	r.tape.Finish()
	return r.sorter.Finish(1)
}

// emit rejects the rows in their order.
func (r *refusals) emit(lane *flow.Lane) error {
	sink, cursor, rows, pages := reject.NewSink(r.policy, lane), r.tape.NewCursor(), lane.NewTable(r.tape.Columns), r.tape.Pages()
	var page spill.Page
	err := r.sorter.NewReader().Sorted(spill.Range{}, func(b *vector.Batch) error {
		for i, number := range b.Vectors[r.number].Words {
			if int(number) >= page.First+page.Rows {
				if err := sink.Flush(&rows.Batch); err != nil {
					return err
				}
				page = pages[pages.Holding(int(number))]
				if err := cursor.Load(rows, page); err != nil {
					return err
				}
			}
			sink.Add(int32(int(number)-page.First), string(b.Vectors[r.policy.Reason].Text(i)), func(dst []byte) []byte {
				return append(dst, b.Vectors[r.policy.Detail].Text(i)...)
			})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sink.Flush(&rows.Batch)
}

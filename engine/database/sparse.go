package database

import (
	"slices"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Sparse is a Source that reads only the rows with the keys that it is given. No key comes twice.
type Sparse struct {
	*Source
	Keys   []vector.ID // of its input, each in the type of its field
	Fields []int       // the key of each among the source's fields
}

// keysPerQuery keeps a statement within every database's limit on bound values.
const keysPerQuery = 1000

// Open implements flow.Operator.
func (s *Sparse) Open(site *flow.Site) (flow.Instance, error) {
	x := &asking{Sparse: s, session: site.Attachments[site.Node].(*Reading).Session, origin: site.AddFile(s.Path)}
	x.done = x.session.addSource(&s.Selection)
	x.describe = sync.OnceValue(func() error {
		return x.session.read(site.RunContext(), func(conn Conn) (err error) {
			x.all, x.names, err = s.Selection.narrowed(site.RunContext(), conn, x.keyFields()...)
			return err
		})
	})
	return x, nil
}

func (s *Sparse) keyFields() (fields []schema.Field) {
	for _, i := range s.Fields {
		fields = append(fields, s.Selection.Fields[i])
	}
	return fields
}

type asking struct {
	flow.State
	*Sparse
	session  *Session
	origin   flow.Origin
	done     func()
	describe func() error
	all      Statement
	names    []Name
}

func (a *asking) Close() { a.done() }

func (a *asking) Consumer(lane *flow.Lane) flow.Consumer {
	return &asker{asking: a, lane: lane, parser: newChunkParser(a.Source, lane, a.origin), keys: a.keyFields()}
}

type asker struct {
	*asking
	lane   *flow.Lane
	parser *chunkParser
	keys   []schema.Field
	values [][]byte
}

func (a *asker) Push(_ int, b *vector.Batch) error {
	a.lane.Tally.Matched += int64(b.Rows)
	var wanted [][]Arg
	for row := range b.Rows {
		key := make([]Arg, len(a.Keys))
		for i, id := range a.Keys {
			key[i] = ArgOf(a.keys[i].Type, b.Vectors[id].Peek(row))
		}
		if !slices.ContainsFunc(key, func(arg Arg) bool { return arg.Null }) {
			wanted = append(wanted, key)
		}
	}
	for some := range slices.Chunk(wanted, max(keysPerQuery/len(a.Keys), 1)) {
		if err := a.ask(some); err != nil {
			return err
		}
	}
	return nil
}

func (a *asker) ask(wanted [][]Arg) error {
	if err := a.describe(); err != nil {
		return err
	}
	asked := map[string]bool{}
	for _, key := range wanted {
		a.values = a.values[:0]
		for _, arg := range key {
			a.values = append(a.values, []byte(arg.Text))
		}
		asked[string(appendRecord(nil, a.values))] = true
	}
	ctx := a.lane.Context()
	return a.session.read(ctx, func(conn Conn) error {
		rows, err := conn.Query(ctx, SQL("? WHERE ?", a.all, conn.among(a.names, wanted)))
		if err != nil {
			return err
		}
		return a.Selection.chunks(&exactRows{Rows: rows, asker: a, asked: asked}, func(c *chunk) error {
			defer spareChunks.Put(c)
			return a.parser.emit(c, 0)
		})
	})
}

// exactRows leaves out the rows that only the database finds equal, as where it ignores case. Another query may give them too.
type exactRows struct {
	Rows
	*asker
	asked map[string]bool
}

func (r *exactRows) Next() [][]byte {
	for {
		values := r.Rows.Next()
		if values == nil || r.isAsked(values) {
			return values
		}
	}
}

func (r *exactRows) isAsked(values [][]byte) bool {
	r.values = r.values[:0]
	for i, field := range r.Fields {
		value, problem := schema.Parse(r.keys[i].Type, values[field])
		if problem != nil {
			return true // to be rejected
		}
		r.values = append(r.values, schema.AppendText([]byte{}, r.keys[i].Type, value))
	}
	return r.asked[string(appendRecord(nil, r.values))]
}

func (r *exactRows) want(column int, t schema.Type) { want(r.Rows, column, t) }

func (r *exactRows) Close() error { return r.Rows.Close() }

package fragment

import (
	"context"
	"fmt"
	"strconv"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
)

// Round is what the tasks of one fragment are told. It may hold rows' keys.
type Round struct {
	Name     string // that its parcels' names start with
	Shape    string // of the lead's graph
	Fragment int
	Tasks    int
	Survey   bool // its tasks only find where their parts' records start and end

	Numbered []string // the job's input files, for rows' origins
	Inputs   []Input  // the root's
	Parts    []Part   // of those, or of a series, by task
	Cuts     spill.Keys
	Shipped  map[int][]exchange.Parcel // by node: those with the rows of a sort or a broadcast node
	Runs     runShape
}

// Input is one state of a file.
type Input struct {
	Name   string
	Origin flow.Origin
	Stamp  store.Stamp
	Path   string          // or
	Store  *store.Endpoint // where it has its name
}

// Part is a task's share of a source: from a place in one file up to a place in the same or a later one.
type Part struct{ From, To Mark }

// Mark is a place in a source. That after its end is the start of a file that is not there.
type Mark struct {
	File   int
	Offset int64 // in a series, rows
	Line   int64
}

func inputOf(f *tabular.File) Input {
	if object, inStore := f.Remote().(*store.Object); inStore {
		return Input{Name: f.Name, Origin: f.Origin, Stamp: object.Stamp, Store: new(object.Endpoint())}
	}
	return Input{Name: f.Name, Origin: f.Origin, Path: f.Path(), Stamp: store.Stamp{Exists: true, Size: f.Size, Version: strconv.FormatInt(f.Modified().UnixNano(), 10)}}
}

// open returns a part's files, as the lead found them.
func (p Part) open(ctx context.Context, all []Input, stores *store.Pool) (opened []*tabular.File, _ error) {
	inputs := all[p.From.File : p.To.File+int(min(p.To.Offset, 1))]
	if inputs[0].Store != nil {
		infos := make([]store.Info, len(inputs))
		for i, in := range inputs {
			infos[i] = store.Info{Name: in.Name, Stamp: in.Stamp}
		}
		for _, o := range stores.Of(*inputs[0].Store).Objects(ctx, infos...) {
			opened = append(opened, tabular.InStore(o.Name, o.Size, o))
		}
	}
	for i, in := range inputs {
		if in.Store == nil {
			found, err := tabular.Find(in.Name, in.Path)
			if err != nil {
				return nil, err
			} else if inputOf(found).Stamp != in.Stamp {
				return nil, fmt.Errorf("%s has changed since the job began, or is not the same file on every worker", in.Name)
			}
			opened = append(opened, found)
		}
		opened[i].Origin = in.Origin
	}
	opened[0].Only.From, opened[0].Only.Line, opened[len(opened)-1].Only.To = p.From.Offset, p.From.Line, p.To.Offset
	return opened, nil
}

// bytes returns how many of some files' a part has.
func (p Part) bytes(all []Input) int64 {
	size := p.To.Offset - p.From.Offset
	for _, in := range all[p.From.File:p.To.File] {
		size += in.Stamp.Size
	}
	return size
}

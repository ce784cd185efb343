package parquet

import (
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// remoteAhead is the most of a column that is taken in at once, where each read may be a request.
const remoteAhead = 4 << 20

// accessToFooter takes a small file whole, since that costs less than the requests for its pieces.
func accessToFooter(f *tabular.File) files.Access {
	if f.Size <= f.Span()/8 {
		return files.Forward
	}
	return files.Scattered
}

// isReadForward reports whether the row groups are small, and most of the first is read. A store can then fetch them ahead.
func (f *file) isReadForward() bool {
	if len(f.groupRows) == 0 || f.Size/int64(len(f.groupRows)) > f.Span() {
		return false
	}
	group, err := f.group(0)
	if err != nil { // reading it will say so
		return false
	}
	var all, read int64
	for i := range group.Columns {
		all += group.Columns[i].MetaData.TotalCompressedSize
	}
	for _, b := range f.bindings {
		read += group.Columns[b.leaf].MetaData.TotalCompressedSize
	}
	return read >= all/2
}

// startWindows has a store send the starts of all the columns at once, and as much of each as there is room for.
func (r *rowReader) startWindows() error {
	const requests = 16
	if !r.unit.IsRemote() {
		return nil
	}
	return flow.Parallel(requests, len(r.columns), func(i int) error {
		pages := &r.columns[i].chunk.pages
		pages.ahead = min(max(r.lane.Share()/len(r.columns), readAhead), remoteAhead)
		_, err := pages.peek(1)
		return err
	})
}

package view

import (
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/remote"
)

func (p *page) fetched(f *lang.Fetched) {
	var rows [][]painted
	for _, pin := range f.Modules {
		rows = append(rows, []painted{plain(pin.URL), plain(pin.Ref), p.paint(dim, "commit "+pin.Commit[:12])})
	}
	p.table(rows)
	lock := "needed no change"
	if f.LockChanged {
		lock = "was written; commit it"
	}
	p.line("Ready: %s from git. %s %s.", count(int64(len(f.Modules)), "module"), remote.LockFile, lock)
}

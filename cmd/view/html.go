package view

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan/lineage"
)

var (
	//go:embed web/page.html
	pageTemplate string
	//go:embed web/page.css
	pageStyle string
	//go:embed web/page.js
	pageScript string
	//go:embed web/dagre.min.js
	layoutScript string
)

// pageData is what the page's script draws. A column is known by its place in Columns.
type pageData struct {
	Graphs  []graph      `json:"graphs"`
	Columns []pageColumn `json:"columns"`
}

type pageColumn struct {
	lineage.Column
	Stage      string `json:"stage"`
	Type       string `json:"type"`
	Expression string `json:"expression,omitempty"`
	Up         []int  `json:"up,omitempty"`
}

func (d *Drawing) data() (data pageData) {
	flows := lineage.New(d.Jobs)
	if len(d.Jobs) > 1 {
		data.Graphs = append(data.Graphs, projectGraph(flows))
	}
	for _, s := range d.Sequences {
		data.Graphs = append(data.Graphs, sequenceGraph(s))
	}
	stores, places := map[[2]string]string{}, map[lineage.Column]int{}
	for _, s := range slices.Concat(flows.Readers, flows.Writers) {
		stores[[2]string{s.Job, s.Stage.Address()}] = s.Shown
	}
	for _, p := range d.Jobs {
		g := jobGraph(p, d.Rows[p.Job])
		for i, s := range p.Stages {
			g.Nodes[i].Detail = stores[[2]string{p.Job, s.Address()}]
			for _, l := range lineage.LinksOf(s) {
				for j := 0; j < len(l.Columns) && (l.Read || !l.Optional); j++ {
					c := lineage.Column{Job: p.Job, Link: l.Address, Name: l.Columns[j].Name}
					places[c], data.Columns = len(data.Columns), append(data.Columns, pageColumn{c, s.Address(), l.Columns[j].Type.String(), flows.How(c), nil})
				}
			}
		}
		data.Graphs = append(data.Graphs, g)
	}
	for i, c := range data.Columns {
		for _, from := range flows.Up(c.Column) {
			if place, drawn := places[from.Column]; drawn {
				data.Columns[i].Up = append(data.Columns[i].Up, place)
			}
		}
	}
	return data
}

// html writes a page that loads nothing, and runs no script but its own.
func (d *Drawing) html(out io.Writer) error {
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	// A browser hashes the text once its line ends are plain, whatever the checkout made of them.
	plainly := strings.NewReplacer("\r\n", "\n").Replace
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	script, style := plainly(layoutScript+"\n"+pageScript), plainly(pageStyle)
	return page.Execute(out, struct {
		Policy, Notice string
		Style          template.CSS
		Script         template.JS
		Data           pageData
	}{"default-src 'none'; script-src " + hash(script) + "; style-src " + hash(style), d.Notice, template.CSS(style), template.JS(script), d.data()})
}

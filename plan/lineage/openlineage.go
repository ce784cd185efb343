package lineage

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/plan"
)

// Event is an OpenLineage run event.
type Event struct {
	signature
	Type string    `json:"eventType"`
	Time time.Time `json:"eventTime"`
	Run  struct {
		ID string `json:"runId"`
	} `json:"run"`
	Job     name      `json:"job"`
	Inputs  []dataset `json:"inputs"`
	Outputs []dataset `json:"outputs"`
}

type signature struct {
	Producer string `json:"producer"`
	Schema   string `json:"schemaURL"`
}

type facet struct {
	Producer string `json:"_producer"`
	Schema   string `json:"_schemaURL"`
}

type name struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type dataset struct {
	name
	Facets struct {
		Schema  schemaFacet   `json:"schema"`
		Lineage *lineageFacet `json:"columnLineage,omitempty"`
	} `json:"facets"`
	OutputFacets *outputFacets `json:"outputFacets,omitempty"`
}

type schemaFacet struct {
	facet
	Fields []field `json:"fields"`
}

type field struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type lineageFacet struct {
	facet
	Fields map[string]inputFields `json:"fields"`
}

type inputFields struct {
	Inputs []inputField `json:"inputFields"`
}

type inputField struct {
	name
	Field string `json:"field"`
}

type outputFacets struct {
	Statistics statistics `json:"outputStatistics"`
}

type statistics struct {
	facet
	Rows int64 `json:"rowCount"`
}

const (
	producer      = "https://github.com/partita-etl/partita"
	specification = "https://openlineage.io/spec/"
)

func facetOf(version, kind string) facet {
	return facet{producer, specification + "facets/" + version + "/" + kind + ".json#/$defs/" + kind}
}

// NewEvent returns a job's event, without its type, time and run. rows is by the targets' addresses, once they are written.
func NewEvent(p *plan.Plan, namespace string, rows map[string]int64) *Event {
	g := New([]*plan.Plan{p})
	e := &Event{signature: signature{producer, specification + "2-0-2/OpenLineage.json#/$defs/RunEvent"}, Job: name{namespace, p.Job}, Inputs: []dataset{}, Outputs: []dataset{}}
	for _, reader := range g.Readers {
		e.Inputs = append(e.Inputs, reader.dataset())
	}
	for _, writer := range g.Writers {
		d := writer.dataset()
		d.Facets.Lineage = &lineageFacet{facetOf("1-2-0", "ColumnLineageDatasetFacet"), map[string]inputFields{}}
		for _, c := range writer.Columns() {
			inputs := []inputField{}
			for _, origin := range g.Origins(writer.Stage, p.Job, c.Name) {
				inputs = append(inputs, inputField{g.StoreOf(origin).name(), origin.Name})
			}
			d.Facets.Lineage.Fields[c.Name] = inputFields{inputs}
		}
		if written, known := rows[writer.Stage.Address()]; known {
			d.OutputFacets = &outputFacets{statistics{facetOf("1-0-2", "OutputStatisticsOutputDatasetFacet"), written}}
		}
		e.Outputs = append(e.Outputs, d)
	}
	return e
}

func (s *Store) dataset() dataset {
	d := dataset{name: s.name()}
	d.Facets.Schema.facet = facetOf("1-1-1", "SchemaDatasetFacet")
	for _, c := range s.Columns() {
		d.Facets.Schema.Fields = append(d.Facets.Schema.Fields, field{c.Name, c.Type.String()})
	}
	return d
}

// fileName gives a file in a store the namespace of its server or its bucket. A key has no slash before it.
func fileName(place string) name {
	scheme, rest, inStore := strings.Cut(place, "://")
	if !inStore {
		return name{"file", place}
	}
	server, path, _ := strings.Cut(rest, "/")
	if scheme != "s3" {
		path = "/" + path
	}
	return name{scheme + "://" + server, path}
}

// name follows OpenLineage's conventions. A query is named by its source.
func (s *Store) name() name {
	endpoint, inDatabase := s.Stage.Endpoint()
	if !inDatabase {
		return fileName(s.Places[0].Name)
	}
	table := s.Job + "." + s.Stage.Address()
	if !s.Query {
		table = s.Places[0].Name
	}
	server, err := url.Parse(endpoint.URL)
	if err != nil || server.Host == "" {
		return name{strings.SplitN(endpoint.URL, "?", 2)[0], table}
	}
	way, known := conventions[server.Scheme]
	if !known {
		way.scheme = server.Scheme
	}
	database, _, _ := strings.Cut(strings.TrimPrefix(server.Path, "/"), "/")
	parts := strings.Split(table, ".")
	if len(parts) == 1 {
		parts = slices.Insert(parts, 0, strings.ToLower(endpoint.UsualSchema()))
	}
	if len(parts) == 2 && !way.schemaIsDatabase {
		parts = slices.Insert(parts, 0, cmp.Or(database, server.Query().Get("sid")))
	}
	host := strings.TrimSuffix(server.Hostname(), ".snowflakecomputing.com")
	return name{strings.TrimSuffix(way.scheme+"://"+host+":"+cmp.Or(server.Port(), way.port), ":"), strings.Join(lo.Compact(parts), ".")}
}

// convention is how OpenLineage names the tables of one kind of database.
type convention struct {
	scheme, port     string
	schemaIsDatabase bool
}

// conventions is by the scheme of a connection's URL.
var conventions = map[string]convention{
	"postgres": {"postgres", "5432", false}, "postgresql": {"postgres", "5432", false}, "mysql": {"mysql", "3306", true}, "mariadb": {"mysql", "3306", true},
	"sqlserver": {"mssql", "1433", false}, "oracle": {"oracle", "1521", false}, "db2": {"db2", "50000", false},
	"teradata": {"teradata", "1025", true}, "hive": {"hive", "10000", true},
}

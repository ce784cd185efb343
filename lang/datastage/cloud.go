package datastage

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// cloudName is what a project's index, or a job's run settings, says of an id.
type cloudName struct {
	id, name string
	runs     string // the id of the flow, if it is a job's
}

const idLength = len("00000000-0000-0000-0000-000000000000")

// readCloud reads one of Cloud Pak for Data's documents.
func readCloud(file, document string, into *Export) error {
	if strings.Contains(file, "assettypes/") || !slices.ContainsFunc([]string{`"pipeline`, `"parameter_set"`, `"asset_`, `"datasource_type"`}, func(mark string) bool { return strings.Contains(document, mark) }) {
		return errNoExport
	}
	root, err := parseJSON(document)
	if err != nil {
		return err
	}
	if list := root.all(""); len(list) > 0 {
		root = list[0]
	}
	name := strings.TrimSuffix(path.Base(file), ".json")
	asset := Asset{
		Name: cmp.Or(root.get("metadata/name", "entity/name", "name"), name), Description: root.get("metadata/description", "entity/description", "description"),
		IDs: []string{cmp.Or(root.get("metadata/asset_id"), name[max(len(name)-idLength, 0):])},
	}
	if attached := root.at("attachments"); len(attached.first("pipelines").children) > 0 { // as the REST API gives a flow
		root = attached
	}
	entity := append(root.all("entity"), root)[0]
	switch set, columns := entity.first("parameter_set"), entity.at("data_asset/columns"); {
	case len(root.all("pipelines")) > 0:
		into.Jobs = append(into.Jobs, root.flow(asset))
	case len(set.children) > 0:
		asset.Name, asset.Description = cmp.Or(set.get("name"), asset.Name), set.get("description")
		into.ParameterSets = append(into.ParameterSets, set.parameterSet(asset))
	case len(entity.all("datasource_type")) > 0 || root.get("metadata/asset_type") == "connection":
		into.Connections = append(into.Connections, &Connection{asset, entity.get("datasource_type/entity/name"), entity.first("properties").scalars()})
	case root.get("metadata/asset_type") == "data_definition" && len(columns.children) > 0:
		into.Tables = append(into.Tables, columns.table(asset))
	case len(entity.all("job")) > 0:
		into.names = append(into.names, cloudName{asset.IDs[0], cmp.Or(entity.get("job/flow_name"), flowOf(asset.Name)), entity.get("job/asset_ref")})
	case root.get("metadata/asset_id") != "":
		into.names = append(into.names, cloudName{id: asset.IDs[0], name: asset.Name})
	default:
		return errNoExport
	}
	return nil
}

// flowOf returns the name of the flow that a job is named after.
func flowOf(job string) string {
	return strings.TrimSuffix(strings.TrimSuffix(job, ".DataStage job"), ".DataStage sequence")
}

func (e *element) cloudParameters() (all []Parameter) {
	for _, p := range e.children {
		all = append(all, Parameter{Name: p.get("name"), Prompt: p.get("prompt", "description"), Default: p.get("value", "default"), Type: parameterTypes[Key(p.get("type"))]})
	}
	return all
}

func (e *element) parameterSet(asset Asset) *ParameterSet {
	set := &ParameterSet{Asset: asset, Parameters: e.first("parameters").cloudParameters()}
	for _, values := range e.first("value_sets").children {
		file := ValueFile{Name: values.get("name")}
		for _, v := range values.first("values").children {
			file.Values = append(file.Values, Property{Name: v.get("name"), Value: v.get("value")})
		}
		set.ValueFiles = append(set.ValueFiles, file)
	}
	return set
}

func (e *element) table(asset Asset) *Table {
	table := &Table{Asset: asset}
	for _, c := range e.children {
		t := c.first("type").scalars()
		table.Columns = append(table.Columns, declaration{sqlType: Key(t.Get("type")), length: t.Number("length"), scale: t.Number("scale"), nullable: t.On("nullable")}.column(c.get("name")))
	}
	return table
}

// resolveCloud puts names in the place of the ids by which documents refer to each other.
func (e *Export) resolveCloud() {
	names, flows, connections := map[string]cloudName{}, map[string]*Job{}, map[string]*Connection{}
	for _, n := range e.names {
		names[n.id] = n
	}
	for _, j := range e.Jobs {
		for _, id := range j.IDs {
			j.Name, flows[id] = cmp.Or(names[id].name, j.Name), j
		}
	}
	for _, c := range e.Connections {
		for _, id := range c.IDs {
			connections[id], connections[c.Name] = c, c
		}
	}
	for _, j := range e.Jobs {
		for _, s := range j.Stages {
			if c := cmp.Or(connections[s.Properties.Get("ConnectionId")], connections[s.Properties.Get("ConnectionName")]); c != nil && j.IDs != nil {
				s.Properties, c.Type = slices.Concat(Properties{{Name: "ConnectionName", Value: c.Name}}, c.Properties, s.Properties), s.Type
			}
			if run, known := names[s.Properties.Get("JobId")]; known {
				s.Properties = slices.Insert(s.Properties, 0, Property{Name: "Jobname", Value: cmp.Or(names[run.runs].name, run.name)})
			}
			if inner := cmp.Or(flows[s.Properties.Get("ContainerId")], flows[s.Properties.Get("PipelineId")]); inner != nil {
				s.Properties = slices.Insert(s.Properties, 0, Property{Name: "ContainerName", Value: inner.Name})
				namePartners(s, inner)
			}
		}
	}
}

// namePartners notes which of a subflow's links each of its use's continues.
func namePartners(use *Stage, inner *Job) {
	name := func(end *Properties) {
		for _, edge := range inner.Stages {
			if links := slices.Concat(edge.Inputs, edge.Outputs); edge.Type == ContainerEdge && len(links) == 1 && edge.Properties.Get("NodeId") == end.Get("PartnerNode") {
				*end = slices.Insert(*end, 0, Property{Name: "PartnerLink", Value: links[0].Name})
			}
		}
	}
	for _, l := range use.Inputs {
		name(&l.In)
	}
	for _, l := range use.Outputs {
		name(&l.Out)
	}
}

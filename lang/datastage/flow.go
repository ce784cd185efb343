package datastage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

// flowReader reads a Cloud Pak flow or subflow.
type flowReader struct {
	pipelines, schemas map[string]*element // by id; a pipeline is taken out once it has been read
}

func (e *element) flow(asset Asset) *Job {
	f := &flowReader{e.first("pipelines").byID(), e.first("schemas").byID()}
	id := cmp.Or(e.get("primary_pipeline"), e.at("pipelines/").get("id"))
	main := cmp.Or(f.pipelines[id], &element{})
	asset.IDs, asset.Description = append(asset.IDs, id), cmp.Or(asset.Description, main.get("description"))
	j := &Job{Asset: asset, Kind: Parallel, Parameters: e.at("parameters/local_parameters").cloudParameters()}
	for _, set := range slices.Concat(e.first("external_paramsets").children, e.at("app_data/pipeline_data/parameter_sets").children) {
		j.Parameters = append(j.Parameters, Parameter{Name: set.get("name"), Type: Set})
	}
	switch {
	case len(e.at("app_data").all("pipeline_data"))+len(main.at("app_data").all("pipeline_data")) > 0:
		j.addPipeline(e, main)
	case e.get("doc_type") == "subpipeline":
		j.Kind = Container
		fallthrough
	default:
		f.addNodes(j, id)
	}
	return j
}

func (e *element) byID() map[string]*element {
	found := map[string]*element{}
	for _, item := range e.children {
		found[item.get("id")] = item
	}
	return found
}

func (j *Job) addComments(pipeline *element) {
	for _, comment := range pipeline.at("app_data/ui_data/comments").children {
		j.Annotations = append(j.Annotations, comment.get("content"))
	}
}

func (f *flowReader) addNodes(j *Job, id string) {
	pipeline := cmp.Or(f.pipelines[id], &element{})
	delete(f.pipelines, id)
	j.addComments(pipeline)
	nodes, links := pipeline.first("nodes").children, map[[2]string]*Link{}
	for _, node := range nodes {
		s := node.cloudStage()
		for _, port := range node.ports("inputs") {
			for _, joined := range port.first("links").children {
				l := &Link{Name: cmp.Or(joined.get("link_name", "app_data/ui_data/decorations//label"), "link"), Kind: linkKinds[joined.get("type_attr")], Columns: f.columns(port), In: port.end()}
				l.In, l.Kind = l.In.with("PartnerLink", joined.get("app_data/datastage/partner_link_in")), cmp.Or(l.Kind, Stream)
				l.Out = l.Out.with("PartnerLink", joined.get("app_data/datastage/partner_link_out"))
				l.annotate(port.at("parameters/lookupDerivation"), func(c *Column, text string) { c.Lookup = text })
				links[[2]string{joined.get("node_id_ref"), joined.get("port_id_ref")}] = l
				connect(l, nil, s)
			}
		}
		j.Stages = append(j.Stages, s)
	}
	for i, node := range nodes {
		for _, port := range node.ports("outputs") {
			if l := cmp.Or(links[[2]string{node.get("id"), port.get("id")}], links[[2]string{node.get("id"), ""}]); l != nil && l.From == nil {
				f.leave(l, port)
				connect(l, j.Stages[i], nil)
			}
		}
	}
	for _, use := range slices.Clone(j.Stages) {
		if local := use.Properties.Get("PipelineId"); local != "" && f.pipelines[local] != nil {
			inner := &Job{}
			f.addNodes(inner, local)
			namePartners(use, inner)
			j.inline(use, inner)
		}
	}
}

var linkKinds = map[string]LinkKind{"REFERENCE": Reference, "REJECT": Reject}

// leave gives a link what the port that it leaves by says.
func (f *flowReader) leave(l *Link, port *element) {
	if own := f.columns(port); len(own) > 0 {
		l.Columns = withLookups(own, l.Columns)
	}
	if l.Out = append(l.Out, port.end()...); port.get("parameters/is_reject_output") == "true" && l.Kind == Stream {
		l.Kind = Reject
	}
	for _, list := range []string{"parameters/valueDerivation", "parameters/dimUpdate"} {
		l.annotate(port.at(list), func(c *Column, text string) { c.Derivation = cmp.Or(text, c.Derivation) })
	}
}

// annotate gives columns the expressions of a list, and what goes with those.
func (l *Link) annotate(list *element, take func(*Column, string)) {
	for _, item := range list.children {
		if i := slices.IndexFunc(l.Columns, func(c Column) bool { return c.Name == item.get("columnName") }); i >= 0 {
			c := &l.Columns[i]
			take(c, item.get("parsedExpression", "expression"))
			c.Caseless, c.Purpose, c.Expiry = item.get("keyType") == "1", cmp.Or(Purpose(item.scalars().Number("SCDPurpose")), c.Purpose), cmp.Or(item.get("expire"), c.Expiry)
		}
	}
}

// ports returns a node's inputs or outputs, in the order of its links.
func (e *element) ports(side string) []*element {
	ids := strings.Split(e.get("app_data/datastage/"+side+"_order"), "|")
	return slices.SortedStableFunc(slices.Values(e.first(side).children), func(a, b *element) int {
		return cmp.Compare(uint(slices.Index(ids, a.get("id"))), uint(slices.Index(ids, b.get("id"))))
	})
}

func (f *flowReader) columns(port *element) (columns []Column) {
	for _, field := range cmp.Or(f.schemas[port.get("schema_ref")], &element{}).first("fields").children {
		about := append(field.first("metadata").scalars(), field.first("app_data").scalars()...)
		d := declaration{
			sqlType: Key(cmp.Or(about.Get("odbc_type"), field.get("type"))), length: about.Number("max_length"), scale: about.Number("decimal_scale"), nullable: field.get("nullable") == "true",
			extended: strings.HasPrefix(about.Get("type_code"), "UINT") || about.On("time_scale"), nested: about.On("item_index") || about.On("dimension_max_size"),
		}
		if d.sqlType == "decimal" || d.sqlType == "numeric" {
			d.length = cmp.Or(about.Number("decimal_precision"), d.length)
		}
		c := d.column(field.get("name"))
		c.Description, c.Key, c.Format, c.Table = about.Get("description"), about.On("is_key"), about.Get("apt_field_properties"), about.Get("table_def")
		c.Derivation = about.Get("source_field_id")
		columns = append(columns, c)
	}
	return columns
}

func (e *element) cloudStage() *Stage {
	settings := e.first("parameters")
	s := &Stage{
		Name: e.get("app_data/ui_data/label", "id"), Type: e.get("op"), Description: e.get("description", "app_data/ui_data/description"), Properties: settings.cloudSettings(),
		Variables: settings.first("StageVariables").cloudVariables(), LoopVariables: settings.first("LoopVariables").cloudVariables(), Arguments: settings.first("external_parameters").scalars(),
	}
	s.LoopCondition = settings.get("LoopCondition", "WhileExpression")
	if i := slices.IndexFunc(s.LoopVariables, func(v Variable) bool { return v.Name == "$LoopCondition" }); i >= 0 {
		s.LoopCondition, s.LoopVariables = s.LoopVariables[i].Derivation, slices.Delete(s.LoopVariables, i, i+1)
	}
	switch subflow, connection := e.first("subflow_ref"), e.first("connection"); {
	case e.get("type") == "super_node":
		address, _, _ := strings.Cut(subflow.get("url"), "?")
		s.Type = ContainerUse
		s.Properties = Properties{}.with("ContainerName", subflow.get("name")).with("ContainerId", path.Base(address)).with("PipelineId", subflow.get("pipeline_id_ref"))
	case s.Type == "":
		s.Type, s.Properties = ContainerEdge, Properties{{Name: "NodeId", Value: e.get("id")}}
	default:
		s.Properties = append(s.Properties, connection.first("properties").scalars()...).with("ConnectionId", connection.get("ref")).with("ConnectionName", connection.get("name", "connData/connectionName"))
	}
	return s
}

func (e *element) cloudVariables() (all []Variable) {
	for _, item := range e.children {
		v := item.scalars()
		c := declaration{sqlType: cmp.Or(Key(v.Get("SqlType")), "varchar"), length: v.Number("Precision"), scale: v.Number("Scale")}.column(v.Get("Name"))
		c.Derivation = v.Get("Derivation")
		all = append(all, Variable{c, v.Get("InitialValue")})
	}
	return all
}

// ofTheCanvas matches the settings that only the editor uses, and those that are read in other ways.
var ofTheCanvas = lazy.Regexp(`(?i)^$|^(show|buf_|db2\w+Select|(in|out)put_?(count|name|col|link.)|part_|coll_|keyCols|perform_sort|sort_instr|external_|enable|is[A-Z_]|current|hide|has[A-Z_]|selected|registerDataAsset|dataAsset)|` +
	`(Display|Derivation|Variables|Description|Hide|Table|List|_flag|Text)$|^(dimUpdate|additional_properties|combinability|preserve|disk_write_inc|max_mem_buf_size|queue_upper_size|WhileExpression|LoopCondition)$`)

// cloudSettings gives a node's or a port's settings the shape that they have in the classic formats.
func (e *element) cloudSettings() (ps Properties) {
	for _, member := range e.children {
		name := strings.TrimSuffix(member.name, "Properties")
		if ofTheCanvas().MatchString(member.name) {
			continue
		} else if member.text != "" {
			ps = append(ps, Property{Name: cmp.Or(classicNames[name], name), Value: member.text})
		}
		for _, item := range member.all("") {
			own := item.scalars()
			for _, part := range item.all("") {
				own = append(own, part.scalars()...)
			}
			value := cmp.Or(item.text, own.Get(name, "ColumnName", "name"))
			ps = append(ps, Property{Name: name, Value: value, Inner: slices.DeleteFunc(own, func(p Property) bool { return p.Is(name) })})
		}
	}
	return ps
}

var classicNames = map[string]string{"runtime_column_propagation": "RTColumnProp", "TransformerConstraint": "Constraint", "nls_map_name": "NLSMapName"}

// formatWords are the values of a format that are no text. Each key is a property of one.
var formatWords = map[string]string{
	"delim": "ws end none null comma tab", "final_delim": "ws end none null comma tab", "record_delim": "null newline", "quote": "single double none", "padchar": "null space",
	"delim_string": "", "final_delim_string": "", "record_delim_string": "", "null_field": "", "date_format": "", "time_format": "", "timestamp_format": "", "decimal_separator": "",
	"record_length": "fixed",
}

// end returns a port's settings, with its format, partitioning and sort as OSH spells them.
func (e *element) end() Properties {
	settings := e.first("parameters")
	var ps Properties
	var format []string
	for _, p := range settings.cloudSettings() {
		words, isFormat := formatWords[p.Name]
		switch {
		case !isFormat:
			ps = append(ps, p)
		case p.Value == " ":
		case slices.Contains(strings.Fields(words), p.Value) || quoted().FindString(p.Value) == p.Value:
			format = append(format, p.Name+"="+p.Value)
		default:
			format = append(format, p.Name+"='"+strings.ReplaceAll(p.Value, "'", `\'`)+"'")
		}
	}
	method, sort := strings.TrimPrefix(settings.get("part_type", "coll_type"), "auto"), ""
	for _, key := range slices.Concat(settings.first("keyColsPart").children, settings.first("keyColsColl").children) {
		options := " -key " + key.get("key") + strings.TrimSuffix(" -"+key.get("ci-cs"), " -")
		if key.get("partitioning") != "false" {
			method += options
		}
		if key.get("sorting") != "false" && settings.get("perform_sort", "perform_sort_coll") == "true" {
			sort += options + " -" + cmp.Or(key.get("asc-desc"), "asc") + " -nulls " + cmp.Or(key.get("nulls"), "first")
		}
	}
	if settings.get("part_unique", "coll_unique") == "true" {
		ps = ps.with("SortAdv", "-unique")
	}
	if sort != "" {
		ps = ps.with("Sort", "tsort"+sort)
	}
	return ps.with("SchemaFormat", strings.Join(format, ", ")).with("Part/Col", method).with("PartnerNode", e.get("subflow_node_ref"))
}

package datastage

import (
	"cmp"
	"slices"
	"strings"
)

// readMember reads one of an ISX archive's XMI documents. Those of other kinds are passed over.
func readMember(document string, into *Export) error {
	root, err := parseXML(document)
	if err != nil {
		return err
	}
	asset := Asset{
		Name: root.value("name"), Description: paragraphs(root.value("shortDescription"), root.value("longDescription")), Modified: root.attribute("lastModificationTimestamp"),
	}
	switch root.name {
	case "DSJobDefSDO":
		into.Jobs = append(into.Jobs, root.job(asset, jobKinds[root.attribute("dSJobType")]))
	case "DSSharedContainerDefSDO":
		into.Jobs = append(into.Jobs, root.job(asset, Container))
	case "DSParameterSetSDO":
		into.ParameterSets = append(into.ParameterSets, &ParameterSet{asset, root.parameters(), valueFiles(root.value("paramValues"))})
	case "DSTableDefinitionSDO":
		table := &Table{Asset: asset}
		for _, field := range root.all("contains_DataField") {
			table.Columns = append(table.Columns, field.column())
		}
		into.Tables = append(into.Tables, table)
	case "DSDataConnectionSDO":
		into.Connections = append(into.Connections, &Connection{asset, root.attribute("stageType"), slices.Concat(root.fields(), root.settings(""))})
	case "DSRoutineSDO":
		routine := &Routine{Asset: asset, Code: cmp.Or(root.attribute("source"), root.attribute("sourceCode"))}
		for _, p := range root.parameters() {
			routine.Arguments = append(routine.Arguments, p.Name)
		}
		into.Routines = append(into.Routines, routine)
	}
	return nil
}

// value returns an attribute, which has a DSX file's escapes.
func (e *element) value(name string) string { return unescape(e.attribute(name), false) }

func (e *element) fields() (ps Properties) {
	for _, a := range e.attributes {
		ps = append(ps, Property{Name: a.Name.Local, Value: unescape(a.Value, false)})
	}
	return ps
}

func (e *element) parameters() (all []Parameter) {
	for _, p := range e.all("has_ParameterDef") {
		t := cmp.Or(parameterTypes[Key(p.attribute("extendedType"))], parameterTypes[Key(p.attribute("typeCode"))])
		all = append(all, Parameter{Name: p.attribute("name"), Prompt: p.value("displayCaption"), Default: p.value("defaultValue"), Type: t})
	}
	return all
}

// settings returns a stage's, or those of one end of a link.
func (e *element) settings(usage string) (ps Properties) {
	for _, p := range e.all("has_ParameterVal") {
		switch name, kind := p.attribute("parameterName"), p.attribute("paramType"); {
		case usage != "" && p.attribute("usage") != usage || kind == "Supplied" || slices.Contains(structural, name):
		case kind == "Jobinvocationid":
			ps = ps.with("InvocationId", p.value("valueExpression"))
		case name == "XMLProperties":
			ps = ps.with(name, p.attribute("valueExpression"))
		default:
			ps = ps.with(strings.TrimSuffix(name, "+"), p.value("valueExpression"))
		}
	}
	return ps
}

func (e *element) metaBag() (ps Properties) {
	for _, bag := range slices.Concat(e.all("has_DSMetaBag"), e.all("of_DSMetaBag")) {
		for _, item := range bag.children {
			if name := item.attribute("name"); slices.Contains(meaningful, name) {
				ps = ps.with(name, item.value("value"))
			}
		}
	}
	return ps
}

func (e *element) column() Column {
	fields, extra := e.fields(), e.first("has_DSDataItemProps").fields()
	code := Key(fields.Get("typeCode"))
	d := declaration{
		sqlType: cmp.Or(Key(fields.Get("oDBCType")), "char"), length: fields.Number("maximumLength"), scale: fields.Number("fractionDigits"), nullable: fields.On("isNullable"),
		extended: strings.HasPrefix(code, "uint") || fields.On("hasTimeScale", "timeScale"), nested: fields.Number("levelNumber") > 0 || fields.On("occurs", "isVarying") || extra.On("occurs", "occursVarying"),
	}
	if d.sqlType == "unknown" && code != "string" {
		d.nested = true
	}
	c := d.column(fields.Get("name"))
	c.Description, c.Key, c.Format, c.Table = fields.Get("shortDescription"), fields.On("isKey"), fields.Get("aPTFieldProperties"), fields.Get("tableDef")
	c.Derivation = cmp.Or(e.first("hasValue_Derivation").value("expression"), strings.Trim(fields.Get("sourceColumnID"), ";"))
	c.Lookup, c.Caseless = e.first("hasLookup_Derivation").value("expression"), fields.On("pKeyIsCaseless")
	c.Purpose, c.Expiry = Purpose(extra.Number("sCDPurpose")), e.first("hasExpire_Derivation").value("expression")
	return c
}

// packedAttributes names the letters of a column that is packed into its link's attributes.
var packedAttributes = map[string]string{
	"y": "typeCode", "o": "oDBCType", "x": "maximumLength", "f": "fractionDigits", "l": "levelNumber", "i": "isNullable", "K": "isKey", "E": "aPTFieldProperties",
}

// linkColumns returns the packed columns and the others. One of the others takes a packed one's place if that has its name, or none.
func (e *element) linkColumns() (columns []Column) {
	list := func(name string) []string {
		return strings.Split(strings.TrimSuffix(strings.TrimPrefix(e.attribute(name), "\x1d"), "\x1d"), "\x1d")
	}
	settings, sources := list("dSFlowVarProps"), list("dSFlowVarSourceColumnIDs")
	for i, name := range list("dSFlowVarNames") {
		packed, derivation, lookup := &element{}, "", ""
		packed.set("name", name)
		if i < len(sources) {
			packed.set("sourceColumnID", sources[i])
		}
		for pair := range strings.SplitSeq(append(settings, make([]string, i+1)...)[i], "\x1e") {
			switch letter, value := pair[:min(len(pair), 1)], pair[min(len(pair), 2):]; letter {
			case ">":
				derivation = unescape(value, false)
			case "<":
				lookup = unescape(value, false)
			default:
				packed.set(packedAttributes[letter], value)
			}
		}
		c := packed.column()
		c.Derivation, c.Lookup = cmp.Or(derivation, c.Derivation), lookup
		columns = append(columns, c)
	}
	for _, variable := range e.all("contains_FlowVariable") {
		c := variable.column()
		i := slices.IndexFunc(columns, func(other Column) bool { return other.Name == c.Name })
		if i < 0 {
			i = slices.IndexFunc(columns, func(other Column) bool { return other.Name == "" })
		}
		if i < 0 {
			columns = append(columns, c)
		} else {
			columns[i] = c
		}
	}
	return slices.DeleteFunc(columns, func(c Column) bool { return c.Name == "" })
}

func (e *element) job(asset Asset, kind Kind) *Job {
	j := newJob(asset, cmp.Or(kind, Mainframe), e.fields())
	j.Parameters = e.parameters()
	for _, call := range e.all("has_FunctionCall") {
		routine := Subroutine{strings.TrimPrefix(call.attribute("functionName"), "DSU."), call.first("has_ParameterVal").value("valueExpression")}
		if call.attribute("callContext") == "After" {
			j.After = routine
		} else {
			j.Before = routine
		}
	}
	j.addObjects(e)
	return j
}

// addObjects adds the stages and links of a job or of a local container.
func (j *Job) addObjects(owner *element) {
	for _, holder := range append(owner.all("has_DSDesignView"), owner) {
		for _, note := range holder.all("has_DSCanvasAnnotation") {
			j.Annotations = append(j.Annotations, note.value("annotationText"))
		}
	}
	objects, links := owner.all("contains_JobObject"), map[string]*Link{}
	for _, o := range objects {
		if strings.HasSuffix(o.attribute("type"), "DSLinkSDO") {
			l := &Link{Name: o.attribute("name"), Columns: o.linkColumns(), Out: o.settings("Out"), In: o.settings("In")}
			for _, constraint := range o.all("has_FilterConstraint") {
				if constraint.attribute("usage") == "In" {
					l.In = l.In.with("Condition", constraint.value("filterExpression"))
				} else {
					l.Out = l.Out.with("Constraint", constraint.value("filterExpression"))
				}
			}
			links[o.attribute("id")] = l
		}
	}
	for _, o := range objects {
		if links[o.attribute("id")] != nil {
			continue
		}
		s := o.stage()
		for _, p := range o.pins("has_OutputPin", "outputPins") {
			if l := links[p.attribute("isSourceOf_Link")]; l != nil && l.From == nil {
				l.Out = append(l.Out, p.metaBag()...)
				connect(l, s, nil)
			}
		}
		for _, p := range o.pins("has_InputPin", "inputPins") {
			if l := links[p.attribute("isTargetOf_Link")]; l != nil && l.To == nil {
				l.Kind = cmp.Or(LinkKind(p.fields().Number("linkType")), Stream)
				l.In = append(l.In, p.metaBag()...).with("LookupFail", p.attribute("lookupFail")).with("ConditionNotMet", p.attribute("conditionNotMet"))
				connect(l, nil, s)
			}
		}
		j.Stages = append(j.Stages, s)
		for _, definition := range o.all("has_ContainerDef") {
			inner := &Job{}
			inner.addObjects(definition)
			j.inline(s, inner)
		}
	}
}

// pins returns a stage's, in the order of its links.
func (e *element) pins(name, order string) []*element {
	ids := strings.Split(e.attribute(order), "|")
	return slices.SortedStableFunc(slices.Values(e.all(name)), func(a, b *element) int {
		return cmp.Compare(slices.Index(ids, a.attribute("internalID")), slices.Index(ids, b.attribute("internalID")))
	})
}

func (e *element) stage() *Stage {
	s := &Stage{
		Name: e.attribute("name"), Type: cmp.Or(e.attribute("stageType"), e.attribute("stageTypeClassName")),
		Description: paragraphs(e.value("shortDescription"), e.value("longDescription")), Properties: append(e.settings(""), e.metaBag()...),
	}
	for _, name := range []string{"jobname", "containerName", "routinename", "nLSMapName"} {
		s.Properties = s.Properties.with(name, e.attribute(name))
	}
	if s.Type == "ContainerView" {
		s.Type = ContainerEdge
	}
	for _, p := range e.all("has_ParameterVal") {
		if p.attribute("paramType") == "Supplied" {
			s.Arguments = append(s.Arguments, Property{Name: p.attribute("parameterName"), Value: p.value("valueExpression")})
		}
	}
	for _, flow := range e.all("contains_FlowVariable") {
		switch v := (Variable{flow.column(), flow.value("defaultValue")}); {
		case v.Name == "$LoopCondition":
			s.LoopCondition = v.Derivation
		case flow.attribute("group") == "1":
			s.LoopVariables = append(s.LoopVariables, v)
		default:
			s.Variables = append(s.Variables, v)
		}
	}
	return s
}

package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

func (s *step) start(kind string) *block {
	s.main = newBlock("step", kind, s.name)
	return s.main
}

func (s *step) own(name string, kind schema.Kind) value {
	return stepValue("step."+s.name+"."+name, kind)
}

// like returns a step's value with the type of what it is set to.
func (v value) like(set value) value {
	if set.problem == "" {
		v.e = variable("", set.kind()).e
	}
	return v
}

// activity translates what the activity does. If that is all gap, it starts no block.
func (s *step) activity() {
	switch s.canFail = true; s.stage.Type {
	case jobActivity:
		s.runJob()
	case commandActivity:
		s.command(strings.TrimSpace(s.get("Path") + " " + s.get("Parameters", "Params", "Arguments")))
	case routineActivity:
		s.routine()
	case mailActivity:
		s.mail()
	case waitActivity:
		s.waitForFile()
	case variableActivity, sequencer, nestedCondition:
		s.setValues(s.stage.Arguments)
	case startLoop:
		s.startLoop()
	case terminator:
		s.start("terminate").set("message", s.setting(s.like("message", "text")))
	default:
		s.unsupported("activity")
	}
}

// setting translates a text that may be left out.
func (s *step) setting(text string) string {
	if text == "" {
		return ""
	}
	return s.template(text).String()
}

// like returns the first property whose name has one of some words. The exports that we know do not show these activities' own names.
func (s *step) like(words ...string) string {
	for _, word := range words {
		for _, p := range s.properties {
			if strings.Contains(datastage.Key(p.Name), word) && !p.Blank() {
				return strings.TrimSpace(p.Value)
			}
		}
	}
	return ""
}

func (s *step) setValues(variables datastage.Properties) {
	values, names := newBlock("values"), namer{"status": true, "code": true, "message": true}
	s.start("set")
	s.canFail = false
	for _, declared := range variables {
		v, name := s.asBasic(s.expression(cmp.Or(declared.Value, `""`))), names.fresh(identifier(declared.Name))
		if v.fixed() && strings.Contains(v.text, datastage.Removed) {
			s.find("the password in %s is left out", declared.Name)
			continue
		}
		values.set(name, s.written(v, declared.Name, declared.Value))
		s.values[strings.ToLower(declared.Name)] = s.own(name, schema.String).like(v)
	}
	if values.attributes != nil {
		s.main.blocks = []*block{values}
	}
}

func (s *step) command(line string) {
	b := s.start("command")
	s.script(b, line, nil)
	// DataStage's output ends with a mark, as each of its lines does.
	s.values["$returnvalue"], s.values["$commandoutput"], s.values["$commandname"] = s.own("code", schema.Int64), call("+", s.own("output", schema.String), textOf("\n")), textOf(line)
	s.allowTestedFailure()
}

// allowTestedFailure keeps an outcome that the triggers only ask about from failing the sequence.
func (s *step) allowTestedFailure() {
	s.main.flag("allow_failure", slices.ContainsFunc(s.stage.Outputs, func(l *datastage.Link) bool {
		kind := conditionOf(l)
		return kind == datastage.ByReturnValue || kind == datastage.WhenFailed || kind == datastage.Otherwise || kind == datastage.Custom && strings.Contains(l.Out.Get("TriggerExpression"), "$ReturnValue")
	}))
}

// routine translates the call of one that only computes, or of a few of DataStage's own.
func (s *step) routine() {
	name := strings.TrimPrefix(s.get("Routinename"), "DSU.")
	var args []value
	for _, a := range s.stage.Arguments {
		args = append(args, s.expression(cmp.Or(a.Value, `""`)))
	}
	result := s.asBasic(evaluation{site: s.site}.routine(name, args))
	switch lower := strings.ToLower(name); {
	case lower == "utilityaborttolog" && args != nil:
		s.start("terminate").set("message", s.bare(args[0]))
	case (lower == "utilitymessagetolog" || lower == "utilitywarningtolog") && args != nil:
		s.start("command").set("run", list([]string{quote("printf"), quote(`%s\n`), s.bare(args[0])}))
		s.values["$returnvalue"] = s.own("code", schema.Int64)
	case result.problem == "":
		s.setValues(nil)
		s.main.add("values").set("result", s.written(result, name, name))
		s.values["$returnvalue"] = s.own("result", schema.String).like(result)
		if slices.ContainsFunc(s.stage.Outputs, func(l *datastage.Link) bool {
			return conditionOf(l) == datastage.WhenOK || conditionOf(l) == datastage.WhenFailed
		}) {
			s.gap("its triggers take a result other than 0 as a failure", "")
		}
	default:
		addOnce(&s.UnsupportedStages, routineActivity)
		s.gap(s.routineGap(name), s.original())
		s.values["$returnvalue"] = s.own("result", schema.String)
	}
	s.values["$routinename"] = textOf(name)
}

// bare returns a value as a setting's.
func (s *step) bare(v value) string {
	switch {
	case v.fixed() && v.kind().IsString() && !strings.Contains(v.text, datastage.Removed):
		return quote(v.e.Value.Text)
	case v.fixed() && numeral().MatchString(v.text):
		return lo.Ternary(v.kind().IsInteger(), v.text, quote(v.text))
	case v.bare == "":
		return s.compute(v).bare
	}
	return v.bare
}

func (s *step) runJob() {
	name := s.get("Jobname")
	status := s.own("status", schema.String)
	s.values["$jobstatus"] = choose(call("==", status, textOf(lang.OnOK)), whole(1), choose(call("==", status, textOf(lang.OnWarning)), whole(2), whole(3)))
	s.values["$exitstatus"], s.values["$userstatus"], s.values["$jobname"] = s.values["$jobstatus"], s.own("user_status", schema.String), textOf(name)
	child := s.project.jobs[name]
	switch action := s.get("ExecutionType"); {
	case child == nil:
		addOnce(&s.MissingJobs, name)
		s.gap("the export lacks the job "+cmp.Or(name, "that it runs"), s.original())
		return
	case action != "" && action != "0" && action != "1":
		s.find("it only validated or reset %s, which is never needed, so it does nothing", name)
		s.setValues(nil)
		return
	}
	child.translate()
	s.uses = append(s.uses, child)
	kind := lo.Ternary(child.word() == "sequence" || child.wrapped(), "sequence", "job")
	arguments, invocation := s.arguments(child), s.setting(s.like("invocation"))
	if p := findParameter(child.parameters, invocationID); p != nil && invocation != "" {
		arguments = append(arguments, attribute{name: p.name, value: invocation})
	}
	s.start(kind).set(kind, kind+"."+child.name).set("parameters", object(arguments)).set("invocation", invocation)
}

// arguments returns the values that a job is given. A password is not passed, since the job reads it by itself.
func (s *step) arguments(child *unit) (arguments []attribute) {
	for _, a := range s.stage.Arguments {
		text, p := strings.TrimSpace(a.Value), findParameter(child.parameters, a.Name)
		setName, _, _ := strings.Cut(a.Name, ".")
		set, constant := s.project.sets[setName], strings.Trim(text, `"'`)
		if p == nil && set != nil && a.Name != setName {
			p = child.parameter(a.Name)
		}
		switch {
		case text == "" || text == a.Name && set != nil || slices.Contains([]string{projectDefault, fromEnv, "(As pre-defined)"}, constant) || p != nil && p.secret():
		case p == nil && set != nil && a.Name == setName && set.hasFile(constant):
			arguments = append(arguments, attribute{name: set.name, value: quote(lang.NameFor(constant))})
		case p == nil && set != nil && a.Name == setName && !set.missing:
			arguments = append(arguments, attribute{name: set.name, value: s.argument(text, nil)})
		case p == nil:
			s.find("%s has no parameter %s, so its value is left out", child.Name, a.Name)
		case constant != "" || p.valueType().IsString():
			arguments = append(arguments, attribute{name: p.address(), value: s.argument(text, p)})
		}
	}
	return arguments
}

// argument translates an expression for a parameter. Texts that are joined become a template.
func (s *step) argument(text string, to *parameter) string {
	e, failure := parse(text)
	if e == nil {
		return s.spoiltSetting(failure, text)
	}
	var t template
	for _, part := range joinedParts(e) {
		switch v := (evaluation{site: s.site}).of(part); {
		case v.problem != "":
			return s.spoiltSetting(v, text)
		case e == part && (!v.fixed() || !v.kind().IsString()):
			if v.parameter != nil && to != nil {
				v.parameter.place, v.parameter.needed = cmp.Or(v.parameter.place, to.place), v.parameter.needed || to.needed
			}
			return s.bare(v)
		case s.text(v).fixed():
			t = append(t, piece{text: s.text(v).e.Value.Text})
		default:
			t = append(t, piece{value: value{text: v.text, bare: s.bare(cmp.Or(lo.Ternary(v.bare != "", v, value{}), s.text(v)))}})
		}
	}
	if to != nil && t[0].isText() {
		t[0].text = to.moved(t[0].text, true)
	}
	if slices.ContainsFunc(t, func(p piece) bool { return strings.Contains(p.text, datastage.Removed) }) {
		return s.spoiltSetting(spoilt("a password stood in it"), text)
	}
	return t.String()
}

func joinedParts(e *datastage.Expression) []*datastage.Expression {
	if e.Form == datastage.Operator && e.Text == ":" {
		return append(joinedParts(e.Args[0]), joinedParts(e.Args[1])...)
	}
	return []*datastage.Expression{e}
}

// spoiltSetting puts a gap in the step that computes this one's values.
func (s *step) spoiltSetting(v value, original string) string {
	v.text = original
	return s.compute(v).bare
}

var addressSeparators = lazy.Regexp(`[\s,;]+`)

func (s *step) mail() {
	items := func(text string, translate func(string) template) string {
		var all []string
		for _, item := range addressSeparators().Split(strings.Trim(text, `"' `), -1) {
			if t := translate(item).need(); len(t) == 1 && !t[0].isText() {
				return `split(",", replace(replace(` + t.String() + `, ";", ","), " ", ","))`
			} else if item != "" {
				all = append(all, t.String())
			}
		}
		return strings.TrimPrefix(list(all), "[]")
	}
	server := s.get("Servername")
	if server != "" {
		server = "smtp://" + server + lo.Ternary(!strings.Contains(server, ":"), ":25", "")
	}
	b := s.start("mail").set("connection", s.connect("mail", server, "", ""))
	sender := cmp.Or(s.template(s.get("SendersAddress")).need().String(), `""`)
	if s.get("SendersAddress") == "" {
		sender = s.use(s.project.ownSet("servers", aboutServers).declare(datastage.Parameter{Name: "mail_sender", Default: fromEnv})).bare
	}
	b.set("from", sender).set("to", items(s.get("RecipientAddress"), s.template)).set("subject", cmp.Or(s.setting(s.get("Subject")), `""`)).set("body", s.setting(s.get("Body")))
	if attached := s.like("attach"); attached != "" {
		b.set("attach", items(attached, s.path))
	}
	s.find("its mail is sent with TLS, unless the connection's URL says ?tls=none, and has no job reports")
}

func (s *step) waitForFile() {
	file, mode, limit := s.like("filename", "file", "path"), strings.ToLower(s.like("appear", "mode", "waitfor", "waittype")), s.like("timeoutlength", "timeout")
	if file == "" || !slices.Contains([]string{"", "0", "appear", "disappear"}, mode) {
		s.gap("its settings are stated in a way that is not known", s.original())
		return
	}
	b := s.start("wait_for_file").set("path", s.path(file).String()).text("until", mode, "0", "appear")
	if parts := strings.Split(limit, ":"); len(parts) == 3 && strings.Trim(limit, "0:") != "" {
		b.text("timeout", parts[0]+"h"+parts[1]+"m"+parts[2]+"s")
	} else if seconds, _ := strconv.Atoi(limit); seconds > 1 {
		b.text("timeout", limit+"s")
	}
	s.assume("A Wait For File waits for the file to appear, unless it says otherwise in words")
	s.values["$returnvalue"] = s.own("code", schema.Int64)
	s.allowTestedFailure()
}

func (s *step) startLoop() {
	b, items, from, to := s.start("loop"), s.like("values"), s.like("from", "start", "init"), s.get("To", "LoopTo", "ToValue", "EndValue", "LoopEnd", "Limit")
	s.canFail, s.values["$counter"] = false, s.own("value", schema.Int64)
	switch {
	case items != "":
		delimiter := cmp.Or(map[string]string{"0": ",", "1": " "}[s.like("delimitertype")], s.properties.Get("Delimiter", "LoopDelimiter", "OtherDelimiter"), ",")
		b.set("items", "split("+s.template(delimiter).String()+", "+s.template(items).String()+")")
		s.assume("A loop's values have %q between them", delimiter)
		s.values["$counter"] = s.own("value", schema.String)
	case from != "" && to != "":
		b.set("from", s.amount(from)).set("to", s.amount(to)).set("by", s.amount(s.like("step", "incr")))
	default:
		s.gap("its values are stated in a way that is not known", s.original())
	}
}

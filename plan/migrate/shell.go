package migrate

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

var ofWindows = lazy.Regexp(`(?i)\bif (not )?exist\b|\.(bat|cmd|exe|ps1)\b|^\s*(dir|del|copy|move|ren|type|xcopy|cmd|powershell)\b|[a-z]:\\`)

// script states a command line. DataStage pasted values into it; here each is a variable, quoted as its place calls for.
func (s *site) script(b *block, line string, variables []attribute) {
	if strings.TrimSpace(line) == "" {
		s.gap("it has no command", s.original())
		return
	}
	names, script, quoted := namer{}, "", rune(0)
	for _, v := range variables {
		names.fresh(v.name)
	}
	variable := func(name, value string) {
		i := slices.IndexFunc(variables, func(v attribute) bool { return v.value == value })
		if i < 0 {
			i, variables = len(variables), append(variables, attribute{name: names.fresh("DS_" + strings.ToUpper(strings.Trim(identifier(name), "_"))), value: value})
		}
		if script += "${" + variables[i].name + "}"; quoted == '\'' {
			script = strings.TrimSuffix(script, "${"+variables[i].name+"}") + `'"${` + variables[i].name + `}"'`
		}
	}
	for _, p := range s.templateWithSecrets(line) {
		switch parameter := p.value.parameter; {
		case parameter != nil && parameter.secret():
			variable(parameter.name, s.secretOf(parameter))
		case !p.isText():
			variable(p.value.bare[strings.LastIndexByte(p.value.bare, '.')+1:], p.value.bare)
		}
		for i, text := range strings.Split(p.text, datastage.Removed) {
			if i > 0 {
				secret := strings.ToUpper(identifier(s.name+"_"+s.stage.Name)) + "_PASSWORD"
				addOnce(&s.Secrets, secret)
				variable("password", secretIn(secret))
			}
			script, quoted = script+text, quoteAfter(text, quoted)
		}
	}
	if strings.ContainsAny(strings.TrimSpace(script), ";\n") { // DataStage's shell went on after a failure
		script = "set +e\n" + strings.TrimSpace(script)
	}
	if b.set("shell", passage(script)).set("env", object(variables)); ofWindows().MatchString(line) {
		s.find("its command seems to be for Windows, but runs under sh")
	} else {
		s.find("its command runs in the project's folder, and needs the programs and the paths that it names")
	}
}

// quoteAfter returns the quote that is open after some of a script, if any.
func quoteAfter(text string, open rune) rune {
	escaped := false
	for _, r := range text {
		switch {
		case escaped:
			escaped = false
		case r == '\\' && open != '\'':
			escaped = true
		case r == open:
			open = 0
		case open == 0 && (r == '\'' || r == '"'):
			open = r
		}
	}
	return open
}

// wrap puts a job in a sequence of its name, with its subroutines before and after it.
func (u *unit) wrap() {
	u.wrapper = newBlock("sequence", u.name).comment("The job, with its subroutines.")
	u.addSubroutines(u.wrapper, newBlock("step", "job", "flow").set("job", "job."+u.flowName))
	u.site(&datastage.Stage{}).find("it has subroutines, so %s is a sequence that runs them and the job %s", u.name, u.flowName)
}

// addSubroutines gives a sequence the step named flow, between those of the job's subroutines.
func (u *unit) addSubroutines(sequence, flow *block) {
	subroutine := func(name string, routine datastage.Subroutine, after string) bool {
		if routine.Name == "" {
			return false
		}
		s, b := u.site(&datastage.Stage{Name: name}), newBlock("step", "command", name).set("after", after)
		if strings.HasPrefix(routine.Name, "ExecSH") || strings.HasPrefix(routine.Name, "ExecDOS") {
			s.script(b, routine.Argument, nil)
		} else {
			b.head = newBlock("step", "unsupported", name).head
			s.gap(s.routineGap(routine.Name), routine.Name+" "+routine.Argument)
		}
		b.blocks, sequence.blocks = s.gaps, append(sequence.blocks, b)
		return true
	}
	if subroutine("before", u.design.Before, "") {
		flow.set("after", "[step.before]")
	}
	sequence.blocks = append(sequence.blocks, flow)
	subroutine("after", u.design.After, lo.Ternary(u.design.AfterSuccess, "[step.flow]", "[step.flow.done]"))
}

// routineGap says why a routine that is run is not translated.
func (s *site) routineGap(name string) string {
	if r := s.project.routines[strings.ToLower(name)]; r != nil {
		return "the routine " + name + " is not translated; " + s.project.keep(r)
	}
	return "the routine " + name + " is not translated, and is not in the export"
}

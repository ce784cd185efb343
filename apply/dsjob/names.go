package dsjob

import (
	"os"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/nodes"
)

// isNamed reports whether a name of ours is what a name of DataStage's became when it was imported.
func isNamed(ours, theirs string) bool {
	plain := func(name string) string { return strings.ReplaceAll(lang.NameFor(name), "-", "_") } // a parameter can have no hyphen
	return plain(ours) == plain(theirs)
}

// indexNamed returns the place of an item of just that name or, failing that, of its imported one; or -1.
func indexNamed[T any](items []T, name func(T) string, theirs string) int {
	if i := slices.IndexFunc(items, func(item T) bool { return name(item) == theirs }); i >= 0 {
		return i
	}
	return slices.IndexFunc(items, func(item T) bool { return isNamed(name(item), theirs) })
}

// FindJob returns the job or the sequence that DataStage knew by a name.
func FindJob(m *lang.Module, name string) (*lang.Job, error) {
	all := m.Runnables()
	i := indexNamed(all, func(j *lang.Job) string { return j.Name }, name)
	if i < 0 {
		return nil, OpenFailed.Errorf("Failed to open job: the project has no job or sequence %s", name)
	} else if slices.ContainsFunc(all[i+1:], func(j *lang.Job) bool { return j.Name == all[i].Name }) {
		return nil, OpenFailed.Errorf("Failed to open job: both a job and a sequence are called %s", name)
	}
	return all[i], nil
}

// ReadParameters returns the NAME=VALUE lines of a file.
func ReadParameters(path string) (given []string, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, BadValue.Errorf("cannot read %s: %s", path, files.Cause(err))
	}
	for n, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		switch line = strings.TrimLeft(strings.TrimRight(line, "\r"), " \t"); {
		case line == "" || line[0] == '#':
		case !strings.Contains(line, "="):
			return nil, BadValue.Errorf("%s line %d is not NAME=VALUE", path, n+1)
		default:
			given = append(given, line)
		}
	}
	return given, nil
}

// Values is what a script's parameters come to.
type Values struct {
	Set           map[string]string // as --set takes them
	Configuration string            // the file that $APT_CONFIG_FILE names, if it was given
	Secrets       map[string]string // passwords, by the environment variables that an imported job reads them from
	Unused        []string          // other settings of DataStage's engine
}

// Translate reads NAME=VALUE pairs for an invocation of a job. The last value for a name wins.
func Translate(job *lang.Job, invocation string, given []string, lookupEnv func(string) (string, bool)) (Values, error) {
	v := Values{Set: map[string]string{}, Secrets: map[string]string{}}
	if name, _ := parameterNamed(job, datastage.InvocationID); name != "" {
		v.Set[name] = invocation
	}
	for _, pair := range given {
		theirs, value, _ := strings.Cut(pair, "=")
		theirs = strings.TrimSpace(theirs)
		name, set := parameterNamed(job, theirs)
		variable, isVariable := strings.CutPrefix(theirs[strings.LastIndex(theirs, ".")+1:], "$")
		useDefault := value == datastage.ProjectDefault || value == "(As pre-defined)"
		switch {
		case value == "$ENV" && isVariable:
			var found bool
			if value, found = lookupEnv(variable); !found {
				return v, BadValue.Errorf("%s is to come from the environment, which lacks it", theirs)
			}
		case value == "$UNSET" && isVariable:
			value = ""
		case strings.HasPrefix(value, "{iisenc}"):
			return v, BadValue.Errorf("%s is encrypted with DataStage's key; give the value itself, or have the job read it with secret()", theirs)
		case set != nil:
			if i := indexNamed(set.ValuesNames(), func(name string) string { return name }, value); i >= 0 {
				value = set.ValuesNames()[i]
			}
		}
		if isVariable && variable == nodes.Variable && !useDefault {
			v.Configuration = value
		}
		switch {
		case name == "" && isVariable && strings.HasPrefix(variable, "APT_"):
			if variable != nodes.Variable {
				v.Unused = append(v.Unused, theirs)
			}
		case name == "" && datastage.NamesPassword(theirs):
			if !useDefault {
				v.Secrets[datastage.VariableFor(theirs)] = value
			}
		case name == "":
			return v, BadParameter.Errorf("Error %d getting information for parameter '%s': the %s %s has none of that name", int(BadParameter), theirs, job.Kind, job.Name)
		case useDefault:
			delete(v.Set, name)
		default:
			v.Set[name] = value
		}
	}
	return v, nil
}

// parameterNamed returns our name for NAME, $NAME, SET, SET.NAME or SET.$NAME, or nothing. It returns the set if that is what is named.
func parameterNamed(job *lang.Job, theirs string) (string, *lang.ParameterSet) {
	among := func(parameters []lang.Parameter, name string) string {
		if i := indexNamed(parameters, func(p lang.Parameter) string { return p.Name }, strings.TrimPrefix(name, "$")); i >= 0 {
			return parameters[i].Name
		}
		return ""
	}
	if own := among(job.Parameters, theirs); own != "" {
		return own, nil
	}
	setName, member, dotted := strings.Cut(theirs, ".")
	sets := job.Module.ParameterSets.All
	switch i := indexNamed(sets, func(s *lang.ParameterSet) string { return s.Name }, setName); {
	case i >= 0 && !dotted:
		return sets[i].Name, sets[i]
	case i >= 0 && among(sets[i].Parameters, member) != "":
		return sets[i].Name + "." + among(sets[i].Parameters, member), nil
	}
	return "", nil
}

// AboutValues reports whether a plan failed on what the command line gave it, which has no place in the source.
func AboutValues(diags diag.List) bool {
	return slices.ContainsFunc(diags, func(d *diag.Diagnostic) bool { return !d.Warning && d.Range.Filename == "" })
}

// Parameters returns the names of a job's, with each set before those of its own that are used.
func Parameters(bindings []*lang.Binding) (names []string) {
	for _, b := range bindings {
		if set, _, _ := strings.Cut(b.Name, "."); set != b.Name && !slices.Contains(names, set) {
			names = append(names, set)
		}
		names = append(names, b.Name)
	}
	return names
}

package reference

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/tests/harness"
)

// A misspelt attribute counts as written, though it has no value. Nothing may then read that value.
func checkMisspelt(t *testing.T, project, name string) {
	module, options := harness.Load(t, harness.Source(sampleSchemas+project))
	diags, err := sequence.Validate(module, options)
	if harness.Must(t, err); !strings.Contains(harness.Describe(diags), `"`+name+`x"`) {
		t.Errorf("%sx passes in\n%s", name, project)
	}
}

// misspell returns a block with one of its own attributes misspelt, or added so.
func misspell(block, name string) string {
	if written := regexp.MustCompile(`(?m)^  ` + name + `( +=)`); written.MatchString(block) {
		return written.ReplaceAllString(block, "  "+name+"x$1")
	}
	return strings.Replace(block, "{\n", "{\n"+name+"x = 1\n", 1)
}

func TestEverySettingCanBeMisspelt(t *testing.T) {
	each := func(spec any, example, project string) {
		for _, s := range lang.SettingsOf(reflect.TypeOf(spec).Elem()) {
			if misspelt := misspell(example, s.Name); misspelt != example {
				checkMisspelt(t, fmt.Sprintf(project, misspelt), s.Name)
			}
		}
	}
	for _, kind := range stage.Kinds {
		each(kind.New(), kind.Example, sampleJob)
	}
	for _, kind := range sequence.Kinds() {
		each(kind.New(), kind.Example, fmt.Sprintf(sampleJob, "")+sampleSequence)
	}
	const parameter = "parameter \"p\" {\n  type = string\n}"
	for _, holder := range []string{"job", "sequence", "parameter_set", "container"} {
		each(&lang.Parameter{}, parameter, holder+" \"a\" {\n%s\n}")
	}
	each(&lang.Parameter{}, strings.Replace(parameter, "string", "columns", 1), "container \"a\" {\n%s\n}")
}

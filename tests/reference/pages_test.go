package reference

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/tests/harness"
)

var (
	hclBlock = regexp.MustCompile("(?s)```hcl\n(.*?)```")
	pageLink = regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
)

func TestThePagesJobsAreValid(t *testing.T) {
	for _, page := range []string{"README.md", "docs/language.md", "docs/stores.md", "docs/cluster.md"} {
		source := ""
		for _, block := range hclBlock.FindAllStringSubmatch(harness.Read(t, "../..", page), -1) {
			source += block[1]
		}
		module, options := harness.Load(t, harness.Source(source))
		diags, err := sequence.Validate(module, options)
		if harness.Must(t, err); len(diags) > 0 || len(module.Runnables()) == 0 {
			t.Errorf("%s:\n%s", page, harness.Describe(diags))
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	harness.Must(t, err)
	for _, page := range append(pages, "../../README.md") {
		for _, link := range pageLink.FindAllStringSubmatch(harness.Read(t, "", page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s", page, link[1])
			}
		}
	}
}

func TestEveryKindIsMappedFromDataStage(t *testing.T) {
	page := harness.Read(t, "../../docs", "datastage.md")
	for _, kind := range stage.Kinds {
		if !strings.Contains(page, code(kind.Name)) && !strings.Contains(page, `"`+kind.Name+`"`) {
			t.Errorf("docs/datastage.md lacks %s", kind.Name)
		}
	}
}

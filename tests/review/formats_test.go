package review

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"

	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/tests/harness"
)

// printed returns the file that a result is printed to.
func printed(t *testing.T, r *view.Result, format view.Format) (path, text string) {
	dir := t.TempDir()
	out, err := os.Create(filepath.Join(dir, "out.html"))
	harness.Must(t, err)
	r.OK = true
	harness.Must(t, r.Print(out, os.Stderr, format))
	harness.Must(t, out.Close())
	return out.Name(), harness.Read(t, dir, "out.html")
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	found := compared(t, `"'a b'"`, "\"'``<b>'\"", "notes.csv", "[x](y) <i>*@all*.csv")
	_, text := printed(t, &view.Result{Review: view.Review{Diff: found}}, view.Markdown)
	for _, want := range []string{"<ins>``` ``< ```</ins>", "\\[x\\](y) \\<i\\>\\*@\u200ball\\*.csv", "```mermaid\nflowchart LR"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	found := compared(t, "abs(amount)", "-amount")
	for range 10 {
		found.Units = append(found.Units, found.Units...)
	}
	if _, text := printed(t, &view.Result{Review: view.Review{Diff: found}}, view.Markdown); len(text) > 65_536 || !strings.Contains(text, "Left out for length") {
		t.Errorf("it has %d bytes, and ends: %s", len(text), text[len(text)-100:])
	}
}

func TestSARIFPointsAtTheChange(t *testing.T) {
	var log struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
		}
	}
	r := &view.Result{Folder: "my etl", Sources: map[string][]byte{"main.hcl": nil}, Review: view.Review{Diff: compared(t, "'a b'", "'c'")}}
	_, text := printed(t, r, view.SARIF)
	harness.Must(t, json.Unmarshal([]byte(text), &log))
	got, line := log.Runs[0].Results[0], 1+strings.Count(strings.SplitAfter(project, "'a b'")[0], "\n")
	at := got.Locations[0].PhysicalLocation
	harness.Equal(t, fmt.Sprint("changes-rows warning my%20etl/main.hcl:", line), fmt.Sprintf("%s %s %s:%d", got.RuleID, got.Level, at.ArtifactLocation.URI, at.Region.StartLine))
}

func TestPage(t *testing.T) {
	launch := launcher.New().Bin(harness.Server(t, "PARTITA_TEST_BROWSER")).Leakless(false).NoSandbox(os.Geteuid() == 0).UserDataDir(t.TempDir()).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	browser := rod.New().ControlURL(launch.MustLaunch()).Timeout(time.Minute).MustConnect()
	defer launch.Cleanup()
	defer browser.MustClose()
	const hostile = `</script><img src=x onerror=alert(1)>`
	drawing := &view.Drawing{Jobs: graphOf(t, "").Plans}
	drawing.Jobs[0].Stages[0].Source.Files.Path = hostile
	drawing.Count("load", map[string]int64{"source.raw": 1234})
	path, _ := printed(t, &view.Result{Drawing: drawing}, view.HTML)
	page := browser.MustPage("file://" + filepath.ToSlash(path)).MustWaitLoad()
	ids := func(selector string) (found []string) {
		for _, element := range page.MustElements(selector) {
			found = append(found, *element.MustAttribute("data-id"))
		}
		return found
	}
	node := func(id string) *rod.Element { return page.MustElement(`[data-id="` + id + `"]`) }
	harness.Equal(t, []string{"load", "sum", "report", "notes"}, ids(".node"))

	node("load").MustClick()
	if node("source.raw").MustShape().Box().X >= node("stage.clean").MustShape().Box().X {
		t.Error("the rows do not go from left to right")
	}
	colour := func(selector string) string {
		return page.MustElement(selector).MustEval(`() => getComputedStyle(this).stroke`).Str()
	}
	if colour(".edge.rejects path") == colour(".edge:not(.rejects) path") {
		t.Error("rejects have no colour of their own")
	}
	marked := func(mark string) {
		harness.Equal(t, true, page.MustEval(`(mark) => [...document.querySelectorAll(".edge text")].some((e) => e.textContent === mark)`, mark).Bool())
	}
	marked("1,234 rows")
	node("source.raw").MustClick()
	harness.Equal(t, "file: "+hostile, page.MustElement("aside small").MustText())
	harness.Equal(t, 0, len(page.MustElements("img")))

	page.MustElement(`aside [data-column="amount"]`).MustClick()
	harness.Equal(t, []string{"source.raw", "stage.clean", "target.clean", "target.kept"}, ids(".node.traced"))
	page.MustElementR("aside button", `sum\.stage\.totals\.total`).MustClick()
	harness.Equal(t, []string{"stage.totals"}, ids(".node.chosen"))
	marked(`hash("region")`)
}

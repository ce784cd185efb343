package script

import (
	"flag"
	"fmt"
	"html"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/partita-etl/partita/tests/harness"
)

var redraw = flag.Bool("redraw", false, "write the README's picture again")

// picture draws a terminal's lines. Those at the margin are headings.
func picture(lines []string) string {
	const character, line, margin = 7.3, 15, 12
	var text strings.Builder
	widest, y := 0, margin
	for _, shown := range lines {
		style := ""
		if shown == "" {
			y += line / 3
			continue
		} else if !strings.HasPrefix(shown, " ") {
			style = ` fill="#7ee787" font-weight="bold"`
		}
		widest, y = max(widest, utf8.RuneCountInString(shown)), y+line
		fmt.Fprintf(&text, "<text x=\"%d\" y=\"%d\" xml:space=\"preserve\"%s>%s</text>\n", margin, y, style, html.EscapeString(shown))
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12" fill="#e6edf3">
<rect width="100%%" height="100%%" rx="6" fill="#0d1117"/>
%s</svg>
`, float64(widest)*character+2*margin, y+margin, &text)
}

func TestTheReadmeShowsItsJobsScore(t *testing.T) {
	t.Parallel()
	const typed = "partita plan totals --partitions 8"
	dir := t.TempDir()
	for _, block := range fenced.FindAllStringSubmatch(harness.Read(t, "../..", "README.md"), -1) {
		if block[2] == "hcl" {
			harness.Write(t, dir, "main.hcl", block[3])
		}
	}
	score, ok := shell(t, dir, typed)
	drawn := picture(strings.Split("$ "+typed+"\n"+score, "\n"))
	if *redraw {
		harness.Write(t, "../../docs", "score.svg", drawn)
	}
	if !ok || harness.Read(t, "../../docs", "score.svg") != drawn {
		t.Errorf("docs/score.svg is stale; run go test ./tests/script -run Readme -redraw\n%s", score)
	}
}

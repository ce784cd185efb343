package view

import (
	"encoding/xml"
	"strings"

	"github.com/partita-etl/partita/apply/cases"
	"github.com/partita-etl/partita/engine/files"
)

func (p *page) tests(results []*cases.Result) {
	failed := 0
	for _, r := range results {
		if len(r.Failures) == 0 {
			p.line("%s   %s: %s", p.paint(green, "ok"), r.Of, r.Name)
			continue
		}
		failed++
		p.line("%s %s: %s (%s:%d)", p.paint(red, "FAIL"), r.Of, r.Name, r.File, r.Line)
		for _, f := range r.Failures {
			p.line("     %s", strings.ReplaceAll(f.String(), "\n", "\n     "))
		}
	}
	p.line("\n%d passed, %d failed.", len(results)-failed, failed)
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// WriteJUnit writes a report that CI systems show.
func WriteJUnit(path string, results []*cases.Result) error {
	suite := junitSuite{Name: "partita", Tests: len(results)}
	for _, r := range results {
		c := junitCase{r.Name, r.Of, r.File, r.Line, float64(int(r.Seconds*1000)) / 1000, nil}
		if len(r.Failures) > 0 {
			c.Failure, suite.Failures = &junitFailure{Message: r.Failures[0].Message}, suite.Failures+1
		}
		for _, f := range r.Failures {
			c.Failure.Detail += f.String() + "\n"
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(path, []byte(xml.Header+string(text)+"\n"))
}

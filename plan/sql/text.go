package sql

import (
	"fmt"
	"strconv"
	"strings"
)

// Statement returns the statement that makes the table.
func (t Table) Statement() string { return "CREATE TEMPORARY TABLE " + t.Name + " AS\n" + t.Query }

// String returns the script for people to read. Names are quoted in its comments, so that none can end one.
func (s *Script) String() string {
	var text strings.Builder
	for _, stage := range s.Stages {
		for _, what := range stage.Unverified {
			fmt.Fprintf(&text, "-- Unverified in %s: %s\n\n", strconv.Quote(stage.Address), strconv.Quote(what))
		}
		for _, table := range stage.Tables {
			fmt.Fprintf(&text, "%s;\n\n", table.Statement())
		}
		for _, check := range stage.Checks {
			fmt.Fprintf(&text, "-- The job fails if this gives a row: %s\n%s;\n\n", strconv.Quote(check.Cause), check.Query())
		}
		for _, output := range stage.Outputs {
			fmt.Fprintf(&text, "-- The rows of %s\n%s;\n\n", strconv.Quote(output.Name), output.Lines)
		}
	}
	return text.String()
}
